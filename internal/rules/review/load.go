package review

import (
	"cmp"
	"fmt"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/tejun-scheduler/tejun/server/spec"
)

// An edit is what the plan does to one resource.
type edit struct {
	*tfjson.ResourceChange
	before, after *version // nil where there is none
}

// subject is the definition as it will be, or as it was if it is deleted.
func (e *edit) subject() *version { return cmp.Or(e.after, e.before) }

// writes reports whether the server's definitions change, and not just Terraform's state.
func (e *edit) writes() bool { return !e.Change.Actions.NoOp() && !e.Change.Actions.Forget() }

func (r *reviewer) loadPlan() {
	planned := map[string]bool{}
	var deposed []*edit
	for _, change := range r.plan.Changes {
		if change == nil || change.Change == nil || change.Mode == tfjson.DataResourceMode {
			continue
		}
		kind, ours := kindsByType[change.Type]
		switch {
		case ours && change.DeposedKey != "":
			planned[change.Address] = true
			object := *change
			object.Address += " (deposed object " + change.DeposedKey + ")"
			deposed = append(deposed, newEdit(kind, &object))
		case ours:
			planned[change.Address], planned[change.PreviousAddress] = true, true
			r.loadEdit(newEdit(kind, change))
		case strings.HasSuffix(change.ProviderName, "/tejun"):
			r.noteUnknownType(change.Address)
		}
	}
	for _, e := range deposed {
		r.loadDeposed(e)
	}
	// OpenTofu does not say whether a plan is complete.
	leftOut := r.loadState(r.plan.PriorState.Values.RootModule, planned)
	if leftOut || r.plan.Complete != nil && !*r.plan.Complete {
		r.remark(&r.Unchecked, nil, "", "the plan is partial, as with -target: what it leaves out is taken as it is in the state")
	}
	for _, e := range r.edits {
		r.checkHandover(e)
		if old := e.before; old != nil && old.Name != "" && r.after[old.Ref] == nil && old.Kind.Retires() {
			retired := *old
			retired.retired = true
			r.after[old.Ref] = &retired
		}
	}
}

func (r *reviewer) noteUnknownType(address string) {
	r.remark(&r.Unchecked, nil, "", address+" is of a type that this version of tejun does not know")
}

func newEdit(kind spec.Kind, resource *tfjson.ResourceChange) *edit {
	e, change, sensitive := &edit{ResourceChange: resource}, resource.Change, map[string]bool{}
	sensitiveTexts(change.Before, change.BeforeSensitive, sensitive)
	sensitiveTexts(change.After, change.AfterSensitive, sensitive)
	if change.Before != nil {
		e.before = newVersion(kind, e.Address, change.Before, marks{nil, change.BeforeSensitive, change.AfterSensitive}, sensitive)
	}
	if !e.writes() && e.before != nil {
		e.after, e.before.forgotten = e.before, change.Actions.Forget()
	} else if change.After != nil {
		after := marks{change.AfterUnknown, change.AfterSensitive, change.BeforeSensitive}
		e.after = newVersion(kind, e.Address, change.After, after, sensitive)
	}
	return e
}

func (r *reviewer) loadEdit(e *edit) {
	if e.subject() == nil {
		return
	}
	if e.writes() || e.Change.Actions.Forget() || e.PreviousAddress != "" || e.Change.Importing != nil {
		r.edits = append(r.edits, e)
	}
	if e.before != nil && e.before.Name != "" {
		r.before[e.before.Ref] = e.before
		if e.writes() && r.edited[e.before.Ref] == nil {
			r.edited[e.before.Ref] = e
		}
	}
	if e.after == nil {
		return
	}
	for _, fault := range e.after.faults {
		r.remark(&r.Errors, e.after, fault.Location, fault.Message)
	}
	if e.writes() {
		for _, at := range sortedKeys(e.after.veils) {
			why := "is not known until apply"
			if e.after.veils[at].sensitive {
				why = "is sensitive"
			}
			r.remark(&r.Unchecked, e.after, at, why)
		}
	}
	if e.after.Name == "" {
		return
	}
	if other := r.after[e.after.Ref]; other != nil && !e.after.forgotten && !other.forgotten {
		r.clash(e.after, other.address+" has the same name")
	}
	r.after[e.after.Ref] = e.after
	if e.writes() {
		r.edited[e.after.Ref] = e
	}
}

