package task

import (
	"context"
	"errors"
	"strings"

	"github.com/tejun-scheduler/tejun/internal/common/sqlrun"
)

func (t *run) sql(ctx context.Context) error {
	task := t.Task.SQL
	if t.Database == nil {
		return aborted("the connection %q was not sent with the task", task.Connection)
	}
	var output outputList
	err := sqlrun.Query(ctx, *t.Database, task.Statement, task.Args, func(columns []string) error {
		t.logf("%s", strings.Join(columns, "\t"))
		if task.Output {
			return output.add(columns[0])
		}
		return nil
	})
	switch {
	case err == nil:
		t.result.Output = output.items
	case errors.Is(err, sqlrun.ErrNotStopped):
		return inDoubt("%v; %v", context.Cause(ctx), err)
	case errors.Is(err, sqlrun.ErrLost): // a database goes on with a statement whose client has gone
		return inDoubt("%v", err)
	case errors.Is(err, sqlrun.ErrUnread):
		return aborted("%v", err)
	case ctx.Err() != nil:
		return context.Cause(ctx)
	}
	return err
}
