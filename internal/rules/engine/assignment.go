package engine

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// Assignment is what an agent process needs to run an attempt that it holds, or nil if it does not.
// agentRoot is the directory that the process named as its own.
func (r *Run) Assignment(id wire.AttemptID, process, agentRoot string) *wire.Assignment {
	return r.AssignmentWith(id, process, agentRoot, nil)
}

// AssignmentWith is Assignment, once the secrets that a deferred one has named have been read.
func (r *Run) AssignmentWith(id wire.AttemptID, process, agentRoot string, secrets VaultSecrets) *wire.Assignment {
	n := r.claimed(id, process)
	if n == nil {
		return nil
	}
	a := &wire.Assignment{AttemptID: id, Pool: n.pool(), Task: *n.unit.task}
	if a.Task.Noop != nil {
		return a
	}
	if err := r.fillWithVault(a, n, agentRoot, secrets); err != nil {
		return &wire.Assignment{AttemptID: id, Pool: a.Pool, Refusal: err.Error()}
	}
	return a
}

// scriptsDir uses the separator of the agent's root: the commands of cmd take a / for the start of an option.
func scriptsDir(agentRoot string, n *Node) string {
	attempt := fmt.Sprintf("%d-%d", n.ID, n.Attempt)
	if !path.IsAbs(agentRoot) && strings.Contains(agentRoot, `\`) {
		return agentRoot + `\scripts\` + attempt
	}
	return path.Join(agentRoot, "scripts", attempt)
}

func (r *Run) fillAssignment(a *wire.Assignment, n *Node, agentRoot string) (err error) {
	h, job := r.Header, n.holder()
	a.Setting = &wire.Setting{Path: n.Path, BusinessDate: h.BusinessDate, Files: job.unit.job.Files}
	if !n.watchesFile() {
		a.Timeout = n.timeout().Or(0)
	}
	s := r.scope(n)
	s.agentRoot = cmp.Or(agentRoot, ".")
	s.scriptsDir = scriptsDir(agentRoot, n)
	if len(a.Files) > 0 {
		a.ScriptsDir = s.scriptsDir
	}
	osUser := n.unit.taskOptions.OSUser
	if end := n.transferEnd(); end != nil {
		// Each agent learns only of its own end.
		own := *end
		own.OSUser = cmp.Or(own.OSUser, osUser)
		a.Task.TransferFile, osUser = &spec.TransferFile{To: own}, own.OSUser
		if n.Role == RoleSender {
			a.Task.TransferFile = &spec.TransferFile{From: own}
			a.Receiver = &wire.AttemptID{Run: a.Run, Request: n.Parent, Attempt: n.Slot}
		}
	}
	a.Task, err = spec.Expanded(a.Task, s.lookup())
	if err == nil {
		a.OSUser, err = s.lookup().Expand(osUser)
	}
	if err := s.failure(err); err != nil {
		return err
	}
	a.Secrets = s.secrets(a.Task.JavaScript != nil)
	if connection := connectionOf(&a.Task); connection != "" {
		database, err := r.world.Database(n.definition(), connection)
		a.Database = &database
		return err
	}
	return r.fillContext(a, n)
}

// definition is the one in which a request's task, or its sources, are written.
func (n *Node) definition() spec.Ref {
	if n.Job != "" {
		return spec.Ref{Kind: spec.Jobs, Name: n.Job}
	}
	return spec.Ref{Kind: spec.Stepsets, Name: n.parent.unit.body.stepset.Name}
}

// fillContext adds what a program or a script can read about its run.
func (r *Run) fillContext(a *wire.Assignment, n *Node) error {
	h, job, script := r.Header, n.holder(), a.Task.JavaScript != nil
	if script || a.Task.Command != nil || a.Task.Shell != nil || a.Task.Kubernetes != nil {
		a.InputList = r.input(n)
	}
	a.SecretNames = n.secretNames()
	if len(a.SecretNames)+len(a.Secrets) > 0 {
		a.SealKey = r.world.AttemptKey(a.AttemptID)
	}
	for _, p := range job.unit.job.Parameters {
		if a.Values == nil {
			a.Values, a.SecretValues = map[string]spec.Value{}, map[string]spec.Value{}
		}
		value, _, has := n.findValue(p.Name)
		if script && !has && !p.IsList() {
			continue // getParameter gives null
		}
		if value.Secret && script {
			plain, err := r.opened(value)
			if err != nil {
				return err
			}
			a.SecretValues[p.Name] = plain
		} else if !value.Secret && !p.Secret && (script || fitsVariable(value.Value)) {
			a.Values[p.Name] = value.Value
		}
	}
	if !script {
		return nil
	}
	a.Job, a.Trigger, a.Owner, a.Locale = job.Job, h.Trigger, h.User, r.world.Locale(h.User)
	a.ScheduledTime, a.SubmittedAt = h.ScheduledTime.Time(), r.Root().Created.Time()
	for at := n; at != nil && a.JobSet == ""; at = at.parent {
		a.JobSet = at.JobSet
	}
	return nil
}

func fitsVariable(value spec.Value) bool {
	size := len(value.Text) + len(value.List)
	for _, item := range value.List {
		size += len(item)
		if size > spec.MaxVariableBytes {
			break
		}
	}
	return size <= spec.MaxVariableBytes
}
