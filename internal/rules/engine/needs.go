package engine

import (
	"slices"

	"github.com/tejun-scheduler/tejun/internal/rules/need"
	"github.com/tejun-scheduler/tejun/server/reason"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// A Need is one that a request has come to wait for: by its needs, or as a wait task.
type Need struct {
	need.Need
	Run, Request int64 // the execution that has met it, if one has
}

// Unmet lists the needs that a request waits for now.
func (r *Record) Unmet() []need.Need {
	if r.Phase != PhaseNeeds && (r.Phase != PhaseWaiting || r.Task != "wait") {
		return nil
	}
	return r.unmet()
}

func (r *Record) unmet() (unmet []need.Need) {
	for _, n := range r.detail().Needs {
		if n.Run == 0 {
			unmet = append(unmet, n.Need)
		}
	}
	return unmet
}

func describeNeed(n need.Need) *reason.Reason {
	if n.Step != "" {
		return reason.WaitsForStep.With(n.Step, n.Name, n.BusinessDate, n.JoinStates(" or "))
	}
	return reason.WaitsForRun.With(n.Kind.Noun(), n.Name, n.BusinessDate, n.JoinStates(" or "))
}

func describeNeeds(unmet []need.Need) (*reason.Reason, string) {
	why := describeNeed(unmet[0])
	if len(unmet) > 1 {
		why = reason.OneOfNeeds.With(why, len(unmet))
	}
	return why, need.Queue(unmet)
}

// noteNeeds records what a request needs, once its turn and its time have come.
func (r *Run) noteNeeds(n *Node) {
	for _, t := range r.timings(n) {
		for _, declared := range t.Needs {
			r.noteNeed(n, declared, t.calendar)
		}
	}
}

func (r *Run) noteNeed(n *Node, declared spec.Need, in calendar) {
	added := need.On(declared, r.businessDate(), in.days)
	same := func(had Need) bool { return had.Subject == added.Subject && slices.Equal(had.States, added.States) }
	if needs := n.detail().Needs; !slices.ContainsFunc(needs, same) {
		n.editDetail().Needs = append(slices.Clip(needs), Need{Need: added})
	}
}

// awaitsNeeds keeps a request in PhaseNeeds until they are met, or it is released.
func (r *Run) awaitsNeeds(n *Node) bool {
	if len(n.unmet()) == 0 || r.unbound(n) {
		return false
	}
	if n.Phase != PhaseNeeds {
		n.enter(PhaseNeeds)
	}
	return true
}

// waitsForRun reports whether a request is a wait task that waits for work in another run.
func (n *Node) waitsForRun() bool { return n.Phase == PhaseWaiting && n.unit.task.Wait != nil }

// endMetWait ends a wait task whose need is met or dropped, and reports whether it did.
func (r *Run) endMetWait(n *Node) bool {
	if !n.waitsForRun() {
		return false
	}
	r.noteNeed(n, n.unit.task.Wait.Need(), r.calendarOf(n))
	if len(n.unmet()) > 0 && !r.unbound(n.owner()) {
		return false
	}
	r.endWait(n, spec.Succeeded, nil)
	return true
}

// MeetNeeds shows a request the latest executions of some subjects. A need that one of them meets stays met.
func (r *Run) MeetNeeds(id int64, latest map[need.Subject]need.Execution) {
	n := r.byID[id]
	if n == nil || n.Queue == "" || n.Phase != PhaseNeeds && !n.waitsForRun() { // one on hold looks when it is resumed
		return
	}
	r.tick()
	r.endMetWait(n) // one that the first release began has yet to note its need
	needs := slices.Clone(n.detail().Needs)
	for i, waited := range needs {
		if execution := latest[waited.Subject]; waited.Run == 0 && waited.MetBy(execution) {
			needs[i].Run, needs[i].Request = execution.Run, execution.Request
			n.editDetail().Needs = needs
		}
	}
	r.revisit(n)
	r.settle()
}

func (r *Record) shownNeeds() (shown []wire.Need) {
	for _, n := range r.detail().Needs {
		item := wire.Need{
			Step: n.Step, BusinessDate: n.BusinessDate, States: n.States, Met: n.Run != 0, RunID: n.Run, RequestID: n.Request,
		}
		if n.Kind == spec.JobSets {
			item.JobSet = n.Name
		} else {
			item.Job = n.Name
		}
		shown = append(shown, item)
	}
	return shown
}
