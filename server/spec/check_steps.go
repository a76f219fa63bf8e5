package spec

import "maps"

// siblings are the steps of one job set or stepset.
type siblings struct {
	steps []*StepMeta
	at    []string // their locations
	index map[string]int
	whole bool // every id is known
}

func (c *checker) siblings(count int, step func(i int) *StepMeta) siblings {
	s := siblings{make([]*StepMeta, count), make([]string, count), make(map[string]int, count), !c.unknown.hides("steps")}
	for i := range count {
		s.steps[i], s.at[i] = step(i), ItemAt("steps", i)
		id := s.steps[i].ID
		switch _, taken := s.index[id]; {
		case id == "":
			s.whole = false
		case taken:
			c.failf(s.at[i]+".id", "%.80q is the id of an earlier step too", id)
		case id == LinkNext || id == LinkStop:
			c.failf(s.at[i]+".id", "%s has a meaning of its own in links; choose another id", id)
		default:
			s.index[id] = i
			if !IsName(id) {
				c.name(s.at[i]+".id", id)
			}
		}
	}
	return s
}

// sibling returns the index of the step with an id, or -1. It refuses the step from, which names it.
func (c *checker) sibling(at, id string, from int, s siblings) int {
	i, found := s.index[id]
	switch {
	case found && i == from:
		c.failf(at, "names its own step")
	case found:
		return i
	case s.whole && !c.full():
		c.failf(at, "there is no step %.80q%s", id, didYouMean(id, maps.Keys(s.index)))
	}
	return -1
}

// undoes checks that each step reverts only the work of steps that may come before it.
func (c *checker) undoes(s siblings, mayPrecede func(a, b int) bool) {
	for i, step := range s.steps {
		for n, id := range step.Undoes {
			at := ItemAt(s.at[i]+".undoes", n)
			if undone := c.sibling(at, id, i, s); undone >= 0 && !mayPrecede(undone, i) {
				c.failf(at, "%s comes later: a step undoes only earlier ones", id)
			}
		}
	}
}

func (c *checker) bindings(at string, b *Bindings) {
	if len(b.Values)+len(b.ListValues)+len(b.Targets) > 0 {
		c.valueNames(at, b.Values, b.ListValues)
		c.distinct(at+".targets", b.Targets)
	}
}
