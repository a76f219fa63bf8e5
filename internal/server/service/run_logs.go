package service

import (
	"cmp"
	"context"
	"errors"
	"io"
	"time"

	"github.com/tejun-scheduler/tejun/internal/common/backoff"
	"github.com/tejun-scheduler/tejun/internal/rules/access"
	"github.com/tejun-scheduler/tejun/internal/server/store"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// LogBuffer is how much of a log is read at a time.
const LogBuffer = 256 << 10

// logPolling spaces the looks at a log that may grow.
var logPolling = backoff.Pace{First: 20 * time.Millisecond, Longest: 500 * time.Millisecond}

// A Log reads what was kept of an attempt's log when it was opened, a chunk at a time. It holds no
// connection between reads.
type Log struct {
	Attempt    int
	Start, End int64 // offsets in all that the task wrote

	ctx     context.Context
	runs    *Runs
	caller  access.Caller
	request int64
	id      wire.AttemptID // of the attempt that wrote it
	at      int64
	buffer  []byte
	unread  []byte
}

// OpenLog opens a request's log. That of a request which a restart has kept is the original's.
func (s *Runs) OpenLog(ctx context.Context, caller access.Caller, id int64, query wire.LogQuery) (*Log, error) {
	request, err := s.findBy(ctx, caller, id, s.store.AbridgedRequest)
	if err != nil {
		return nil, err
	}
	latest := max(request.Attempt, 1)
	if query.Attempt > latest {
		return nil, wire.NotFound("attempt", query.Attempt)
	}
	log := &Log{Attempt: cmp.Or(query.Attempt, latest), ctx: ctx, runs: s, caller: caller, request: id}
	log.id = wire.AttemptID{Request: cmp.Or(request.ReusedFrom, id), Attempt: log.Attempt}
	if attemptHasEnded(request, log.Attempt) {
		if err := log.awaitEnd(); err != nil {
			return nil, err
		}
	}
	log.Start, log.End, err = s.store.LogExtent(ctx, log.id)
	if err != nil {
		return nil, err
	}
	if query.Tail > 0 {
		log.Start = max(log.Start, log.End-query.Tail)
	}
	log.Start = max(log.Start, query.From)
	log.at, log.End = log.Start, max(log.Start, log.End)
	return log, nil
}

// awaitEnd returns once the whole log of a finished attempt is stored, or its agent has stopped sending it.
func (l *Log) awaitEnd() error {
	for pace := logPolling; ; {
		arriving, err := l.runs.store.LogIsArriving(l.ctx, l.id)
		if err != nil || !arriving {
			return err
		}
		if err := pace.Wait(l.ctx); err != nil {
			return err
		}
	}
}

var errOvertaken = errors.New("the log cap has dropped the part that was being read")

func (l *Log) Read(p []byte) (n int, err error) {
	if l.at >= l.End {
		return 0, io.EOF
	}
	if len(l.unread) == 0 {
		l.buffer, err = l.runs.store.ReadLog(l.ctx, l.id, l.at, LogBuffer, l.buffer[:0])
		if err != nil {
			return 0, err
		}
		l.unread = l.buffer
		if len(l.unread) == 0 {
			return 0, errOvertaken
		}
	}
	n = copy(p[:min(int64(len(p)), l.End-l.at)], l.unread)
	l.at, l.unread = l.at+int64(n), l.unread[n:]
	return n, nil
}

// Seek counts from Start.
func (l *Log) Seek(offset int64, whence int) (int64, error) {
	base := l.Start
	switch whence {
	case io.SeekCurrent:
		base = l.at
	case io.SeekEnd:
		base = l.End
	}
	l.at, l.unread = max(base+offset, l.Start), nil
	return l.at - l.Start, nil
}

// Follow copies the log to w as it grows, until its attempt has ended. It calls flush before each wait.
func (l *Log) Follow(w io.Writer, flush func()) error {
	for pace := logPolling; ; {
		// Ask in this order, so that the last copy is of the whole log.
		request, err := l.runs.findBy(l.ctx, l.caller, l.request, l.runs.store.AbridgedRequest)
		if err == nil && attemptHasEnded(request, l.Attempt) {
			err = l.awaitEnd()
		}
		if err != nil {
			return err
		}
		start, end, err := l.runs.store.LogExtent(l.ctx, l.id)
		if err != nil {
			return err
		}
		l.at, l.End, l.unread = max(l.at, start), end, nil
		n, err := io.Copy(w, l)
		switch {
		case errors.Is(err, errOvertaken):
		case err != nil || attemptHasEnded(request, l.Attempt):
			return err
		case n > 0:
			pace.Reset()
		}
		flush()
		if err := pace.Wait(l.ctx); err != nil {
			return err
		}
	}
}

func attemptHasEnded(request *store.StoredRequest, attempt int) bool {
	return request.State.Ended() || request.Attempt > attempt || (request.Attempt == attempt && request.Process == "")
}
