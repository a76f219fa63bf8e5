package review

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// Server is what a server holds, as far as the reviewer may read it.
type Server struct {
	Definitions map[spec.Kind][]json.RawMessage
	Delegations []wire.Delegation
	Runs        []wire.Request // the unfinished roots
	Durations   []wire.Durations
	Zone        *time.Location
	Partial     bool              // the reviewer may not read all jobs, job sets, stepsets and triggers
	InBundle    map[spec.Ref]bool // which of NamesInUse a bundle holds
}

// NamesInUse lists the server's definitions that a plan creates as resources of their own.
func (s *Server) NamesInUse(plan *Plan) (refs []spec.Ref) {
	created := map[spec.Ref]bool{}
	for _, change := range plan.Changes {
		name, _ := member(change.Change.After, "name").(string)
		if name != member(change.Change.Before, "name") && !plan.bundled[change.Address] {
			created[spec.Ref{Kind: kindsByType[change.Type], Name: name}] = true
		}
	}
	for _, kind := range spec.Kinds {
		for _, raw := range s.Definitions[kind] {
			var meta spec.Meta
			_ = json.Unmarshal(raw, &meta) // the server has checked it
			if ref := (spec.Ref{Kind: kind, Name: meta.Name}); created[ref] {
				refs = append(refs, ref)
			}
		}
	}
	return refs
}

// A Run is an unfinished one of something that the plan changes. It keeps its definitions.
type Run struct {
	ID           int64      `json:"id"`
	Definition   string     `json:"definition"`
	State        spec.State `json:"state"`
	BusinessDate string     `json:"business_date"`
}

func (r *reviewer) loadServer() {
	for _, kind := range spec.Kinds {
		for _, raw := range r.server.Definitions[kind] {
			v := &version{}
			v.parse(kind, raw)
			r.loadUnchanged(v)
		}
	}
}

// findForeign lists what other states own, and is bound up with the plan's changes.
func (r *reviewer) findForeign() {
	usedBy := map[spec.Ref]*version{}
	for _, e := range r.edits {
		for _, reference := range r.newReferences(e) {
			if usedBy[reference.Ref] == nil {
				usedBy[reference.Ref] = e.after
			}
		}
	}
	for _, v := range r.after.live(spec.Kinds...) {
		switch reached := r.reaches[v.Ref]; {
		case v.managed():
		case len(reached) > 0:
			r.remark(&r.Foreign, v, "", fmt.Sprintf("reaches %s, which this plan changes", reached[0]))
		case usedBy[v.Ref] != nil:
			r.remark(&r.Foreign, v, "", fmt.Sprintf("%s comes to depend on it", usedBy[v.Ref]))
		}
	}
}

// newReferences lists the references that an edit adds.
func (r *reviewer) newReferences(e *edit) []spec.Reference {
	if e.after == nil || !e.writes() {
		return nil
	}
	had := map[spec.Ref]bool{}
	if e.before != nil {
		for _, reference := range spec.References(e.before.def) {
			had[reference.Ref] = true
		}
	}
	return slices.DeleteFunc(spec.References(e.after.def), func(reference spec.Reference) bool { return had[reference.Ref] })
}

func (r *reviewer) findRuns() {
	for _, run := range r.server.Runs {
		if ref := run.Ref(); r.edited[ref] != nil || len(r.reaches[ref]) > 0 {
			r.InFlight = append(r.InFlight, Run{run.ID, ref.String(), run.State, run.BusinessDate})
		}
	}
}
