package forecast

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"github.com/tejun-scheduler/tejun/internal/rules/engine"
	"github.com/tejun-scheduler/tejun/internal/rules/schedule"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// A night makes a site's stored runs with the real engine, as a server and its operators would.
type night struct {
	*Site
	t     *testing.T
	world *world
}

func nightOf(t *testing.T, texts ...string) *night {
	site := siteOf(t, texts...)
	n := &night{Site: site, t: t, world: newWorld(site)}
	n.world.lastID = 0
	return n
}

func (n *night) must(err error) {
	n.t.Helper()
	if err != nil {
		n.t.Fatal(err)
	}
}

// setClock takes hours from Tuesday's midnight.
func (n *night) setClock(hours float64) {
	n.Now = at(tuesday, hours)
	n.world.now = engine.At(n.Now)
}

func (n *night) start(header *engine.Header, chain ...*engine.Run) *engine.Run {
	admitted := engine.NewRun(header, n.plan, n.world, chain)
	n.must(admitted.AdmitUnchecked())
	run := admitted.Start()
	n.Runs = append(n.Runs, StoredRun{Run: run})
	return run
}

// firingOf is the header of the run that the trigger nightly(set) makes for a date.
func firingOf(set string, date schedule.Date) *engine.Header {
	due := engine.At(at(date, 20))
	return &engine.Header{Runnable: spec.Runnable{JobSet: set}, Trigger: set, BusinessDate: date.String(), ScheduledTime: due, Due: due}
}

func (n *night) report(run *engine.Run, path string, result wire.Result) {
	task := run.Nodes()[slices.IndexFunc(run.Nodes(), func(task *engine.Node) bool { return task.Path == path && !task.State.Ended() })]
	run.Claim(task.ID, task.Queue, "a/1")
	result.AttemptID = wire.AttemptID{Run: run.ID(), Request: task.ID, Attempt: task.Attempt}
	run.Report("a/1", &result)
}

func (n *night) end(run *engine.Run, path string, state spec.State) {
	n.report(run, path, wire.Result{State: state})
}

func (n *night) operate(run *engine.Run, operation wire.Operation, path string) {
	n.t.Helper()
	n.must(run.Operate(engine.Call{Request: run.ID(), Path: path, Operation: operation, User: "operator"}))
}

// want checks a step of the last run that has it on a date. It ends at some time, is skipped, or never happens for a reason.
func (n *night) want(date schedule.Date, name, want string) {
	n.t.Helper()
	for _, run := range n.Runs {
		run.Stored()
	}
	played, err := n.Play(date)
	n.must(err)
	got := "not listed"
	for _, run := range played.Day(nil).Runs {
		for _, step := range run.Steps {
			if run.Name(step.Path) == name && step.Skipped {
				got = "skipped"
			} else if run.Name(step.Path) == name {
				got = cmp.Or(step.Never, step.ExpectedEnd.Format("Mon 15:04"))
			}
		}
	}
	if !strings.Contains(got, want) {
		n.t.Errorf("%s on %s: got %q, want %q", name, date, got, want)
	}
}

const threeSteps = `job-sets/deposits "mode":"serial","steps":[
	{"id":"load","job":"work"},{"id":"accrue","job":"work"},{"id":"report","job":"work"}]`

func TestARestartKeepsWhatSucceededAndMeetsNeeds(t *testing.T) {
	n := nightOf(t, threeSteps, ledger, nightly("deposits"), nightly("ledger"))
	n.setClock(20)
	failed := n.start(firingOf("deposits", tuesday))
	n.start(firingOf("ledger", tuesday))
	n.setClock(21)
	n.end(failed, "load", spec.Succeeded)
	n.end(failed, "accrue", spec.Error)
	n.want(tuesday, "ledger/post", "deposits/accrue: it has ended ERROR")

	n.setClock(21.5)
	header := failed.Header.Following("operator", nil)
	header.Trigger, header.Gated = "deposits", true
	var err error
	header.Restart, err = engine.NewRestart([]*engine.Run{failed}, n.plan, "operator", wire.Options{})
	n.must(err)
	n.start(header, failed)
	n.want(tuesday, "deposits/load", "Tue 21:00")
	n.want(tuesday, "deposits/report", "Tue 23:30")
	n.want(tuesday, "ledger/post", "Tue 23:30")
}

