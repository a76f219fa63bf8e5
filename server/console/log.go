package console

import (
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/tejun-scheduler/tejun/server/wire"
)

// A logSize is how much of a log a page shows. Escaped, it stays well under a megabyte.
type logSize struct {
	bytes int64
	lines int
}

var (
	stepPanelLog = logSize{16 << 10, 200}
	fullPageLog  = logSize{96 << 10, 1500}
)

// contextBytes are shown before a line that a search has found.
const contextBytes = 1 << 10

// A logWindow is a part of an attempt's log. Offsets count all that the task wrote.
type logWindow struct {
	request     wire.Request
	attempt     int
	first, last int64 // of what is kept
	start, end  int64 // of the window
	lines       []logLine
	hit         int64 // an offset in the line to mark, or -1
}

func (v *visit) logQuery() wire.LogQuery {
	return wire.LogQuery{Attempt: int(max(v.numberField("attempt"), 0))}
}

// readLog reads the window that the query asks for: from, before or at an offset, or else the end.
func (v *visit) readLog(request wire.Request, size logSize) (*logWindow, error) {
	log, err := v.services.Runs.OpenLog(v.ctx, v.caller, request.ID, v.logQuery())
	if err != nil {
		return nil, err
	}
	w := &logWindow{request: request, attempt: log.Attempt, first: log.Start, last: log.End, hit: v.numberField("at")}
	kept := func(offset int64) int64 { return min(max(offset, w.first), w.last) }
	from, before := v.numberField("from"), v.numberField("before")
	forward := from >= 0 || w.hit >= 0
	switch {
	case forward:
		w.start = kept(max(from, w.hit-contextBytes))
		w.end = kept(w.start + size.bytes)
	case before >= 0:
		w.start, w.end = kept(before-size.bytes), kept(before)
	default:
		w.start, w.end = kept(w.last-size.bytes), w.last
	}
	data := make([]byte, w.end-w.start)
	_, err = log.Seek(w.start-w.first, io.SeekStart)
	if err == nil {
		_, err = io.ReadFull(log, data)
	}
	lines := splitLines(data, w.start)
	// A line that the window cuts is left for the next window, unless it is all there is.
	if len(lines) > 1 && from < 0 && w.start > w.first && !lines[0].holds(w.hit) {
		lines = lines[1:]
	}
	if len(lines) > 1 && forward && w.end < w.last {
		lines = lines[:len(lines)-1]
	}
	w.lines = lines[max(0, len(lines)-size.lines):]
	if forward {
		w.lines = head(lines, size.lines)
	}
	if len(w.lines) > 0 {
		w.start, w.end = w.lines[0].start, w.lines[len(w.lines)-1].end
	}
	return w, err
}

// url is the log's own page.
func (w *logWindow) url(query ...string) string { return w.urlOf("/log", query...) }

func (w *logWindow) urlOf(page string, query ...string) string {
	if w.attempt < w.request.Attempt {
		query = append(query, "attempt", digits(w.attempt))
	}
	return link(requestURL(w.request.ID)+page, query...)
}

func showLog(v *visit) error {
	id, err := v.requestID()
	if err != nil {
		return err
	}
	request, err := v.services.Runs.Offer(v.ctx, v.caller, id)
	if err != nil {
		return err
	}
	if v.field("q") == "" {
		window, err := v.readLog(request.Request, fullPageLog)
		if err != nil {
			return err
		}
		return v.show(logPage(v, window))
	}
	query := v.logQuery()
	query.From = max(v.numberField("from"), 0)
	log, err := v.services.Runs.OpenLog(v.ctx, v.caller, id, query)
	if err != nil {
		return err
	}
	found, err := searchLog(log, log.Start, v.field("q"))
	if err != nil {
		return err
	}
	return v.show(logSearchPage(v, &logWindow{request: request.Request, attempt: log.Attempt, first: log.Start, last: log.End}, found))
}

func downloadLog(v *visit) error {
	id, err := v.requestID()
	if err != nil {
		return err
	}
	log, err := v.services.Runs.OpenLog(v.Request.Context(), v.caller, id, v.logQuery()) // it may take longer than a page
	if err != nil {
		return err
	}
	v.Header("Content-Type", "application/octet-stream")
	v.Header("Content-Disposition", fmt.Sprintf(`attachment; filename="tejun-%d-%d.log"`, id, log.Attempt))
	http.ServeContent(v.Writer, v.Request, "", time.Time{}, log)
	return nil
}
