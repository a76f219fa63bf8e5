package scheduler

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/tejun-scheduler/tejun/internal/common/secret"
	"github.com/tejun-scheduler/tejun/internal/common/sqlrun"
	"github.com/tejun-scheduler/tejun/internal/rules/engine"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

const (
	sourceTimeLimit   = 30 * time.Second
	concurrentSources = 16
)

// sources are the SQL parameter sources that the server is evaluating for runs under way.
type sources struct {
	slots  chan struct{}
	asking sync.Map // by request
}

func (s *Scheduler) evaluateSource(runID int64, ask engine.Ask) {
	key := [2]int64{ask.Request, int64(ask.Source)}
	if _, already := s.sources.asking.LoadOrStore(key, true); already {
		return
	}
	go func() {
		defer s.sources.asking.Delete(key)
		ctx := context.Background()
		s.sources.slots <- struct{}{}
		rows, failure := s.query(ctx, ask)
		<-s.sources.slots
		// If this fails, the request asks again when its alarm rings.
		_ = s.do(ctx, commandOn(runID, func(run *engine.Run) { run.Answer(ask, rows, failure) }))
	}()
}

// query reads a source's rows of (name, value).
func (s *Scheduler) query(ctx context.Context, ask engine.Ask) (rows [][2]string, err error) {
	ask, err = s.wholeAsk(ctx, ask)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, sourceTimeLimit)
	defer cancel()
	size := 0
	err = sqlrun.Query(ctx, ask.Database, ask.Query, ask.Args, func(columns []string) error {
		if len(columns) != 2 {
			return fmt.Errorf("its rows have %d columns; they must have two, a name and a value", len(columns))
		}
		rows, size = append(rows, [2]string{columns[0], wire.Storable(columns[1])}), size+len(columns[0])+len(columns[1])
		if len(rows) > spec.MaxListItems || size > spec.MaxOutputBytes {
			return fmt.Errorf("it gives more than the limit of %d rows, or of %d MiB", spec.MaxListItems, spec.MaxOutputBytes>>20)
		}
		return nil
	})
	switch {
	case err == nil:
		return rows, nil
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return nil, fmt.Errorf("its query took more than the limit of %s", sourceTimeLimit)
	}
	return nil, errors.New(secret.NewMask(ask.Secrets).Text(err.Error()))
}
