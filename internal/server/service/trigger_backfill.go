package service

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/tejun-scheduler/tejun/internal/rules/access"
	"github.com/tejun-scheduler/tejun/internal/rules/engine"
	"github.com/tejun-scheduler/tejun/internal/server/catalog"
	"github.com/tejun-scheduler/tejun/internal/server/store"
	"github.com/tejun-scheduler/tejun/internal/server/trigger"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// Backfill submits, in order, the times of a past range whose work is known not to have been done or, with force, all of them.
// Forced calls that repeat a key submit each time once between them.
func (s *Triggers) Backfill(
	ctx context.Context, caller access.Caller, name string, request wire.Backfill, key string,
) (wire.Backfilled, error) {
	var result wire.Backfilled
	privilege := access.Execute
	if request.DryRun {
		privilege = access.Read
	}
	view, entry, err := s.findTrigger(ctx, caller, privilege, name)
	if err == nil && (request.Force || len(request.Release) > 0) && !request.DryRun {
		err = s.runs.requireForce(ctx, caller, entry.Object(), trigger.Definition(entry).Ref(), view.Revision())
	}
	if err := cmp.Or(err, checkKey(key)); err != nil {
		return result, err
	}
	if !trigger.Definition(entry).Timed() {
		return result, wire.Conflictf("the trigger %s fires on events, so it has no times to backfill", name)
	}
	if err := checkRelease(view, trigger.Definition(entry).Runnable, request.Release); err != nil {
		return result, err
	}
	compiled, err := s.scheduleOf(ctx, view, entry)
	if err != nil {
		return result, err
	}
	missing, leftOut, err := s.dispatcher.Backfill(ctx, view, entry, compiled, trigger.BackfillCall{
		Backfill: request, User: caller.User,
		Key:     hex.EncodeToString(s.keyring.Digest([]byte(caller.User + " " + cmp.Or(key, rand.Text())))[:16]),
		MayRead: func(run store.OutcomeRun) bool { return s.runs.mayReadOutcome(caller, run) },
		Audit: func(tx *store.Tx, queued int) error {
			return auditTrigger(ctx, tx, caller, "backfill", entry, "%d times %s", queued, describeBackfill(request))
		},
	})
	result = wire.Backfilled{Times: timesOf(compiled, missing), LeftOut: leftOut}
	for _, left := range leftOut {
		if left.Unknown {
			result.Unknown++
		} else {
			result.AlreadyRun++
		}
	}
	return result, err
}

// mostReleased is small, since each of a backfill's runs stores the paths.
const mostReleased = 100

func checkRelease(view catalog.View, runs spec.Runnable, paths []string) error {
	if len(paths) > mostReleased {
		return wire.Invalidf("release", "has more than the limit of %d paths; %s stands for all", mostReleased, engine.ReleaseAll)
	}
	for i, path := range paths {
		if path == engine.ReleaseAll || path == "" {
			continue
		}
		if err := spec.CheckStepPath(runs, path, view); err != nil {
			return wire.Invalidf(spec.ItemAt("release", i), "%v", err)
		}
	}
	return nil
}

func describeBackfill(request wire.Backfill) string {
	text := fmt.Sprintf("from %s to %s", request.From, cmp.Or(request.To, "now"))
	if request.Force {
		text += ", with force"
	}
	if len(request.Release) > 0 {
		text += ", release: " + strings.Join(request.Release, " ")
	}
	return text
}