func TestAnOrderedRunIsPlayedWithWhatOperatorsDidToIt(t *testing.T) {
	n := nightOf(t, threeSteps, ledger, nightly("deposits"), nightly("ledger"))
	n.setClock(12)
	header := firingOf("deposits", tuesday)
	header.Gated, header.Ordered = true, true
	ordered := n.start(header)
	n.want(tuesday, "ledger/post", "Tue 23:00")

	n.operate(ordered, wire.Skip, "load")
	n.want(tuesday, "deposits/load", "skipped")
	n.want(tuesday, "ledger/post", "Tue 22:00")
	n.operate(ordered, wire.Hold, "accrue")
	n.want(tuesday, "ledger/post", "deposits/accrue: it is on hold")
	n.Triggers = map[string]TriggerState{"deposits": {Paused: true}}
	n.want(tuesday, "deposits/report", "the trigger deposits is paused")
}

func TestNeedsFollowARetryAndASkipAbove(t *testing.T) {
	n := nightOf(t, nightly("deposits"), nightly("ledger"), `jobs/pay "noop":{},"expected_duration":"1h"`,
		`job-sets/inner "mode":"serial","steps":[{"id":"pay","job":"pay"}]`,
		`job-sets/deposits "mode":"parallel","steps":[{"id":"in","job_set":"inner"},{"id":"other","job":"work"}]`,
		`job-sets/ledger "mode":"serial","steps":[{"id":"post","job":"work","needs":[{"job":"pay"}]}]`)
	n.setClock(20)
	run := n.start(firingOf("deposits", tuesday))
	n.start(firingOf("ledger", tuesday))
	n.end(run, "in/pay", spec.Error)
	n.want(tuesday, "ledger/post", "it has ended ERROR")
	n.operate(run, wire.Retry, "in/pay")
	n.want(tuesday, "ledger/post", "Tue 22:00")
	n.end(run, "in/pay", spec.Error)
	n.operate(run, wire.Skip, "in")
	n.want(tuesday, "ledger/post", "Tue 21:00")
}

func TestABackfillPassesTheRunThatNeedsIt(t *testing.T) {
	n := nightOf(t, nightly("daily"),
		`job-sets/daily "mode":"serial","steps":[{"id":"a","job":"work","needs":[{"job_set":"daily","business_date_offset":-1}]}]`)
	n.setClock(20)
	n.start(firingOf("daily", tuesday))
	n.setClock(21)
	backfill := firingOf("daily", tuesday-1)
	backfill.Due, backfill.Gated, backfill.Release = n.world.now, true, []string{engine.ReleaseAll}
	n.start(backfill)
	n.want(tuesday, "daily/a", "Tue 23:00")
}

func TestARunInDoubtIsUnfinishedForItsTrigger(t *testing.T) {
	n := nightOf(t, threeSteps, nightly("deposits")+`,"overlap":"skip"`)
	n.setClock(20)
	run := n.start(firingOf("deposits", tuesday))
	n.report(run, "load", wire.Result{State: spec.Aborted, InDoubt: true})
	n.want(tuesday+1, "deposits/report", "the trigger deposits skips it")
	n.operate(run, wire.ConfirmStopped, "load")
	n.want(tuesday+1, "deposits/report", "Wed 23:00")
}

func TestAWarningThatStopsARunHoldsTheNext(t *testing.T) {
	n := nightOf(t, nightly("deposits")+`,"after_failure":"hold"`, strings.Replace(threeSteps, "deposits", "inner", 1),
		`job-sets/deposits "mode":"parallel","steps":[{"id":"in","job_set":"inner"},{"id":"other","job":"work"}]`)
	n.setClock(20)
	n.end(n.start(firingOf("deposits", tuesday)), "in/load", spec.Warning)
	n.want(tuesday+1, "deposits/other", "it is on hold")
}
