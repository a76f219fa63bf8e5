package cli

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tejun-scheduler/tejun/server/reason"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

func TestWhyOffersOnlyCommandsThatHelp(t *testing.T) {
	for _, c := range []struct {
		run, step spec.State
		code      reason.Code
		want      []string
	}{
		{spec.Running, spec.Error, reason.Verbatim, []string{"tejun retry 7 pay", "tejun skip 7 pay"}},
		{spec.Running, spec.Aborted, reason.RanAlready, []string{"tejun skip 7 pay"}},
		{spec.Error, spec.Aborted, reason.RanAlready, []string{"tejun restart 7 --skip pay", "tejun restart 7 --force"}},
		{spec.Expired, spec.Expired, reason.PastNotAfter, []string{"tejun restart 7 --release pay"}},
		{spec.Running, spec.Expired, reason.PastNotAfter, []string{"tejun release 7 pay", "tejun retry 7 pay", "tejun skip 7 pay"}},
		{spec.Running, spec.Blocked, reason.FrozenByWindow, []string{"tejun freezes"}},
	} {
		run := wire.Request{ID: 7, RootID: 7, State: c.run}
		step := wire.Request{ID: 8, RootID: 7, Path: "pay", State: c.step, ReasonCode: string(c.code)}
		commands := func(asked wire.Request) (got []string) {
			for _, row := range nextSteps(run, wire.Explanation{Request: asked, Causes: []wire.Request{step}}) {
				got = append(got, row[0].text)
			}
			return got
		}
		ofStep := c.want
		if c.run.Ended() {
			ofStep = append(slices.Clone(c.want), "tejun why 7")
		}
		if got := commands(step); !slices.Equal(got, ofStep) {
			t.Errorf("%s of a step, in a run that is %s: got %q", c.code, c.run, got)
		}
		if got := commands(run); !slices.Equal(got, c.want) {
			t.Errorf("%s in a run that is %s: got %q", c.code, c.run, got)
		}
	}
}

func TestAReasonsTimesAreInTheReadersZone(t *testing.T) {
	at := time.Date(2027, 3, 31, 16, 30, 0, 0, time.UTC)
	got := remarks(wire.Request{Reason: "it starts at 2027-03-31T16:30:00Z", Message: "read up to 2027-03-31T16:30:00Z"})
	if want := "it starts at " + clock(at) + "; read up to 2027-03-31T16:30:00Z"; got != want {
		t.Errorf("got %q", got)
	}
	got = timesIn(time.FixedZone("JST", 9*60*60), "it starts at 2027-03-31T16:30:00Z")
	if got != "it starts at 2027-04-01 01:30:00 JST" {
		t.Errorf("got %q", got)
	}
}

func TestARestartOfATriggersRunNamesWhoRestartedIt(t *testing.T) {
	got := heading(wire.Request{ID: 8, RootID: 8, RestartOf: 7, Trigger: "nightly", SubmittedBy: "erin"})
	if !strings.Contains(got, "a restart of 7, by erin") {
		t.Errorf("got %q", got)
	}
}
