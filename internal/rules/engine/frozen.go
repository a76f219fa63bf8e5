package engine

import (
	"strings"
	"time"

	"github.com/tejun-scheduler/tejun/internal/rules/access"
	"github.com/tejun-scheduler/tejun/internal/rules/freeze"
	"github.com/tejun-scheduler/tejun/server/reason"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// A freeze stops a job or a job set before it takes its locks, and a task before each attempt. A task
// that was already in its queue finds out when an agent comes for it.

// FrozenQueuePrefix and a freeze's key name the queue of the requests that it keeps back.
const FrozenQueuePrefix = "frozen/"

// An AwaitedThaw is the end of a freeze.
type AwaitedThaw struct {
	Key     string
	Why     *reason.Reason
	Until   Instant // 0 if it has no end yet
	Cleared bool    // the request has its locks, and only its task's attempt is kept back
}

func (a AwaitedThaw) describe() (*reason.Reason, string) { return a.Why, FrozenQueuePrefix + a.Key }

// ParseAwaitedThaw returns the key of the freeze that those in a queue wait to see ended.
func ParseAwaitedThaw(queue string) (string, bool) {
	return strings.CutPrefix(queue, FrozenQueuePrefix)
}

func describeFreeze(f *freeze.Freeze) *reason.Reason {
	switch {
	case f.Window != "":
		return reason.FrozenByWindow.With(f.Window)
	case f.Restore:
		return reason.FrozenByRestore.With(f.ID)
	}
	return reason.Explain(reason.Frozen.With(f.By, f.ID), reason.Text(f.Reason))
}

// awaitsThaw keeps a request in PhaseFrozen if a freeze selects it.
func (r *Run) awaitsThaw(n *Node, cleared bool) bool {
	freezes, now := r.world.Freezes(), r.now.Time()
	if len(freezes.Active(now)) == 0 || n.Role == RoleSender { // a sender is half of a task that is running
		return false
	}
	f := freezes.Holding(r.work(n), now)
	if f == nil {
		return false
	}
	before, _ := n.detail().Awaits.(AwaitedThaw)
	if n.Phase != PhaseFrozen || before.Key != f.Key() || before.Until != At(f.Until) {
		n.editDetail().Awaits = AwaitedThaw{Key: f.Key(), Why: describeFreeze(f), Until: At(f.Until), Cleared: cleared}
		n.enter(PhaseFrozen)
	}
	return true
}

// thaw lets a frozen request go on from where it stopped, unless a freeze still selects it.
func (r *Run) thaw(n *Node) bool {
	cleared := n.detail().Awaits.(AwaitedThaw).Cleared
	if r.awaitsThaw(n, cleared) {
		return false
	}
	n.editDetail().Awaits = nil
	if cleared {
		return r.beginAttempt(n)
	}
	n.enter(PhaseNew)
	return true
}

// work is what a freeze can select a request by: all that it is a part of and, for a task, where it runs and on what.
func (r *Run) work(n *Node) (work freeze.Work) {
	r.addObject(&work.Objects, spec.Triggers, r.Header.Trigger)
	for at := n; at != nil; at = at.parent {
		r.addLabel(&work.Objects, at.Label)
	}
	task := n.unit.task
	if task == nil {
		return work
	}
	r.addObject(&work.Objects, spec.Applications, n.Application)
	if needsNoAgent(task) {
		return work
	}
	r.addObject(&work.Objects, spec.Connections, connectionOf(task))
	r.addPlaces(&work, n)
	return work
}

// addPlaces adds a task's targets, and the agents that could run it.
func (r *Run) addPlaces(work *freeze.Work, n *Node) {
	templates := []string{n.unit.taskOptions.Target}
	if transfer := n.unit.task.TransferFile; transfer != nil {
		templates = append(templates, transfer.From.Target, transfer.To.Target)
	}
	var targets []string
	for _, template := range templates {
		if template != "" {
			named, _ := r.expandPlainList(n, []string{template}) // an error aborts the task when it is routed
			targets = append(targets, named...)
		}
	}
	routed := len(targets) > 0 || n.holder().Role == RoleTarget
	if len(targets) == 0 {
		targets = n.targets()
	}
	onItsAgent := false
	for _, name := range targets {
		r.addObject(&work.Objects, spec.Targets, name)
		if agent := r.target(name).Agent; routed && agent != "" {
			r.addObject(&work.Objects, spec.Agents, agent)
			onItsAgent = true
		}
	}
	if application, found := r.plan.defs.Lookup(spec.Applications, n.Application).(*spec.Application); found && !onItsAgent {
		for _, agent := range application.Agents {
			r.addObject(&work.Agents, spec.Agents, agent)
		}
	}
}

func (r *Run) addLabel(to *[]access.Object, label *Label) {
	r.addObject(to, spec.Jobs, label.Job)
	r.addObject(to, spec.JobSets, label.JobSet)
	r.addObject(to, spec.Stepsets, label.Stepset)
}

func (r *Run) addObject(to *[]access.Object, kind spec.Kind, name string) {
	if name == "" {
		return
	}
	object := access.Object{Kind: kind, Name: name}
	if definition := r.plan.defs.Lookup(kind, name); definition != nil {
		object.Category = definition.Metadata().Category
	}
	*to = append(*to, object)
}

// An extension is a limit that frozen time has put off. More frozen time can only put it off further.
type extension struct{ of, to Instant }

// unfrozenLimit is when a length of time will have passed since an instant, not counting the time that the
// request has been frozen so far. It is asked again then, so it need not know of later freezes.
func (r *Run) unfrozenLimit(n *Node, from Instant, length spec.Duration) Instant {
	if length == "" || n.Phase == PhaseFrozen {
		return 0
	}
	limit := from.Add(length.Or(0))
	switch {
	case limit > r.now:
		return limit
	case n.extended != nil && n.extended.of == limit && n.extended.to > r.now:
		return n.extended.to
	}
	span := freeze.Span{From: from.Time(), Until: r.now.Time()}
	freezes := r.world.Freezes().During(span)
	if len(freezes) == 0 {
		return limit
	}
	extended := limit.Add(freeze.Total(r.frozenSpans(n, freezes, span)))
	if extended > r.now && len(r.world.Freezes().Active(span.Until)) > 0 {
		extended = max(extended, r.now.Add(time.Second)) // or a limit that is nearly used up would wake the run without pause
	}
	n.extended = &extension{of: limit, to: extended}
	return extended
}

// frozenSpans lists the parts of a span in which a freeze was on a request, or on one below it.
func (r *Run) frozenSpans(n *Node, freezes []freeze.Freeze, span freeze.Span) []freeze.Span {
	if n.unit == nil {
		return nil
	}
	work := r.work(n)
	if !n.hasStarted() { // as a run that waits behind a frozen one of its trigger
		n.unit.any(map[*body]bool{}, func(u *unit) bool {
			r.addLabel(&work.Objects, &u.Label)
			return false
		})
	}
	spans := freeze.Frozen(freezes, work, span)
	for _, kid := range n.kids {
		life := freeze.Span{From: max(kid.Created, At(span.From)).Time(), Until: earliest(kid.Ended, At(span.Until)).Time()}
		spans = append(spans, r.frozenSpans(kid, freezes, life)...)
	}
	return spans
}
