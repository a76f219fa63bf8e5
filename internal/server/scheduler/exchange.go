package scheduler

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/tejun-scheduler/tejun/internal/rules/engine"
	"github.com/tejun-scheduler/tejun/internal/server/store"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

const (
	maxClaims = 1000 // for one pool in one exchange
	// ordersBytes is about the most that one reply holds. The assignment that passes it is the last.
	ordersBytes = 4 << 20
)

// An exchange is one call of an agent process, on its way through a batch.
type exchange struct {
	*wire.Exchange
	agent, process string
	resend         []wire.AttemptID // claimed for it, though it does not know
	start          []wire.Assignment
	free           map[string]int
	size           int // of start
}

// Exchange records a process's results, advances their runs and claims the tasks that it has room
// for, those that the results made ready among them, all in one commit.
func (s *Scheduler) Exchange(ctx context.Context, agent string, call *wire.Exchange) (wire.Orders, error) {
	e := &exchange{Exchange: call, agent: agent, process: engine.ProcessKey(agent, call.Process)}
	if err := s.checkWitness(ctx, agent, call.Witness); err != nil {
		return wire.Orders{}, err
	}
	if err := s.admit(ctx, e); err != nil {
		return wire.Orders{}, err
	}
	if err := s.see(ctx, e); err != nil {
		return wire.Orders{}, err
	}
	if !s.committer.queues.polled.Load() { // the server has only just started
		if err := s.pollQueues(ctx); err != nil {
			return wire.Orders{}, err
		}
	}
	var orders wire.Orders
	if call.Check {
		var err error
		if orders.Stop, err = s.compareClaims(ctx, e); err != nil {
			return orders, err
		}
		orders.Heartbeat, orders.LogCap = s.config.heartbeat(), s.config.LogCap
	}
	cmd := &command{weight: len(call.Results), apply: e.report, assign: e.assign, committed: e.committed}
	for i := range call.Results {
		cmd.runs = append(cmd.runs, call.Results[i].Run)
		cmd.weight += len(call.Results[i].Output) / 100
	}
	for _, id := range e.resend {
		cmd.runs = append(cmd.runs, id.Run)
	}
	cmd.runs = slices.Compact(cmd.runs)
	if err := s.do(ctx, cmd); err != nil {
		return wire.Orders{}, err
	}
	orders.Start = e.start
	if call.Check || slices.ContainsFunc(e.start, hasEffects) {
		orders.Witness = s.witnessText(s.store.Witness())
	}
	return orders, s.noteCondition(ctx, e)
}

// hasEffects reports whether it would matter if an attempt were run again.
func hasEffects(a wire.Assignment) bool { return a.Task.Noop == nil }

// compareClaims finds the claims that a process has not heard of, and returns those that it must stop.
func (s *Scheduler) compareClaims(ctx context.Context, e *exchange) (stop []wire.AttemptID, err error) {
	recorded, err := s.store.HeldAttempts(ctx, e.process)
	if err != nil {
		return nil, err
	}
	held, reported := map[wire.AttemptID]bool{}, map[wire.AttemptID]bool{}
	for _, id := range e.Held {
		held[id] = true
	}
	for i := range e.Results {
		reported[e.Results[i].AttemptID] = true
		delete(held, e.Results[i].AttemptID)
	}
	for _, claim := range recorded {
		switch id := claim.AttemptID; {
		case reported[id]:
		case claim.State == spec.Cancelling || claim.State.Ended(): // its report of one in doubt ends the doubt
			stop = append(stop, id)
		case !held[id]:
			e.resend = append(e.resend, id)
		}
		delete(held, claim.AttemptID)
	}
	return slices.AppendSeq(stop, maps.Keys(held)), nil
}

func (e *exchange) report(b *batch) error {
	for i := range e.Results {
		result := &e.Results[i]
		if run := b.run(result.Run); run == nil {
			b.keepResult(e.process, result)
		} else if run.Report(e.process, result) {
			b.keepLog(e.process, result)
		}
	}
	return nil
}

func (b *batch) keepLog(process string, result *wire.Result) {
	if len(result.Log) > 0 {
		b.commit.Logs = append(b.commit.Logs, result)
	}
	if result.LogEnd > 0 {
		b.commit.LateLogs = append(b.commit.LateLogs, store.LateLog{AttemptID: result.AttemptID, Process: process, End: result.LogEnd})
	}
}

