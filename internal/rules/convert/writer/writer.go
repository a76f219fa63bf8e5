// Package writer turns what the importers have read into definitions: jobs, job sets, triggers and what those name.
package writer

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tejun-scheduler/tejun/internal/rules/convert/draft"
	"github.com/tejun-scheduler/tejun/internal/rules/convert/model"
	"github.com/tejun-scheduler/tejun/server/spec"
)

type writer struct {
	*model.Estate
	plans map[*model.Unit]*plan
	units []*model.Unit // each before its members

	calendars map[*model.Calendar]string
	listed    map[string]string // a calendar's name by its days, so that those alike are written once
	targets   map[string]string // by host
	pools     map[string]*pool  // by resource
	role      string
}

// A plan is what has been decided about a unit.
type plan struct {
	ref  spec.Runnable // its job or job set
	step string        // its id in its parent

	after     []*model.Condition  // on its siblings
	needs     []*model.Dependency // on all else
	startedBy []*model.Dependency // for a root: the runs whose end starts it
	locks     []spec.Lock
	waits     []model.Todo // the dependencies that are not carried over

	planned bool
	limit   model.Days // the days that it must be kept to, when its parent runs
	days    model.Days // on which it runs, all told

	written bool
	flow    spec.Runnable // for a root: what its triggers submit
	join    string        // for a root: the job that its joining steps run
}

// Write adds the estate's definitions to its draft, and counts what was carried over.
func Write(e *model.Estate) {
	w := &writer{
		Estate: e, plans: map[*model.Unit]*plan{}, calendars: map[*model.Calendar]string{},
		listed: map[string]string{}, targets: map[string]string{}, pools: map[string]*pool{},
	}
	for _, root := range e.Roots {
		root.Walk(func(u *model.Unit) { w.units, w.plans[u] = append(w.units, u), &plan{} })
	}
	w.name()
	w.breakCycles()
	for _, u := range w.units {
		w.plan(u)
	}
	w.writePools()
	for _, root := range e.Roots {
		w.writeRoot(root)
	}
	w.writeNotifications()
	e.Summary = w.summary()
}

// name gives every unit its names first, since one may refer to another that is written later.
func (w *writer) name() {
	uses := map[string]int{}
	for _, u := range w.units {
		uses[strings.ToLower(u.Name)]++
	}
	ids := map[*model.Unit]draft.Names{}
	for _, u := range w.units {
		wanted, p := u.Name, w.plans[u]
		if len(u.Members) > 0 {
			ids[u] = draft.StepIDs()
		}
		if u.Parent != nil {
			p.step = ids[u.Parent].Take(draft.Name(u.Name, "step"))
		}
		switch repeated := uses[strings.ToLower(u.Name)] > 1; {
		case repeated && u.Parent != nil:
			wanted = w.plans[u.Parent].ref.Ref().Name + "-" + u.Name
		case repeated && len(u.Category) > 0:
			wanted = u.Category[len(u.Category)-1] + "-" + u.Name
		}
		if len(u.Members) > 0 {
			p.ref.JobSet = w.Reserve(spec.JobSets, wanted)
		} else {
			p.ref.Job = w.Reserve(spec.Jobs, wanted)
		}
	}
}

// writeRoot writes a flow after those that it waits for, so that the file reads in order.
func (w *writer) writeRoot(root *model.Unit) {
	p := w.plans[root]
	if p.written {
		return
	}
	p.written, p.flow = true, p.ref
	if w.gated(root) {
		p.flow = spec.Runnable{JobSet: w.Reserve(spec.JobSets, p.ref.Ref().Name+"-flow")}
	}
	root.Walk(func(u *model.Unit) {
		for _, d := range slices.Concat(w.plans[u].needs, w.plans[u].startedBy) {
			w.writeRoot(d.On.Root())
		}
	})
	w.writeUnit(root)
	if p.flow != p.ref {
		w.writeGatedRoot(root)
	}
	w.writeTriggers(root)
}

// writeUnit writes a job, or a job set after its members.
func (w *writer) writeUnit(u *model.Unit) {
	var item *draft.Item
	if len(u.Members) > 0 {
		item = w.writeSet(u)
	} else {
		item = w.writeJob(u)
	}
	for _, todo := range u.Todos {
		if !todo.Stops || standsIn(u) {
			w.Lose(item, todo.At, "%s", todo.Message)
		}
	}
}

func (w *writer) meta(u *model.Unit) spec.Meta {
	meta := spec.Meta{Name: w.plans[u].ref.Ref().Name, Description: u.Description, Category: category(u)}
	if draft.HoldsSecret(u.Description) {
		meta.Description = ""
		u.Lose(u.At, "the description seems to hold a secret in plain text, so it is left out")
	}
	if draft.NeedsDigest(u.Name) {
		w.Remark(u.At, "a name has only ASCII letters, so a code stands for the others; the original is kept beside it")
		if u.Language != "" {
			meta.DisplayNames = map[string]string{u.Language: u.Name}
		}
		meta.Description = strings.TrimSuffix(u.Name+": "+meta.Description, ": ")
	}
	return meta
}

// category is the unit's own, or that of the nearest group that has one.
func category(u *model.Unit) string {
	const longest = 512
	var parts []string
	for _, part := range u.Category {
		part = strings.Join(strings.FieldsFunc(part, func(r rune) bool { return r <= ' ' || r == '*' || r == '/' }), " ")
		part = strings.TrimSpace(part)
		if strings.Trim(part, ".") != "" {
			parts = append(parts, part)
		}
	}
	for len(strings.Join(parts, "/")) > longest {
		parts = parts[:len(parts)-1]
	}
	if len(parts) == 0 && u.Parent != nil {
		return category(u.Parent)
	}
	return strings.Join(parts, "/")
}

// zone is that of a unit's times, or empty for the scheduler's own.
func zone(u *model.Unit) string {
	if u.Parent == nil {
		return u.Zone
	}
	return cmp.Or(u.Zone, zone(u.Parent))
}

func (w *writer) summary() *draft.Summary {
	var summary draft.Summary
	for _, u := range w.units {
		if !u.Group {
			summary.Jobs.Add(!standsIn(u) && len(stops(u)) == 0)
		}
		type predecessor struct {
			unit *model.Unit
			name string
		}
		carried := map[predecessor]bool{}
		for _, d := range u.Condition.Dependencies() {
			key := predecessor{unit: d.On}
			if d.On == nil {
				key.name = d.Name
			}
			if soFar, seen := carried[key]; !d.Implied {
				carried[key] = d.Problem == "" && (soFar || !seen)
			}
		}
		for _, whole := range carried {
			summary.Dependencies.Add(whole)
		}
	}
	return &summary
}
