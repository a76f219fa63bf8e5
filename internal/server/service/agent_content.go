package service

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"
	"time"

	"github.com/tejun-scheduler/tejun/internal/common/sqlrun"
	"github.com/tejun-scheduler/tejun/internal/rules/access"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

const (
	contentQueryTimeout = 10 * time.Minute
	maxQueriedContent   = 1 << 30
)

// Content opens what a put_file is to write, for the process that runs it. It is a whole file, so
// that its length is known and a reply that breaks off cannot pass for all of it.
func (s *Agents) Content(ctx context.Context, caller access.Caller, claim wire.Claim) (*os.File, error) {
	assignment, err := s.wholeAssignment(ctx, caller, claim)
	if err != nil {
		return nil, err
	}
	switch task := assignment.Task.PutFile; {
	case assignment.Refusal != "":
		return nil, wire.Conflictf("%s", assignment.Refusal)
	case task != nil && task.FromSQL != nil && assignment.Database != nil:
		return queryContent(ctx, *assignment.Database, task.FromSQL)
	case task != nil && task.Content == nil:
		file, err := openServed(s.filesDir, task.FromFile)
		if err != nil {
			return nil, wire.Invalidf("from_file", "%q: %v", task.FromFile, cmp.Or(errors.Unwrap(err), err))
		}
		return file, nil
	}
	return nil, wire.Conflictf("request %d takes no content from the server", claim.Request)
}

// openServed lets neither .. nor a link lead out of dir.
func openServed(dir, name string) (*os.File, error) {
	if dir == "" {
		return nil, errors.New("the server was started with no --files directory")
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, errors.New("the server cannot open its --files directory")
	}
	defer root.Close()
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		file.Close()
		return nil, errors.New("it is not a regular file")
	}
	return file, nil
}

// queryContent is the value of a single row as it is, or of several rows one a line.
func queryContent(ctx context.Context, db wire.Database, query *spec.Query) (*os.File, error) {
	file, err := os.CreateTemp("", "tejun-content-")
	if err != nil {
		return nil, err
	}
	_ = os.Remove(file.Name()) // it lasts while it is open
	tooSlow := fmt.Errorf("the query took more than the limit of %s", contentQueryTimeout)
	limited, cancel := context.WithTimeoutCause(ctx, contentQueryTimeout, tooSlow)
	defer cancel()

	w, rows, size := bufio.NewWriter(file), 0, 0
	err = sqlrun.Query(limited, db, query.Query, query.Args, func(columns []string) error {
		rows++
		if rows > 1 {
			_ = w.WriteByte('\n') // Flush has any error
		}
		size += len(columns[0]) + 1
		if size > maxQueriedContent {
			return fmt.Errorf("the content is over the limit of %d MiB", maxQueriedContent>>20)
		}
		_, err := w.WriteString(columns[0])
		return err
	})
	if rows > 1 {
		_ = w.WriteByte('\n')
	} else if rows == 0 && err == nil {
		err = errors.New("the query returned no row")
	}
	err = cmp.Or(err, w.Flush())
	if err == nil {
		_, err = file.Seek(0, io.SeekStart)
	}
	if err != nil {
		file.Close()
		return nil, cmp.Or[error](ctx.Err(), wire.Invalidf("from_sql", "%v", cmp.Or(context.Cause(limited), err)))
	}
	return file, nil
}
