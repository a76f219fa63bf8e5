package queue

import (
	"testing"

	"github.com/tejun-scheduler/tejun/internal/rules/need"
	"github.com/tejun-scheduler/tejun/internal/rules/schedule"
	"github.com/tejun-scheduler/tejun/server/spec"
)

func TestWhatAFiringDoesBesideAnActiveRun(t *testing.T) {
	for name, c := range map[string]struct {
		policy           schedule.Overlap
		backfill, frozen bool
		waiting          *Waiting
		want             schedule.Overlap
	}{
		"it queues":                    {policy: schedule.Queue, want: schedule.Queue},
		"one in the queue is enough":   {policy: schedule.Queue, waiting: &Waiting{ID: 2}, want: schedule.Skip},
		"a backfill takes no place":    {policy: schedule.Queue, waiting: &Waiting{ID: 2, Backfill: true}, want: schedule.Queue},
		"nor does a restart":           {policy: schedule.Queue, waiting: &Waiting{ID: 2, Again: true}, want: schedule.Queue},
		"it replaces a replacement":    {policy: schedule.Replace, waiting: &Waiting{ID: 2, Replaces: true}, want: schedule.Replace},
		"it does not replace backfill": {policy: schedule.Replace, backfill: true, want: schedule.Queue},
		"nor a restart that waits":     {policy: schedule.Replace, waiting: &Waiting{ID: 2, Again: true}, want: schedule.Queue},
		"a freeze drops nothing":       {policy: schedule.Skip, frozen: true, want: schedule.Queue},
	} {
		var s Summary
		s.AddActive(Active{ID: 1, Backfill: c.backfill})
		if c.waiting != nil {
			s.AddWaiting(*c.waiting)
		}
		if got := s.Decide(c.policy, schedule.Routine, c.frozen); got != c.want {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestRunsDoNotWaitForEachOther(t *testing.T) {
	own, other := spec.Ref{Kind: spec.JobSets, Name: "own"}, spec.Ref{Kind: spec.JobSets, Name: "other"}
	needing := func(ref spec.Ref) Active {
		return Active{EarlierNeeds: []need.Subject{{Ref: ref, BusinessDate: "2027-03-15"}}}
	}
	for name, c := range map[string]struct {
		active  Active
		waiting Waiting
		blocks  bool
	}{
		"a firing behind a held run":  {Active{HeldForFailure: true}, Waiting{}, true},
		"a restart behind a held run": {Active{HeldForFailure: true}, Waiting{Again: true}, false},
		"the date that is needed":     {needing(own), Waiting{BusinessDate: "2027-03-15"}, false},
		"a date before it":            {needing(own), Waiting{BusinessDate: "2027-03-12"}, false},
		"a date after it":             {needing(own), Waiting{BusinessDate: "2027-03-17"}, true},
		"a need for other work":       {needing(other), Waiting{BusinessDate: "2027-03-15"}, true},
	} {
		if got := c.active.Blocks(c.waiting, []spec.Ref{own}); got != c.blocks {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
