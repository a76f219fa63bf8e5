package review

import (
	"fmt"
	"slices"

	"github.com/tejun-scheduler/tejun/server/spec"
)

// An Impact is a trigger, a job set or a job that reaches definitions which the plan changes.
type Impact struct {
	Definition string   `json:"definition"`
	Reaches    []string `json:"reaches"`
	More       bool     `json:"more,omitempty"` // it reaches others too
}

// A Deletion is a definition that the plan deletes while others still refer to it.
type Deletion struct {
	Definition string   `json:"definition"`
	ReferredBy []string `json:"referred_by"`
	Retired    bool     `json:"retired"` // it goes on serving them; otherwise it is gone at once
}

// maxReached bounds Impact.Reaches, and so the work, where many triggers reach many changes.
const maxReached = 20

// A referrer is a definition, and its reference to another.
type referrer struct {
	from spec.Ref
	spec.Reference
}

// credentialSets stands between the jobs that look a set of credentials up, and its members.
const credentialSets spec.Kind = "credential-sets"

func (r *reviewer) indexReferrers() {
	r.referrers = map[spec.Ref][]referrer{}

	for _, v := range r.after.live(spec.Kinds...) {
		for _, reference := range spec.References(v.def) {
			r.referrers[reference.Ref] = append(r.referrers[reference.Ref], referrer{v.Ref, reference})
		}
	}
	r.lookUps = map[spec.Ref][]spec.Ref{}
	for _, v := range r.after.live(spec.Jobs) {
		for _, source := range v.def.(*spec.Job).ParameterSources {
			if source.Credential != nil && source.Credential.Set != "" {
				set := spec.Ref{Kind: credentialSets, Name: source.Credential.Set}
				r.lookUps[set] = append(r.lookUps[set], v.Ref)
			}
		}
	}
	for _, v := range slices.Concat(r.before.live(spec.Credentials), r.after.live(spec.Credentials)) {
		r.lookUps[v.Ref] = append(r.lookUps[v.Ref], spec.Ref{Kind: credentialSets, Name: v.def.(*spec.Credential).Set})
	}
}

// dependants lists those whose runs a change to a definition bears on directly.
func (r *reviewer) dependants(ref spec.Ref) []spec.Ref {
	found := slices.Clone(r.lookUps[ref])
	for _, referrer := range r.referrers[ref] {
		if !referrer.Watches() {
			found = append(found, referrer.from)
		}
	}
	return found
}

func (r *reviewer) findImpacts() {
	r.indexReferrers()
	r.reaches = map[spec.Ref][]spec.Ref{}
	for _, e := range r.edits {
		for _, v := range []*version{e.before, e.after} {
			if v != nil && e.writes() {
				r.spread(v.Ref, v.Ref)
			}
		}
	}
	for _, kind := range []spec.Kind{spec.Triggers, spec.JobSets, spec.Jobs} {
		for _, v := range r.after.live(kind) {
			if reached := r.reaches[v.Ref]; len(reached) > 0 {
				shown := selectors(reached[:min(len(reached), maxReached)])
				r.Impacts = append(r.Impacts, Impact{v.String(), shown, len(reached) > maxReached})
			}
		}
	}
}

// spread notes a change on all that depends on a definition. That one new definition reaches
// another is no news.
func (r *reviewer) spread(changed, from spec.Ref) {
	for _, dependant := range r.dependants(from) {
		reached := r.reaches[dependant]
		bothNew := r.before[changed] == nil && r.before[dependant] == nil && dependant.Kind != credentialSets
		if dependant != changed && !bothNew && len(reached) <= maxReached && !slices.Contains(reached, changed) {
			r.reaches[dependant] = append(reached, changed)
			r.spread(changed, dependant)
		}
	}
}

// brokenByDeletion are the kinds that stop working when what they name is gone.
var brokenByDeletion = []spec.Kind{spec.Jobs, spec.Stepsets, spec.Triggers, spec.Targets}

func (r *reviewer) findDeletions() {
	for _, e := range r.edits {
		if e.before == nil || !r.deleted(e.before.Ref) || len(r.referrers[e.before.Ref]) == 0 {
			continue
		}
		deletion := Deletion{Definition: e.before.String(), Retired: e.before.Kind.Retires()}
		for _, referrer := range r.referrers[e.before.Ref] {
			deletion.ReferredBy = append(deletion.ReferredBy, referrer.from.String())
			if !deletion.Retired && slices.Contains(brokenByDeletion, referrer.from.Kind) {
				r.remark(&r.Errors, r.after[referrer.from], referrer.Location,
					fmt.Sprintf("this plan deletes the %s %s", e.before.Kind.Noun(), e.before.Name))
			}
		}
		deletion.ReferredBy = slices.Compact(deletion.ReferredBy)
		r.Deleted = append(r.Deleted, deletion)
	}
}

func (r *reviewer) deleted(ref spec.Ref) bool {
	return r.before[ref] != nil && (r.after[ref] == nil || r.after[ref].retired)
}
