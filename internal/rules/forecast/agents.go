package forecast

import (
	"cmp"
	"container/heap"
	"slices"

	"github.com/tejun-scheduler/tejun/internal/rules/access"
	"github.com/tejun-scheduler/tejun/internal/rules/engine"
	"github.com/tejun-scheduler/tejun/internal/rules/freeze"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// agents are the slots of a simulation, and the tasks that wait for them.
type agents struct {
	queues []*taskQueue
	byName map[string]*taskQueue
	taken  map[slots]int
	freed  map[slots]step // by whom one was last given back
}

type slots struct{ agent, pool string }

// A taskQueue is a heap of tasks, in the scheduler's order.
type taskQueue struct {
	name, pool string
	agents     []string
	waiters    []waiter
}

type waiter struct {
	step
	since engine.Instant
	cause step
}

func (w waiter) precedes(other waiter) bool {
	return cmp.Or(cmp.Compare(other.node.Priority, w.node.Priority), cmp.Compare(w.node.ID, other.node.ID)) < 0
}

func (q *taskQueue) Len() int           { return len(q.waiters) }
func (q *taskQueue) Less(i, j int) bool { return q.waiters[i].precedes(q.waiters[j]) }
func (q *taskQueue) Swap(i, j int)      { q.waiters[i], q.waiters[j] = q.waiters[j], q.waiters[i] }
func (q *taskQueue) Push(x any)         { q.waiters = append(q.waiters, x.(waiter)) }

func (q *taskQueue) Pop() any {
	q.waiters = q.waiters[:len(q.waiters)-1]
	return nil
}

func (s *simulation) enqueue(t step) {
	name, note := t.node.Queue, t.note(t.node)
	owner, pool, isTaskQueue := engine.ParseTaskQueue(name)
	if !isTaskQueue || note.queued == name {
		return
	}
	note.queued = name
	if s.agents.byName == nil {
		s.agents.byName = map[string]*taskQueue{}
	}
	q := s.agents.byName[name]
	if q == nil {
		q = &taskQueue{name: name, pool: pool, agents: s.agentsOf(owner)}
		if len(q.agents) == 0 {
			q.agents = []string{"unknown"}
		}
		s.agents.byName[name] = q
	}
	if !slices.Contains(s.agents.queues, q) {
		s.agents.queues = append(s.agents.queues, q)
	}
	heap.Push(q, waiter{t, s.world.now, s.cause})
}

// dispatch gives tasks to the agents that have room, in turn.
func (s *simulation) dispatch() {
	for {
		s.agents.queues = slices.DeleteFunc(s.agents.queues, func(q *taskQueue) bool { return q.Len() == 0 })
		var best *taskQueue
		var agent string
		for _, q := range s.agents.queues {
			if best != nil && !q.waiters[0].precedes(best.waiters[0]) {
				continue
			}
			if free := s.freeAgent(q); free != "" {
				best, agent = q, free
			}
		}
		if best == nil {
			return
		}
		next := best.waiters[0]
		heap.Pop(best)
		next.note(next.node).queued, s.cause = "", next.cause
		if next.since < s.world.now {
			s.cause = s.agents.freed[slots{agent, best.pool}]
		}
		next.Claim(next.node.ID, best.name, engine.ProcessKey(agent, "forecast"))
		s.touch(next.run)
		s.settle()
	}
}

// freeAgent returns an agent that can take a task from a queue now, or "". A frozen one takes it only if all are
// frozen, and the task then finds that out.
func (s *simulation) freeAgent(q *taskQueue) string {
	active := s.Freezes.Active(s.world.now.Time())
	isOpen := func(name string) bool {
		object := access.Object{Kind: spec.Agents, Name: name, Category: s.category(spec.Ref{Kind: spec.Agents, Name: name})}
		return !slices.ContainsFunc(active, func(f *freeze.Freeze) bool { return f.SelectsObject(object) })
	}
	sparesSome := len(active) > 0 && slices.ContainsFunc(q.agents, isOpen)
	for _, name := range q.agents {
		agent := s.Agents[name]
		hasRoom := agent.Slots == nil || q.pool == wire.NoSlot || s.agents.taken[slots{name, q.pool}] < agent.Slots[q.pool]
		if !agent.Down && hasRoom && (!sparesSome || isOpen(name)) {
			return name
		}
	}
	return ""
}

func (s *simulation) takeSlot(t step) {
	if t.node.Phase != engine.PhaseClaimed || s.Agents[t.node.Agent].Slots == nil {
		return
	}
	if s.agents.taken == nil {
		s.agents.taken, s.agents.freed = map[slots]int{}, map[slots]step{}
	}
	if pool, takes := t.node.TakesSlot(); takes {
		note := t.note(t.node)
		note.agent, note.pool = t.node.Agent, pool
		s.agents.taken[slots{note.agent, pool}]++
	}
}

func (s *simulation) freeSlot(t step) {
	if note := t.note(t.node); note.agent != "" {
		s.agents.taken[slots{note.agent, note.pool}]--
		s.agents.freed[slots{note.agent, note.pool}], note.agent = t, ""
	}
}
