package api

import (
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/tejun-scheduler/tejun/internal/server/service"
	"github.com/tejun-scheduler/tejun/server/wire"
)

func init() { register((*Server).logRoutes) }

func (s *Server) logRoutes() {
	addRaw(s, route{
		Method: http.MethodGet, Path: "/v1/requests/{id}/log", Summary: "Read a request's log", Long: true, Buffer: service.LogBuffer,
		Headers: map[string]string{
			"Range": "Part of what would be returned, such as bytes=-4096. With follow, only its start counts.",
		},
		Query: wire.LogQuery{}, Reply: []byte{},
	}, s.readLog)
}

func (s *Server) readLog(c *call) error {
	var query wire.LogQuery
	if err := c.readQuery(&query); err != nil {
		return err
	}
	id, err := c.requestID()
	if err != nil {
		return err
	}
	log, err := s.services.Runs.OpenLog(c.ctx, c.caller, id, query)
	if err != nil {
		return err
	}
	// A log is whatever a task printed: no browser may take it for a page.
	c.Header("Content-Type", "text/plain; charset=utf-8")
	c.Header("X-Content-Type-Options", "nosniff")
	c.Header("Content-Security-Policy", "default-src 'none'; sandbox")
	c.Header("Cache-Control", "no-store")
	c.Header(wire.HeaderLogAttempt, strconv.Itoa(log.Attempt))
	if !query.Follow {
		c.Header(wire.HeaderLogOffset, strconv.FormatInt(log.Start, 10))
		ranged := &rangeWriter{ResponseWriter: c.Writer}
		http.ServeContent(ranged, c.Request, "", time.Time{}, log)
		if ranged.refused {
			return wire.Problemf(http.StatusRequestedRangeNotSatisfiable,
				"the range %.100q is not part of the log", c.GetHeader("Range"))
		}
		return nil
	}
	c.Header(wire.HeaderLogOffset, strconv.FormatInt(log.Start+seekToRange(log, c.GetHeader("Range")), 10))
	c.Header("X-Accel-Buffering", "no")
	c.Status(http.StatusOK)
	return log.Follow(c.Writer, c.Writer.Flush)
}

// A rangeWriter holds back http.ServeContent's refusal of a range, which is plain text.
type rangeWriter struct {
	http.ResponseWriter
	refused bool
}

func (w *rangeWriter) WriteHeader(status int) {
	w.refused = status == http.StatusRequestedRangeNotSatisfiable
	if !w.refused {
		w.ResponseWriter.WriteHeader(status)
	}
}

func (w *rangeWriter) Write(p []byte) (int, error) {
	if w.refused {
		return len(p), nil
	}
	return w.ResponseWriter.Write(p)
}

// seekToRange goes to the start of bytes=N- or bytes=-N.
func seekToRange(log *service.Log, header string) (skipped int64) {
	first, last, _ := strings.Cut(strings.TrimPrefix(header, "bytes="), "-")
	if n, err := strconv.ParseInt(first, 10, 60); err == nil {
		skipped, _ = log.Seek(n, io.SeekStart)
	} else if n, err := strconv.ParseInt(last, 10, 60); err == nil {
		skipped, _ = log.Seek(-n, io.SeekEnd)
	}
	return skipped
}