// loadDeposed adds the old half of a create_before_destroy that did not finish. It is deleted by its name,
// which a resource may have taken since.
func (r *reviewer) loadDeposed(e *edit) {
	if e.before == nil || !e.writes() {
		return
	}
	if kept := r.after[e.before.Ref]; kept != nil && r.before[e.before.Ref] != nil {
		r.edits = append(r.edits, e)
		r.clash(kept, e.Address+" has the same name, so deleting that deletes this")
		return
	}
	r.loadEdit(e)
}

// clash reports two resources with one name, which is sound only if they are on different servers.
func (r *reviewer) clash(v *version, message string) {
	if r.plan.servers() > 1 {
		r.remark(&r.Unchecked, v, "name", message+"; the plan may span servers, and is reviewed as if it were for one")
	} else {
		r.remark(&r.Errors, v, "name", message)
	}
}

// checkHandover finds a create that will meet the definition that it is meant to replace.
func (r *reviewer) checkHandover(e *edit) {
	if e.after == nil || !e.writes() {
		return
	}
	switch old := r.before[e.after.Ref]; {
	case old == nil:
	case old != e.before && (r.plan.bundled[old.address] || r.plan.bundled[e.Address]):
		r.clash(e.after, fmt.Sprintf("it moves from %s and changes too; move it as it is, and change it afterwards", old.address))
	case old != e.before && old.forgotten:
		r.clash(e.after, old.address+" leaves it on the server, so the create will fail; import it")
	case old != e.before:
		r.clash(e.after, old.address+" has this name now, and the create fails unless that is deleted first; use a moved block")
	case e.Change.Actions.CreateBeforeDestroy():
		r.clash(e.after, "create_before_destroy cannot replace a definition under the same name")
	}
}

// loadState adds what data sources have read, and the resources that a partial plan leaves out, if any.
func (r *reviewer) loadState(m module, planned map[string]bool) (leftOut bool) {
	for _, resource := range m.Resources {
		kind, ours := kindsByType[resource.Type]
		if !ours || planned[resource.Address] {
			continue
		}
		v := newVersion(kind, resource.Address, decoded(resource.Values), marks{sensitive: decoded(resource.Sensitive)}, nil)
		if resource.Mode == tfjson.DataResourceMode {
			v.address = ""
		} else {
			leftOut = true
		}
		r.loadUnchanged(v)
	}
	for _, child := range m.Children {
		leftOut = r.loadState(child, planned) || leftOut
	}
	return leftOut
}

// loadUnchanged adds a definition that the plan does not touch, unless it is there already.
func (r *reviewer) loadUnchanged(v *version) {
	old, e := r.before[v.Ref], r.edited[v.Ref]
	switch {
	case v.Name == "" || (old != nil && (old.managed() || !v.managed())):
	case e != nil && old == nil && e.after != nil:
		r.checkNameInUse(e, v)
	case e == nil:
		r.before[v.Ref], r.after[v.Ref] = v, v
	}
}

// checkNameInUse judges the create of a definition that exists. A bundle may take over any that it declares as it is,
// and a resource may take one so from a bundle.
func (r *reviewer) checkNameInUse(e *edit, existing *version) {
	mayTakeOver := r.plan.bundled[e.Address] || r.WithServer && r.server.InBundle[existing.Ref]
	switch {
	case !mayTakeOver:
		r.remark(&r.Errors, e.after, "name", "it exists already, so the create will fail; import it, or choose another name")
	case len(e.after.veils) == 0 && !spec.Alike(existing.def, e.after.def):
		r.remark(&r.Errors, e.after, "name",
			"it exists already and differs, so the apply will fail; declare it as it is, or rename it")
	}
}
