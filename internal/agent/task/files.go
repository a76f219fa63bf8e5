package task

import (
	"context"
	"fmt"

	"github.com/tejun-scheduler/tejun/internal/agent/remote"
)

// The file tasks read and write through these, on the agent's own host or on the task's target.

// open opens a regular file with the rights of the task's user.
func (t *run) open(ctx context.Context, path string) (file remote.Source, err error) {
	if t.Remote == nil {
		err = t.user.Do(func() (err error) {
			file, _, err = openRegular(t.path(path))
			return err
		})
		return file, err
	}
	path, err = t.remotePath(ctx, path)
	if err != nil {
		return nil, err
	}
	return t.files.Open(ctx, path)
}

// writeWhole makes a file appear once fill has succeeded, and otherwise leaves nothing.
func (t *run) writeWhole(ctx context.Context, path string, fill func(remote.Destination) (remote.Permissions, error)) error {
	file, err := t.create(ctx, path)
	if err != nil {
		return err
	}
	permissions, err := fill(file)
	if err == nil {
		err = file.Commit(permissions)
	}
	if left := file.Abandon(); left != nil {
		return fmt.Errorf("%w; %s", err, left.Error())
	}
	return err
}

func (t *run) create(ctx context.Context, path string) (remote.Destination, error) {
	if t.Remote == nil {
		return t.createWhole(path)
	}
	path, err := t.remotePath(ctx, path)
	if err != nil {
		return nil, err
	}
	return t.files.Create(ctx, path, t.hiddenName(), func(partial remote.Partial) error {
		return t.rememberPartial(partial.Path, Trace{Remote: &RemoteTrace{Target: t.Remote.Target, Partial: &partial}})
	})
}

// hiddenName is that of a file until it is whole.
func (t *run) hiddenName() string { return ".tejun-" + t.uniqueID() + ".part" }

// rememberPartial has an unfinished file removed after a crash, unless its path would put a secret in the journal.
func (t *run) rememberPartial(path string, trace Trace) error {
	if t.mask.Matches(path) {
		return nil
	}
	return t.Remember(trace)
}