// assign gives the process the tasks whose reply it lost, and then as many others as it has room for.
func (e *exchange) assign(b *batch) {
	e.start, e.free, e.size = nil, maps.Clone(e.Free), 0
	for _, id := range e.resend {
		if run := b.run(id.Run); run != nil && e.size < ordersBytes && !run.AbortIfRestored(id, e.process) {
			e.give(run, id, true)
		}
	}
	b.findReady()
	if len(b.ready)+len(b.queues.fronts) == 0 {
		return
	}
	applications := b.unfrozenFor(e.agent, b.agents.applicationsOf(b.catalog.Current(), e.agent))
	for pool, free := range e.free {
		if free <= 0 || e.size >= ordersBytes {
			continue
		}
		queues := []string{engine.AgentQueue(e.agent, pool)}
		for _, application := range applications {
			queues = append(queues, engine.ApplicationQueue(application, pool))
		}
		e.claimFrom(b, b.withFeatureQueues(queues, e.Features), min(free, maxClaims))
	}
}

// claimFrom gives the process up to room tasks of the queues of one pool.
func (e *exchange) claimFrom(b *batch, queues []string, room int) {
	var last *engine.Run
	largeRoom := b.largeRunClaims()
	hasRoom := func() bool { return room > 0 && largeRoom > 0 && e.size < ordersBytes }
	claimed := func(run *engine.Run, n *engine.Node) bool {
		e.give(run, wire.AttemptID{Run: run.ID(), Request: n.ID, Attempt: n.Attempt}, false)
		last = run
		room--
		if run.Len() >= slowRequests {
			largeRoom--
		}
		return hasRoom()
	}
	b.dequeue(queues, room, e.process, claimed)
	if hasRoom() && last != nil && last.HasBacklog() {
		b.makeReady(last.ID(), min(room, largeRoom))
		b.dequeue(queues, room, e.process, claimed)
	}
}

// give adds an attempt that the process has claimed to the reply.
func (e *exchange) give(run *engine.Run, id wire.AttemptID, resent bool) {
	a := run.Assignment(id, e.process, e.Root)
	if a == nil {
		return
	}
	if a.Task.PutFile != nil {
		a.Database = nil // the server runs that query
	}
	if list := run.LongInput(run.Node(id.Request)); list != nil && e.SharesLists && a.Setting != nil && a.InputList != nil {
		a.InputList, a.InputDigest = nil, list.Digest()
	}
	e.fitToAgent(a, resent)
	e.size += sizeOf(a)
	e.start = append(e.start, *a)
	if e.free[a.Pool] > 0 {
		e.free[a.Pool]--
	}
}

// sizeOf is about that of an assignment in a reply.
func sizeOf(a *wire.Assignment) int {
	if a.Setting == nil {
		return 0 // a noop, of which maxClaims are small
	}
	rest, setting := *a, *a.Setting
	rest.Setting, setting.InputList = &setting, nil
	encoded, _ := json.Marshal(&rest) // it is plain data
	return len(encoded) + spec.ListBytes(a.InputList)
}

// committed notes the slots that are still free, and offers them what this exchange had to leave.
func (e *exchange) committed(b *batch) {
	b.agents.noteFree(e.process, e.free)
	if e.size >= ordersBytes {
		b.agents.askToCheck(e.process) // it comes back at once for the rest
	}
	for queue := range b.requested {
		if b.queues.fronts[queue] != nil {
			b.offer(queue, 1)
		}
	}
}

// Assignment returns that of an attempt which a process holds, or a 409.
func (s *Scheduler) Assignment(ctx context.Context, process string, id wire.AttemptID) (*wire.Assignment, error) {
	return s.assignmentWith(ctx, process, id, nil)
}

func (s *Scheduler) assignmentWith(
	ctx context.Context, process string, id wire.AttemptID, secrets engine.VaultSecrets,
) (*wire.Assignment, error) {
	var assignment *wire.Assignment
	root := s.agents.rootOf(process)
	err := s.do(ctx, &command{runs: []int64{id.Run}, apply: func(b *batch) error {
		if run := b.run(id.Run); run != nil {
			if assignment = run.AssignmentWith(id, process, root, secrets); assignment != nil {
				return nil
			}
		}
		return wire.Conflictf("this process does not hold attempt %d of request %d", id.Attempt, id.Request)
	}})
	if err != nil {
		return nil, err
	}
	return assignment, nil
}
