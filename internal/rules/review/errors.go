package review

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tejun-scheduler/tejun/server/spec"
)

// findMissing reports the references of changed definitions to what the review cannot see.
func (r *reviewer) findMissing() {
	nameless := map[spec.Kind]bool{} // the kinds in which the plan writes a name that it does not show
	for _, e := range r.edits {
		if e.after != nil && e.after.Name == "" {
			nameless[e.after.Kind] = true
		}
	}
	told := map[spec.Ref]bool{}
	for _, e := range r.edits {
		for _, reference := range r.newReferences(e) {
			missing := fmt.Sprintf("the %s %s", reference.Kind.Noun(), reference.Name)
			switch {
			case r.after[reference.Ref] != nil || r.before[reference.Ref] != nil:
			case r.WithServer && !nameless[reference.Kind] && (reference.Runs() || reference.Watches()):
				// Whoever may name one of these may read it, so here the server's silence is proof.
				r.remark(&r.Errors, e.after, reference.Location, missing+" is not in this plan, and the server shows none")
			case told[reference.Ref]:
			case r.WithServer:
				r.remark(&r.Unchecked, e.after, reference.Location,
					missing+" is not in this plan, and the server shows none to this token")
			default:
				r.remark(&r.Unchecked, e.after, reference.Location, missing+" is not in this plan")
			}
			told[reference.Ref] = true
		}
	}
}

// findTreeErrors checks each tree that can be submitted as the server would.
func (r *reviewer) findTreeErrors() {
	members := mapped(r.after.live(spec.Jobs, spec.JobSets, spec.Stepsets, spec.Triggers), func(v *version) spec.Member {
		return spec.Member{Ref: v.Ref, Definition: v.def}
	})
	spec.CheckTrees(members, r.after,
		func(ref spec.Ref) bool { return r.concerns(r.after[ref]) },
		func(in spec.Ref, faults []spec.Fault) { r.refuse(r.after[in], faults) })
}

// concerns reports whether a definition's errors are this plan's business.
func (r *reviewer) concerns(v *version) bool { return v.managed() || len(r.reaches[v.Ref]) > 0 }

// refuse reports faults, which are in a definition unless they say that they are in another.
func (r *reviewer) refuse(in *version, faults []spec.Fault) {
	for _, fault := range faults {
		ref, at := fault.Place()
		r.remark(&r.Errors, cmp.Or(r.after[ref], in), at, fault.Message)
	}
}

// refuseNew reports the faults that a definition will have. Those that another state's has now are not the plan's doing.
func (r *reviewer) refuseNew(v *version, before, after []spec.Fault) {
	r.refuse(v, slices.DeleteFunc(after, func(fault spec.Fault) bool { return !v.managed() && slices.Contains(before, fault) }))
}
