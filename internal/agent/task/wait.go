package task

import (
	"context"
	"maps"
	"path"
	"time"

	"github.com/tejun-scheduler/tejun/internal/agent/filewatch"
	"github.com/tejun-scheduler/tejun/internal/agent/remote"
	"github.com/tejun-scheduler/tejun/internal/common/backoff"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// waitForFile polls, since a network file system announces no change made on another host.
func (t *run) waitForFile(ctx context.Context) error {
	if t.Remote != nil {
		return t.waitRemotely(ctx)
	}
	watch := filewatch.New(filewatch.From(spec.LiteralPattern(t.user.dir), t.Task.Wait.File), t.Task.Wait.StableFor.Or(0))
	for pace := (backoff.Pace{First: 20 * time.Millisecond, Longest: time.Second}); ; {
		var files []filewatch.File
		var settled bool
		if err := t.user.Do(func() (err error) {
			files, settled, err = watch.Look(time.Now())
			return err
		}); err != nil {
			return aborted("%v", err)
		}
		if settled {
			return t.outputPaths(files)
		}
		backoff.Sleep(ctx, watch.Rest())
		if err := pace.Wait(ctx); err != nil {
			return err
		}
	}
}

// waitRemotely needs its first look to succeed. After that it outlasts a connection that breaks, or a host that is down.
func (t *run) waitRemotely(ctx context.Context) error {
	pattern := t.Task.Wait.File
	if !path.IsAbs(pattern) {
		home, err := t.remoteHome(ctx)
		if err != nil {
			return err
		}
		pattern = resolveRemote(spec.LiteralPattern(home), pattern)
	}
	watch := filewatch.New(pattern, t.Task.Wait.StableFor.Or(0))
	var hasLooked, failing bool
	for pace := (backoff.Pace{First: 100 * time.Millisecond, Longest: 2 * time.Second}); ; {
		var files []filewatch.File
		var settled bool
		err := t.files.Browse(ctx, func(dirs filewatch.Directories) (err error) {
			files, settled, err = watch.LookIn(dirs, time.Now())
			return err
		})
		switch kind := remote.KindOf(err); {
		case err == nil && settled:
			return t.outputPaths(files)
		case err == nil:
			hasLooked, failing = true, false
		case !hasLooked || kind == 0:
			return aborted("%v", err)
		case kind == remote.Refused:
			if err := t.renewLogin(ctx, err); err != nil {
				return err
			}
		case !failing:
			t.logf("%v; trying again", err)
			failing = true
		}
		backoff.Sleep(ctx, watch.Rest())
		if err := pace.Wait(ctx); err != nil {
			return err
		}
	}
}

// renewLogin takes up a login that has been changed in Vault during a long wait. If none has, the refusal stands.
func (t *run) renewLogin(ctx context.Context, refusal error) error {
	whole, err := t.runner.fetchAssignment(ctx, t.AttemptID)
	if err != nil || maps.Equal(whole.Remote.Keys, t.Remote.Keys) {
		return refusal
	}
	t.Assignment = whole
	t.files, err = t.runner.remotes.Files(t.Remote)
	return err
}

func (t *run) outputPaths(files []filewatch.File) error {
	var output outputList
	for _, file := range files {
		if err := wire.CheckPath(file.Path); err != nil {
			return err
		}
		if err := output.add(file.Path); err != nil {
			return err
		}
	}
	t.result.Output = output.items
	return nil
}
