package spec

import "cmp"

// CheckInputs checks the values and targets of a submission against the tree, and that the root can
// be one. Whether the targets exist, and may be used, is left to the caller.
func (t *Tree) CheckInputs(in Inputs) []Fault {
	c := &checker{}
	t.checkInputs(c, in)
	return c.faults
}

// CheckTrigger is CheckInputs for a trigger, which as a definition may hold no secret.
func (t *Tree) CheckTrigger(trigger *Trigger) []Fault {
	c := &checker{unknown: trigger.unknown, faults: trigger.CheckSecrets(t.top.def.(Flow))}
	t.checkInputs(c, trigger.Inputs)
	return c.faults
}

// CheckSecrets refuses a trigger that holds the value of a secret parameter of what it submits.
// This cannot wait for a firing: once stored, the value could be read.
func (t *Trigger) CheckSecrets(root Flow) (faults []Fault) {
	declared := declarationsOf(root)
	for s := range settings("", t.Values, t.ListValues) {
		if d := declared.named[s.name]; d != nil && d.Secret {
			faults = append(faults, Fault{s.at, literalSecret})
		}
	}
	return faults
}

func (t *Tree) checkInputs(c *checker, in Inputs) {
	for s := range settings("", in.Values, in.ListValues) {
		if c.full() {
			return
		}
		items := s.Items()
		if !c.known(s.at) {
			items = nil
		}
		if err := t.top.accepts(t.root, s, items); err != nil {
			c.faults = append(c.faults, Fault{s.at, err.Error()})
		}
	}
	if !c.unknown.hides("values") && !c.unknown.hides("list_values") {
		t.checkRequired(c, in)
	}
	at, targets := "targets", in.Targets
	if job, isJob := t.top.def.(*Job); isJob && len(targets) == 0 && c.known(at) {
		at, targets = place{t.root, at}.String(), job.Targets
	}
	c.faults = append(c.faults, t.top.checkTargets(at, targets, t.defs)...)
	for i, name := range in.Targets {
		if !IsName(name) {
			c.name(ItemAt("targets", i), name)
		}
	}
	c.distinct("targets", in.Targets)
	t.checkApplication(c)
}

func (t *Tree) checkRequired(c *checker, in Inputs) {
	refused := map[string]bool{}
	for key, n := range t.top.required.all() {
		_, plain := in.Values[key.name]
		_, list := in.ListValues[key.name]
		own := t.top.own.named[key.name]
		if hidden := own != nil && own.Secret && !key.secret; hidden {
			c.failf(t.root.Kind.Singular(), "%s %s, where it is not secret, but is secret in %s", key.name, n.why, t.root)
		} else if !plain && !list && !refused[key.name] {
			c.failf(Within(n.attribute, key.name), "%s %s; give it a value", key.name, n.why)
			refused[key.name] = true
		}
	}
}

func (t *Tree) checkApplication(c *checker) {
	root := t.top.def.(Flow)
	submitted, effective := cmp.Or(root.Options().Application, DefaultApplication), root.Options().EffectiveApplication
	if effective != "" && effective != submitted && !root.Metadata().unknown.hides("application") {
		c.failf(t.root.Kind.Singular(), "%s cannot be the root of a run: its effective_application, %s, is not its application, %s",
			t.root, effective, submitted)
	}
}
