package store

import (
	"github.com/tejun-scheduler/tejun/internal/rules/engine"
	"github.com/tejun-scheduler/tejun/internal/rules/need"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// An Outcome is how a job, a job set or a job set's step stands in one run. Retention stores it as JSON.
type Outcome struct {
	// Unknown says that history cannot tell, as just after an upgrade. Nothing else is then set. Ask again later.
	Unknown bool `json:"-"`
	// Run is zero if there has been no execution.
	Run OutcomeRun `json:"run"`

	// These are of the execution that decides. State is empty for a step that its job set has not reached.
	Request int64          `json:"request"`
	Path    string         `json:"path"` // in the run
	State   spec.State     `json:"state"`
	Ended   engine.Instant `json:"ended"`
	// SetState is, for a step, the state of its job set.
	SetState spec.State `json:"-"`

	Created engine.Instant `json:"created"` // of the latest execution
	Started bool           `json:"started"` // any execution has, so that its work may have been done
	Deleted bool           `json:"-"`       // by retention. It then stands for all its trigger's deleted runs of that date

	BusinessDate string `json:"business_date"`
}

// An OutcomeRun is the run that an outcome is in.
type OutcomeRun struct {
	ID    int64 `json:"id"`
	Chain int64 `json:"chain"` // the first run of its restart chain

	// These decide who may read it.
	spec.Runnable
	Category string `json:"category"`
	User     string `json:"user"`

	Trigger       string         `json:"trigger"`
	ScheduledTime engine.Instant `json:"scheduled_time"`
}

func (r *storedRun) describe(id int64) OutcomeRun {
	h := r.header
	run := OutcomeRun{
		ID: id, Chain: id, Runnable: h.Runnable, Category: r.category, User: h.User,
		Trigger: h.Trigger, ScheduledTime: h.ScheduledTime,
	}
	if h.Restart != nil {
		run.Chain = h.Restart.Chain[0]
	}
	return run
}

// outcomeOf sums up a definition's executions in one run, which are given in order.
func (r *storedRun) outcomeOf(run int64, records []*engine.Record) Outcome {
	outcome := Outcome{Run: r.describe(run), BusinessDate: r.header.BusinessDate}
	for _, e := range records {
		outcome.Created = max(outcome.Created, createdIn(r.created, e))
		outcome.Started = outcome.Started || e.Started != 0
	}
	decides := deciding(records)
	outcome.Request, outcome.Path, outcome.State, outcome.Ended = decides.ID, decides.Path, decides.State, decides.Ended
	return outcome
}

func deciding(records []*engine.Record) *engine.Record {
	executions := make([]need.Execution, len(records))
	for i, e := range records {
		executions[i] = need.Execution{Path: e.Path, State: e.State, Superseded: e.Superseded()}
	}
	return records[need.Deciding(executions)]
}

// An outcomeReader makes outcomes of a definition's executions in one run, which are given in order.
type outcomeReader func(r *storedRun, run int64, records []*engine.Record) []Outcome

func (r *storedRun) summary(run int64, records []*engine.Record) []Outcome {
	return []Outcome{r.outcomeOf(run, records)}
}

func (r *storedRun) eachOutcome(run int64, records []*engine.Record) []Outcome {
	outcomes := make([]Outcome, len(records))
	for i, e := range records {
		outcomes[i] = r.outcomeOf(run, records[i:i+1])
		outcomes[i].Started = e.StartedForOnce()
	}
	return outcomes
}

// latestOutcome chooses among the outcomes of one definition and date.
func latestOutcome(outcomes []Outcome) Outcome {
	if len(outcomes) == 0 {
		return Outcome{}
	}
	executions := make([]need.Execution, len(outcomes))
	for i, outcome := range outcomes {
		executions[i] = outcome.Execution()
	}
	return outcomes[need.Newest(executions)]
}

// A stepEnd is how a request below a job set stands.
type stepEnd struct {
	Request int64          `json:"request"`
	Parent  int64          `json:"parent"`
	State   spec.State     `json:"state"`
	Started bool           `json:"started,omitempty"`
	Ended   engine.Instant `json:"ended"`
}

// stepEnds holds the latest request at each path below a job set. The paths are from the job set.
type stepEnds map[string]stepEnd

// add takes the requests below the job set at setPath, in order.
func (s stepEnds) add(setPath string, r *engine.Record) {
	if !r.HoldsItsPath() {
		return
	}
	path := r.Path
	if setPath != "" {
		path = path[len(setPath)+1:]
	}
	s[path] = stepEnd{r.ID, r.Parent, r.State, r.Started != 0, r.Ended}
}

// outcomeAt narrows a job set's outcome to one of its steps. All below a skipped step is skipped.
func (s stepEnds) outcomeAt(set Outcome, path string) Outcome {
	latestAt := func(path string) need.Step {
		return need.Step{Request: s[path].Request, Parent: s[path].Parent, State: s[path].State}
	}
	var at stepEnd
	switch answers, reached := need.Reach(need.Step{Request: set.Request, State: set.State}, path, latestAt); {
	case reached && answers == "":
		at = stepEnd{Request: set.Request, State: set.State, Ended: set.Ended}
	case reached:
		at = s[answers]
	}
	step := set
	step.SetState, step.Path = set.State, engine.JoinPath(set.Path, path)
	step.Request, step.State, step.Started, step.Ended = at.Request, at.State, at.Started, at.Ended
	return step
}
