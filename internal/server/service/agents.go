package service

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/tejun-scheduler/tejun/internal/rules/access"
	"github.com/tejun-scheduler/tejun/internal/server/scheduler"
	"github.com/tejun-scheduler/tejun/internal/server/store"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// Agents serves agents: their orders and results, logs, file contents and transfers.
type Agents struct {
	*core
	scheduler    *scheduler.Scheduler
	fileTriggers *fileTriggers
	logCap       int64
	filesDir     string
}

var verdicts = []spec.State{spec.Succeeded, spec.Warning, spec.Error, spec.Aborted, spec.Cancelled}

// Exchange takes an agent process's results, and gives it its orders.
func (s *Agents) Exchange(ctx context.Context, caller access.Caller, call *wire.Exchange) (wire.Orders, error) {
	if call.Protocol != wire.Protocol {
		older := "server"
		if call.Protocol < wire.Protocol {
			older = "agent"
		}
		return wire.Orders{}, wire.Problemf(http.StatusUpgradeRequired,
			"the agent speaks protocol %d and the server %d; upgrade the %s", call.Protocol, wire.Protocol, older)
	}
	if err := checkProcess(call.Process); err != nil {
		return wire.Orders{}, err
	}
	if err := checkSelfDescription(call); err != nil {
		return wire.Orders{}, err
	}
	for i := range call.Results {
		if !slices.Contains(verdicts, call.Results[i].State) {
			return wire.Orders{}, wire.Invalidf(fmt.Sprintf("results[%d].state", i), "is not one of %v", verdicts)
		}
	}
	// A new process must find the applications that it has just been put in.
	if call.Check && !s.scheduler.Knows(caller.Agent, call.Process) {
		if _, err := s.catalog.Fresh(ctx); err != nil {
			return wire.Orders{}, err
		}
	}
	orders, err := s.scheduler.Exchange(ctx, caller.Agent, call)
	if call.Check {
		s.fileTriggers.addOrders(s.catalog.Current(), caller.Agent, &orders)
	}
	return orders, err
}

func checkProcess(id string) error {
	if !spec.IsName(id) {
		return wire.Invalidf("process", "must be 1-128 letters, digits and _.@+-")
	}
	return nil
}

// checkSelfDescription keeps one agent from storing what would fail the record of all the others.
func checkSelfDescription(call *wire.Exchange) error {
	const mostFeatures, longestReason = 1000, 8 << 10
	switch {
	case call.Instance != "" && !spec.IsName(call.Instance):
		return wire.Invalidf("instance", "must be 1-128 letters, digits and _.@+-")
	case len(call.Features) > mostFeatures || slices.ContainsFunc(call.Features, func(name string) bool { return !spec.IsName(name) }):
		return wire.Invalidf("features", "must be at most %d names", mostFeatures)
	case len(call.Unable) > longestReason:
		return wire.Invalidf("unable", "is over the limit of %d bytes", longestReason)
	}
	return nil
}

// Nudges sends an agent process the lines that tell it when to call, until the context ends.
func (s *Agents) Nudges(ctx context.Context, caller access.Caller, process string, send func(line string) error) error {
	if err := checkProcess(process); err != nil {
		return err
	}
	return s.scheduler.Nudges(ctx, caller.Agent, process, send)
}

// Processes lists the processes of the agents that the caller may read, and those agents that have none.
func (s *Agents) Processes(
	ctx context.Context, caller access.Caller, paging wire.Paging,
) (page wire.Page[wire.AgentProcess], err error) {
	view, err := s.catalog.Fresh(ctx)
	if err != nil {
		return page, err
	}
	processes, err := s.store.Processes(ctx)
	if err != nil {
		return page, err
	}
	copies, err := s.store.Copies(ctx)
	copiesOf := map[string][]store.AgentCopy{}
	for _, c := range copies {
		copiesOf[c.Key] = append(copiesOf[c.Key], c)
	}
	byAgent := map[string][]store.BusyProcess{}
	for _, p := range processes {
		byAgent[p.Agent] = append(byAgent[p.Agent], p)
	}
	page.Items = []wire.AgentProcess{}
	for agent := range listed(view, caller, spec.Agents, wire.DefinitionFilter{Paging: paging}) {
		if len(page.Items) >= pageSize(paging) {
			page.NextCursor = page.Items[len(page.Items)-1].Agent
			break
		}
		if len(byAgent[agent.Name]) == 0 {
			page.Items = append(page.Items, wire.AgentProcess{Agent: agent.Name, State: "down"})
		}
		for _, p := range byAgent[agent.Name] {
			shown := s.showProcess(p)
			page.Items = append(page.Items, shown)
			for _, c := range copiesOf[p.Key] {
				page.Items = append(page.Items, wire.AgentProcess{
					Agent: p.Agent, Process: shown.Process, Host: c.Host, SeenAt: c.SeenAt.UTC(),
					State: "refused", Reason: scheduler.CopyReason(c, p.AgentProcess),
				})
			}
		}
	}
	return page, err
}

func (s *Agents) showProcess(p store.BusyProcess) wire.AgentProcess {
	shown := wire.AgentProcess{
		Agent: p.Agent, Process: strings.TrimPrefix(p.Key, p.Agent+"/"), Host: p.Host, State: "down",
		Pools: p.Pools, Running: p.Running, SeenAt: p.SeenAt.UTC(),
	}
	switch {
	case p.Lost:
		shown.State = "lost"
	case !s.scheduler.IsUp(p.AgentProcess):
	case p.Draining:
		shown.State = "draining"
	case p.Unable != "":
		shown.State, shown.Reason = "unable", p.Unable
	default:
		shown.State = "up"
	}
	return shown
}
