package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tejun-scheduler/tejun/server/reason"
	"github.com/tejun-scheduler/tejun/server/spec"
)

var noTarget spec.Target

// target returns a target as it was when the run was submitted.
func (r *Run) target(name string) *spec.Target {
	if target, found := r.plan.defs.Lookup(spec.Targets, name).(*spec.Target); found {
		return target
	}
	return &noTarget
}

// bindTargets gives a request the first of: the targets bound to it, those passed down, its default.
func (r *Run) bindTargets(n *Node, targets []string) error {
	job := n.unit.job
	// A binding that comes to an empty list must not send the work to other targets.
	if bindings := n.unit.bindings; len(targets) == 0 && (bindings == nil || len(bindings.Targets) == 0) {
		var err error
		if targets, err = r.defaultTargets(n); err != nil {
			return err
		}
	} else if len(targets) == 0 && job == nil {
		return reason.TargetsComeToNone.With(strings.Join(bindings.Targets, " "))
	}
	if len(targets) > 0 {
		n.editDetail().Targets = targets
	}
	if job == nil {
		return nil
	}
	if job.Each() && len(targets) == 0 {
		return reason.EachWithoutTargets.With(job.Name)
	}
	seen := make(map[string]bool, len(targets))
	for _, name := range targets {
		if kind := r.target(name).Type; len(job.TargetTypes) > 0 && !slices.Contains(job.TargetTypes, kind) {
			return reason.WrongTargetType.With(name, kind, job.Name, strings.Join(job.TargetTypes, " or "))
		}
		if seen[name] && job.Each() {
			return reason.TargetTwice.With(name)
		}
		seen[name] = true
	}
	return nil
}

func (r *Run) defaultTargets(n *Node) (targets []string, err error) {
	if n.unit.passTargets {
		targets = n.parent.targets()
	}
	if len(targets) == 0 && n.unit.job != nil {
		targets, err = r.resolveTargets(n, n.unit.job.Targets)
	}
	if len(targets) == 0 && n.Role == RoleSubrequest {
		targets = n.parent.targets()
	}
	return targets, err
}

// targetTypes lists the types of a request's targets. It keeps the last list, which each
// iteration over those targets asks for again.
func (r *Run) targetTypes(n *Node) []string {
	targets, last := n.targets(), &r.lastTypes
	if holder := n.holder(); last.of != holder || len(last.types) != len(targets) {
		last.of, last.types = holder, make([]string, len(targets))
		for i, name := range targets {
			last.types[i] = r.target(name).Type
		}
	}
	return last.types
}

// resolveTargets expands a list of targets as a request sees it, and checks those that are new.
func (r *Run) resolveTargets(n *Node, templates []string) ([]string, error) {
	names, err := r.expandPlainList(n, templates)
	if err != nil {
		return nil, err
	}
	return names, r.checkTargets(n, names, templates)
}

// checkTargets makes sure that targets exist and that the submitter may use them.
func (r *Run) checkTargets(n *Node, names, literals []string) error {
	var barred map[string]bool
	for _, name := range names {
		if !r.world.Allows(r.Header, "use", name) {
			if barred == nil {
				barred = map[string]bool{}
			}
			barred[name] = true
		}
	}
	n.clearTargets(barred, literals)
	for _, name := range names {
		if barred[name] {
			return r.deny("use", fmt.Sprintf("targets/%.128s", name))
		} else if r.target(name) == &noTarget {
			return reason.NoTarget.With(name)
		}
	}
	return nil
}

// clearTargets takes out of barred what has been seen to already: the literals of a definition, and
// the targets and the defaults of the request and of those around it.
func (n *Node) clearTargets(barred map[string]bool, literals []string) {
	allow := func(names ...string) {
		for i := 0; i < len(names) && len(barred) > 0; i++ {
			delete(barred, names[i])
		}
	}
	allow(literals...)
	for at := n; at != nil && len(barred) > 0; at = at.parent {
		allow(at.detail().Targets...)
		if at.unit.options == nil {
			continue
		}
		for _, p := range at.unit.options.Parameters {
			if p.Type == "target" && p.Default != nil {
				allow(*p.Default)
			}
		}
	}
}

// route returns the one agent that can run a task, or "" if any of its application's can; and the target that the task names.
func (r *Run) route(n *Node) (agent, named string, err error) {
	template := n.unit.taskOptions.Target
	if end := n.transferEnd(); end != nil && end.Target != "" {
		template = end.Target
	}
	names := n.targets()
	if template != "" {
		if names, err = r.resolveTargets(n, []string{template}); err != nil {
			return "", "", err
		}
	} else if n.holder().Role != RoleTarget {
		return "", "", nil
	}
	if len(names) != 1 {
		return "", "", reason.NotOneTarget.With(template, len(names))
	}
	agent = r.target(names[0]).Agent
	if template == "" {
		return agent, "", nil
	}
	if agent == "" {
		return "", "", reason.TargetWithoutAgent.With(names[0])
	}
	return agent, names[0], nil
}

func (n *Node) transferEnd() *spec.TransferEnd {
	switch transfer := n.unit.task.TransferFile; {
	case transfer == nil:
		return nil
	case n.Role == RoleSender:
		return &transfer.From
	default:
		return &transfer.To
	}
}
