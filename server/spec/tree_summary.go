package spec

import (
	"fmt"
	"slices"
	"strings"
)

// summarise works out the demands of a definition from those of the ones nested in it.
func (b *builder) summarise(ref Ref) {
	n := b.node(ref)
	s := &summary{builder: b, ref: ref, unknown: n.def.Metadata().unknown, demands: &demands{requests: 1}, called: map[callKey]bool{}}
	switch def := n.def.(type) {
	case *Stepset:
		s.stepset(def)
		n.demands = *s.demands
	case *JobSet:
		s.jobSet(def)
		n.demands = s.enclose(def)
	case *Job:
		s.job(def)
		n.demands = s.enclose(def)
	}
}

// A summary gathers the demands of the parts of one definition.
type summary struct {
	*builder
	*demands
	ref     Ref
	unknown unknowns
	called  map[callKey]bool
}

func (s *summary) place(at string) place { return place{s.ref, at} }

// read notes the names that the templates of an object read.
func (s *summary) read(object any) {
	walk(object, "", func(text string, a *attribute, at trail) {
		if a.substitutes(text) {
			for _, u := range usesIn(text, roleAt(a), s.scope) {
				s.uses.add(u, s.place(string(at)))
			}
		}
	})
}

func (s *summary) stepset(set *Stepset) {
	s.open = s.unknown.hides("steps")
	s.read(set)
	for i := range set.Steps {
		step := &set.Steps[i]
		c := call{
			late:    set.Type != Parallel && set.Type != Switch && (i > 0 || set.Type != Serial),
			certain: !step.conditional() && (set.Type == Serial || set.Type == Parallel),
		}
		switch {
		case step.Stepset != "":
			c.callee, c.at, c.values, c.targets = Ref{Stepsets, step.Stepset}, ItemAt("steps", i), true, true
		case step.Job != "":
			c.callee, c.at, c.bindings = Ref{Jobs, step.Job}, ItemAt("steps", i), step.Bindings
			c.values, c.targets = step.PassValues, step.PassTargets
		case s.unknown != nil:
			s.open = s.open || s.unknown.hides(ItemAt("steps", i)+".job") || s.unknown.hides(ItemAt("steps", i)+".stepset")
		}
		s.call(c)
	}
	if set.Iterative() || s.unknown.hides("type") {
		s.iterate("iterate_filter")
	}
	if set.IterateOver != "" {
		s.uses.add(use{set.IterateOver, asList}, s.place("iterate_over"))
	}
	if set.SwitchOn != "" {
		s.uses.add(use{set.SwitchOn, asSelector}, s.place("switch_on"))
	}
}

// iterate meets the uses of job_iterate_*, but for one in an attribute that is read before any iteration.
func (s *summary) iterate(before string) {
	var rest table[use, place]
	for u, at := range s.uses.all() {
		if !u.needsIteration() || u.fault(nil) != "" || at == s.place(before) {
			rest.add(u, at)
		}
	}
	s.uses = rest
}

func (s *summary) jobSet(set *JobSet) {
	s.open = s.unknown.hides("steps")
	s.read(set)
	certain := set.successes()
	for i := range set.Steps {
		step := &set.Steps[i]
		at := ItemAt("steps", i)
		late := set.Mode != Parallel && ((i > 0 && set.Mode != Graph) || len(step.After) > 0 || s.unknown.touches(at+".after"))
		s.open = s.open || step.Ref().Name == ""
		s.call(call{callee: step.Ref(), at: at, bindings: step.Bindings, values: true, targets: true, late: late, certain: certain[i]})
	}
	s.postProcess(set.PostProcess)
}

// successes marks steps that run when every step succeeds.
func (s *JobSet) successes() []bool {
	runs := make([]bool, len(s.Steps))
	if s.Mode == Serial {
		for i, links := 0, s.Links(); i >= 0 && i < len(runs) && !runs[i]; i = links[i][0] {
			runs[i] = true
		}
		return runs
	}
	answersFailure := slices.ContainsFunc(s.Steps, func(step JobSetStep) bool { return step.When == AnyFailed })
	for i := range runs {
		runs[i] = !answersFailure || len(s.Steps[i].After) == 0
	}
	return runs
}

