package engine

import (
	"container/heap"
	"time"

	"github.com/tejun-scheduler/tejun/server/reason"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// askAgainAfter is longer than a SQL source may take: by then the server that asked is gone.
const askAgainAfter = 45 * time.Second

// Tick does what has fallen due.
func (r *Run) Tick() {
	r.tick()
	for at := r.nextAlarm(); at != 0 && at <= r.now; at = r.nextAlarm() {
		n := heap.Pop(&r.alarms).(alarm).node
		n.alarm = 0
		r.revisit(n)
	}
	r.advanceRevisited()
	r.Continue()
}

// WakeAt is when the run next needs a Tick, or 0.
func (r *Run) WakeAt() Instant {
	at := r.nextAlarm()
	if takeOver := r.now.Add(takeOverAfter); r.Unsettled() && (at == 0 || takeOver < at) {
		return takeOver
	}
	return at
}

func (r *Run) nextAlarm() Instant {
	for len(r.alarms) > 0 {
		if first := r.alarms[0]; first.node.alarm == first.at {
			return first.at
		}
		heap.Pop(&r.alarms)
	}
	return 0
}

// deadlines are the times at which something happens to a request; 0 where nothing does.
type deadlines struct {
	expires, closes, late, overdue, timeout, agents, thaw, ask, start, failing Instant
}

func (r *Run) deadlines(n *Node) (d deadlines) {
	if n.outcome() != "" || n.unit == nil || r.Header.Ordered {
		return d
	}
	u, owner := n.unit, n.owner()
	if failure := n.detail().Failure; failure != nil {
		d.failing = failure.TellAt
	}
	if !n.hasStarted() && n.live == 0 && !n.marked(MarkUnfit) { // one that is unfit may never need to start
		d.closes = r.closesAt(n)
		if limit := owner.unit.expiresAfter; limit != "" {
			d.expires = r.unfrozenLimit(n, r.due(n), limit)
		}
	}
	if options := owner.unit.options; options != nil && options.LateAfter != "" && !n.hasStarted() && !owner.marked(MarkLate) {
		d.late = r.lateFrom(n).Add(options.LateAfter.Or(0))
	}
	if u.options != nil && u.options.OverdueAfter != "" && !n.marked(MarkOverdue) {
		d.overdue = r.lateFrom(n).Add(u.options.OverdueAfter.Or(0))
	}
	switch {
	case n.Phase == PhaseWaiting || (n.watchesFile() && (n.Phase == PhaseClaimed || n.Phase == PhaseQueued)):
		d.timeout = r.unfrozenLimit(n, n.detail().Since, n.timeout())
	case !u.runsTask() && n.Started != 0 && n.Order < OrderCancel:
		d.timeout = r.unfrozenLimit(n, n.Started, u.attempts.Timeout)
	}
	switch n.Phase {
	case PhaseNew:
		d.start = r.startsAt(n)
	case PhaseFrozen:
		d.thaw = n.detail().Awaits.(AwaitedThaw).Until
	case PhaseOnce:
		d.ask = n.detail().Awaits.(AwaitedHistory).Since.Add(askOnceAgainAfter)
	case PhaseRetrying:
		d.start = n.retryAt()
	case PhaseAgents, PhaseSuspended:
		if limit := n.boundJob().AgentTimeout; limit != "" {
			d.agents = n.detail().Awaits.(AwaitedAgent).Since.Add(limit.Or(0))
		}
	case PhaseQueued:
		d.agents = r.nextLookAtAgents(n)
	case PhaseAsking:
		d.ask = n.detail().Since.Add(askAgainAfter)
	default:
	}
	return d
}

func (n *Node) hasStarted() bool { return n.Started != 0 }

// owner is the request whose deadlines hold for n. Those of an each job hold for its targets too,
// since they are what waits for a lock, an agent or a slot.
func (n *Node) owner() *Node {
	if n.Role == RoleTarget {
		return n.parent
	}
	return n
}

func (r *Run) checkClocks(n *Node) {
	d := r.deadlines(n)
	passed := func(at Instant) bool { return at != 0 && at <= r.now }
	if passed(d.late) {
		r.raise(n, MarkLate, "late", reason.Late.With(n.owner().unit.options.LateAfter))
		if n.Role == RoleTarget {
			n.parent.edit().Marks |= MarkTargetLate
		}
	}
	if passed(d.failing) {
		r.tellFailing(n)
	}
	if passed(d.overdue) {
		r.raise(n, MarkOverdue, "overdue", reason.Overdue.With(n.unit.options.OverdueAfter))
	}
	switch {
	case passed(d.expires):
		n.edit().Reason = reason.Expired.With(n.owner().unit.expiresAfter)
		r.end(n, spec.Expired)
	case passed(d.closes):
		n.edit().Reason = reason.PastNotAfter.With(d.closes.Time())
		r.end(n, spec.Expired)
	case passed(d.timeout) && n.unit.task != nil:
		r.timeOutWait(n)
	case passed(d.timeout):
		r.order(n, OrderTimeout, reason.TimedOut.With(n.unit.attempts.Timeout))
	case passed(d.ask) && n.Phase == PhaseOnce:
		n.enter(PhaseCleared)
	case passed(d.ask):
		n.enter(PhaseSources)
	}
}

func (r *Run) raise(n *Node, once Marks, event string, why *reason.Reason) {
	n.edit().Marks |= once
	n.owner().edit().Marks |= once
	if cause := Causes(n)[0]; cause != n {
		why = reason.StepIs.With(why, cause.Path, cause.State)
	}
	r.Changes.Events = append(r.Changes.Events, Event{Type: event, Request: n.ID, Path: n.Path, Reason: why})
}

// setAlarm keeps a request's next deadline in the heap. Entries that no longer match are skipped.
func (r *Run) setAlarm(n *Node) {
	d := r.deadlines(n)
	if n.State != spec.Waiting || r.gated(n) {
		d.start = 0 // a resume or a release looks at it again
	}
	if n.Queue == "" {
		d.agents, d.thaw = 0, 0 // likewise
	}
	var next Instant
	for _, at := range [...]Instant{d.expires, d.closes, d.late, d.overdue, d.timeout, d.agents, d.thaw, d.ask, d.start, d.failing} {
		next = earliest(next, at)
	}
	if next != n.alarm && next != 0 {
		heap.Push(&r.alarms, alarm{next, n})
	}
	n.alarm = next
}

type alarm struct {
	at   Instant
	node *Node
}

type alarms []alarm

func (a alarms) Len() int      { return len(a) }
func (a alarms) Swap(i, j int) { a[i], a[j] = a[j], a[i] }
func (a *alarms) Push(x any)   { *a = append(*a, x.(alarm)) }

// Less breaks a tie by Seq, so that the order is the same in every copy of the run.
func (a alarms) Less(i, j int) bool {
	return a[i].at < a[j].at || (a[i].at == a[j].at && a[i].node.Seq < a[j].node.Seq)
}

func (a *alarms) Pop() any {
	last := (*a)[len(*a)-1]
	*a = (*a)[:len(*a)-1]
	return last
}
