package agent

import (
	"cmp"
	"context"
	"time"

	"github.com/tejun-scheduler/tejun/internal/agent/task"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// A claim is an attempt that this process has been given.
type claim struct {
	wire.Assignment
	ctx       context.Context
	stop      context.CancelCauseFunc
	pool      *pool     // nil if it takes no slot
	unforked  bool      // it has its slot, and is about to start a process
	confirmed time.Time // when the call was sent whose reply last showed the claim to stand

	resumption *resumption // nil unless an earlier process started it
}

// A report is a result on its way.
type report struct {
	wire.Result
	size         int
	journalled   bool
	acknowledged chan struct{} // if not nil, it is closed in place of forgetting the attempt
}

// smallReport is about the size of a result that has no text.
const smallReport = 100

// obey carries out the reply to a call that was sent at sent.
func (a *agent) obey(call *wire.Exchange, orders *wire.Orders, sent time.Time) {
	a.mu.Lock()
	defer a.mu.Unlock()
	stopped := a.stop(orders.Stop)
	if call.Check {
		a.heartbeat, a.logCap = cmp.Or(orders.Heartbeat, a.heartbeat), cmp.Or(orders.LogCap, a.logCap)
		if told := (watchOrders{orders.Watches, orders.WatchesDigest}); told != a.watchOrders {
			a.watchOrders = told
			a.watchesChanged.Send()
		}
		for _, id := range call.Held {
			if c := a.claims[id]; c != nil && !stopped[id] {
				c.confirmed = sent
			}
		}
		close(a.checked)
		a.checked = make(chan struct{})
	}

	var admitted []*claim
	for i := range orders.Start {
		given := &orders.Start[i]
		switch {
		case stopped[given.AttemptID]:
		case a.claims[given.AttemptID] != nil:
			a.claims[given.AttemptID].reassign(given)
		case given.Refusal != "":
			a.answer(given.AttemptID, spec.Aborted, given.Refusal)
		case given.Task.Noop != nil:
			a.answer(given.AttemptID, spec.Succeeded, "")
		case a.journal.suspect:
			a.answerUnknown(given.AttemptID)
		default:
			if c := a.hold(given, sent); c.pool == nil || c.pool.admit(c) {
				admitted = append(admitted, c)
			}
		}
	}
	if a.journal.suspect {
		a.journal.suspect, a.wantWork = false, true
	}
	// No nudge comes for work that this reply had no room for.
	a.wantWork = a.wantWork || len(admitted) >= noSlotOffer
	a.launch(admitted)
	if len(admitted) > 0 {
		a.windUp()
	}
}

func (a *agent) stop(ids []wire.AttemptID) map[wire.AttemptID]bool {
	if len(ids) == 0 {
		return nil
	}
	stopped, ended := map[wire.AttemptID]bool{}, map[wire.AttemptID]bool{}
	for i := range a.outbox {
		ended[a.outbox[i].AttemptID] = true
	}
	for _, id := range ids {
		stopped[id] = true
		if c := a.claims[id]; c != nil && (c.pool == nil || !c.pool.withdraw(c)) {
			c.stop(task.Stopped)
		} else if !ended[id] && c == nil && a.journal.suspect {
			a.answerUnknown(id)
		} else if !ended[id] {
			a.drop(c)
			a.answer(id, spec.Cancelled, "")
		}
	}
	return stopped
}

// answer reports an attempt that did nothing on this host, and so needs no record.
func (a *agent) answer(id wire.AttemptID, state spec.State, reason string) {
	a.answered = true
	result := wire.Result{AttemptID: id, State: state, Reason: reason}
	a.outbox = append(a.outbox, report{Result: result, size: smallReport + len(reason)})
}

// answerUnknown reports an attempt of which a damaged journal may have lost the record.
func (a *agent) answerUnknown(id wire.AttemptID) {
	a.answer(id, spec.Aborted, "the agent's journal was damaged, so it cannot tell whether this attempt has run")
	a.outbox[len(a.outbox)-1].InDoubt = true
}

func (a *agent) hold(given *wire.Assignment, confirmed time.Time) *claim {
	c := &claim{Assignment: *given, confirmed: confirmed}
	c.ctx, c.stop = context.WithCancelCause(a.life)
	if given.Pool != wire.NoSlot {
		c.pool = a.pool(given.Pool)
	}
	if c.receives() {
		a.receiving++
	}
	a.claims[c.AttemptID] = c
	return c
}

func (a *agent) drop(c *claim) {
	if c == nil {
		return
	}
	c.stop(nil)
	a.forked(c)
	if c.receives() {
		a.receiving--
		a.windUp()
	}
	delete(a.claims, c.AttemptID)
}

func (c *claim) receives() bool {
	return c.Task.TransferFile != nil && (c.Setting == nil || c.Receiver == nil)
}

// windingUp reports whether the process takes nothing more. While it receives a transfer, it may
// be the only one that can send it.
func (s *state) windingUp() bool { return s.draining && s.receiving == 0 }

func (a *agent) windUp() {
	if a.windingUp() {
		a.releaseWaits()
	}
}

// errReleased ends a wait for a file, which another process can take up.
var errReleased = &task.Verdict{State: spec.Aborted, Reason: "the agent has stopped"}

func (a *agent) releaseWaits() {
	for _, c := range a.claims {
		if c.Task.Wait != nil {
			c.stop(errReleased)
		}
	}
}