func (s *summary) job(job *Job) {
	s.open = s.unknown.hides("stepset")
	s.read(job)
	s.call(call{callee: Ref{Stepsets, job.Stepset}, at: "stepset", values: true, targets: true})
	if job.Stepset != "" {
		s.requests = s.node(Ref{Stepsets, job.Stepset}).requests
	}
	s.postProcess(job.PostProcess)
	s.checkPostProcessPath(job)
	if job.Each() || s.unknown.hides("target_mode") {
		s.iterate("targets[0]")
		s.requests = 1
	}
	if len(job.TargetTypes) > 0 && !s.unknown.touches("target_types") {
		s.typed.add(strings.Join(job.TargetTypes, "\x00"), job)
	}
}

func (s *summary) postProcess(job string) {
	s.open = s.open || s.unknown.hides("post_process")
	s.call(call{callee: Ref{Jobs, job}, at: "post_process", values: true, targets: true, late: true})
}

// checkPostProcessPath refuses a step of the job's body that no path could tell from its post_process.
func (s *summary) checkPostProcessPath(job *Job) {
	if job.PostProcess == "" || job.Stepset == "" || job.Each() || s.unknown.hides("target_mode") {
		return
	}
	body := Ref{Stepsets, job.Stepset}
	set := s.node(body).def.(*Stepset)
	i := slices.IndexFunc(set.Steps, func(step StepsetStep) bool { return step.ID == PostProcessID })
	if i >= 0 && set.Type != "" && !set.Iterative() {
		s.failf(place{body, ItemAt("steps", i) + ".id"}, "is the path of the post_process of %s too; choose another id", s.ref)
	}
}

// enclose meets what it can of the demands of a flow's parts with the flow's own parameters, and
// returns what is left for whatever runs the flow.
func (s *summary) enclose(flow Flow) demands {
	own := declarationsOf(flow)
	out := demands{own: own, declared: s.declared, typed: s.typed, open: s.open || own.open, requests: s.requests}
	for u, at := range s.uses.all() {
		switch d := own.named[u.name]; {
		case u.needsIteration() && u.fault(nil) == "":
			out.uses.add(u, at)
		case s.ref.Kind == JobSets && d == nil && !u.builtIn() && !own.open:
			out.uses.add(u, at)
		case !s.full():
			if fault := u.faultIn(s.ref.String(), own); fault != "" {
				s.failf(at, "%s", fault)
			}
		}
	}
	if own.open {
		return out
	}
	for _, d := range own.ordered {
		s.parameter(d, &out)
	}
	for name, receivers := range s.receivers.all() {
		if d := own.named[name]; d == nil || d.byName() {
			for key, r := range receivers.all() {
				out.receive(name, key, r)
			}
		}
	}
	for key, n := range s.required.all() {
		switch d := own.named[key.name]; {
		case d == nil || d.Secret:
			out.required.add(key, n)
		case d.hasDefault || d.fromSource || d.Required || key.late:
		case d.ReadOnly:
			s.failf(s.place(d.at), "%s %s, but is read_only here and has no value", d.Name, n.why)
		default:
			out.required.add(key, n)
		}
	}
	return out
}

// parameter adds what one of the flow's own parameters demands, and checks it against those below
// that take its value.
func (s *summary) parameter(d *declaration, out *demands) {
	out.declare(d.Name, d.access())
	if d.byName() {
		r := receiver{s.ref, d}
		out.receive(d.Name, r.key(), r)
	}
	if d.lacksValue() {
		out.required.add(requirementKey{name: d.Name, secret: d.Secret}, d.requirement("is required by "+s.ref.String()))
	}
	if d.Secret {
		return
	}
	for _, r := range s.receivers.get(d.Name).all() {
		if d.IsList() && !r.IsList() {
			s.failf(s.place(d.at+".type"), "%s passes its value to %s, where it is not a list", d.Name, r.of)
		} else if err := r.check(d.defaultItems()...); err != nil && !d.fromSource {
			why := fmt.Sprintf("has a default in %s that %s refuses (%v)", s.ref, r.of, err)
			if d.ReadOnly {
				s.failf(s.place(d.at), "%s %s", d.Name, why)
			}
			out.required.add(requirementKey{name: d.Name}, d.requirement(why))
		}
	}
}
