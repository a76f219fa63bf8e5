package engine

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/tejun-scheduler/tejun/server/reason"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// A scope is what placeholders stand for at one request. It notes what they drew on.
type scope struct {
	run  *Run
	node *Node

	agentRoot, scriptsDir string // known only for an attempt

	secret   bool
	revealed []string // the items of secret lists that were read
	err      error
}

func (r *Run) scope(n *Node) *scope { return &scope{run: r, node: n} }

func (s *scope) failure(err error) error { return cmp.Or(s.err, err) }

func (s *scope) lookup() spec.Scope {
	return func(name string) (spec.Value, bool) {
		if _, builtIn := spec.BuiltIns[name]; builtIn {
			return s.builtIn(name), true
		}
		value, declared := s.node.value(name)
		s.noteUnknown(value.Unknown)
		s.secret = s.secret || value.Secret
		if value.Secret && value.IsList {
			value.Reveal = s.reveal
			return value.Value, declared
		}
		plain, err := s.run.opened(value)
		s.err = cmp.Or(s.err, err)
		return plain, declared
	}
}

func (s *scope) reveal(sealed string) string {
	plain, err := s.run.world.Open(sealed)
	s.revealed, s.err = append(s.revealed, plain), cmp.Or(s.err, err)
	return plain
}

// noteUnknown fails the expansion if what it has read is not known yet. That outweighs any other failure.
func (s *scope) noteUnknown(unknown bool) {
	if unknown {
		s.err = ErrUnknown
	}
}

// value finds a parameter: in the nearest job, or in the nearest job set around a step that declares it.
func (n *Node) value(name string) (value Value, declared bool) {
	value, declared, _ = n.findValue(name)
	return value, declared
}

// findValue is value, but tells one that is empty from none at all.
func (n *Node) findValue(name string) (value Value, declared, has bool) {
	for at := n; at != nil; at = at.parent {
		if found, has := at.detail().Values[name]; has {
			return found, true, true
		}
		if p := at.declared(name); p != nil && !declared {
			value.IsList, declared = p.IsList(), true
		}
		if at.unit.options != nil && (declared || at.unit.job != nil) {
			break
		}
	}
	return value, declared, false
}

// holder is the nearest request that has targets of its own: a job, one of its targets, or a job set.
func (n *Node) holder() *Node {
	for n.Job == "" && n.JobSet == "" {
		n = n.parent
	}
	return n
}

func (n *Node) targets() []string { return n.holder().detail().Targets }

func (s *scope) builtIn(name string) spec.Value {
	r, n, h := s.run, s.node, s.run.Header
	switch name {
	case "job_target_names":
		return spec.List(n.targets())
	case "job_target_types":
		return spec.List(r.targetTypes(n))
	case "job_input_list":
		s.noteUnknown(n.IsForeseen() || isUnknownList(r.input(n)))
		return spec.List(r.input(n))
	case "job_iterate_index", "job_iterate_param", "job_iterate_value":
		return spec.Text(s.iteration(name))
	case "job_name":
		return spec.Text(cmp.Or(h.Name, n.holder().Job, n.holder().JobSet))
	case "job_type":
		return spec.Text(cmp.Or(n.holder().Job, n.holder().JobSet))
	case "job_owner":
		return spec.Text(h.User)
	case "job_id", "job_execution_id", "job_step_id":
		s.noteUnknown(n.IsForeseen())
		return spec.Text(strconv.FormatInt(r.idNamed(name, n), 10))
	case "job_trigger":
		return spec.Text(h.Trigger)
	case "job_scheduled_time":
		return spec.Text(cmp.Or(h.ScheduledTime, r.due(r.Root())).Time().Format(time.RFC3339))
	case "job_business_date":
		return spec.Text(h.BusinessDate)
	case "job_business_day":
		return spec.Text(strings.ReplaceAll(h.BusinessDate, "-", ""))
	}
	if s.agentRoot == "" {
		s.err = cmp.Or[error](s.err, reason.KnownOnlyOnAgent.With(name))
	}
	if name == "agent_root" {
		return spec.Text(s.agentRoot)
	}
	return spec.Text(s.scriptsDir)
}

func (r *Run) idNamed(name string, n *Node) int64 {
	switch name {
	case "job_step_id":
		return n.ID
	case "job_id":
		return r.firstOfChain()
	}
	return r.ID()
}

// iteration returns a placeholder of the nearest iteration; a target of an each job is one.
func (s *scope) iteration(name string) string {
	at := s.node
	for at != nil && at.Role != RoleIteration && at.Role != RoleTarget {
		at = at.parent
	}
	s.noteUnknown(at != nil && at.Role == RoleIteration && at.IsForeseen())
	switch {
	case at == nil:
		return ""
	case name == "job_iterate_index":
		return strconv.Itoa(at.Slot + 1)
	case at.Role == RoleTarget && name == "job_iterate_param":
		return "job_target_names"
	case at.Role == RoleTarget:
		return at.detail().Targets[0]
	case name == "job_iterate_param":
		return at.unit.body.stepset.IterateOver
	}
	return at.Item
}

var errSecretInTheOpen = reason.SecretInTheOpen.With()

// expandPlainList expands templates whose results are stored and shown as they are.
func (r *Run) expandPlainList(n *Node, templates []string) ([]string, error) {
	if len(templates) == 0 {
		return nil, nil
	}
	s := r.scope(n)
	items, err := s.lookup().ExpandList(templates)
	if s.secret {
		return nil, errSecretInTheOpen
	}
	return items, s.failure(err)
}

func (r *Run) expandPlain(n *Node, template string) (string, error) {
	items, err := r.expandPlainList(n, []string{template})
	return spec.List(items).String(), err
}

func (r *Run) plainValue(n *Node, name string) (spec.Value, error) {
	s := r.scope(n)
	value, declared := s.lookup()(name)
	if !declared {
		return value, reason.NotAParameter.With(name)
	} else if s.secret {
		return value, errSecretInTheOpen
	}
	return value, s.err
}

// expandMasked expands a template for people to read.
func (r *Run) expandMasked(n *Node, template string) string {
	text, err := r.expandPlain(n, template)
	if err != nil {
		return template
	}
	return text
}
