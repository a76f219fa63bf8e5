package forecast

import (
	"slices"
	"strings"

	"github.com/tejun-scheduler/tejun/server/spec"
)

// This file finds the part of an estate that a review has to play. With slots for all, one trigger's runs bear on another's
// only through a need, an after trigger, a lock or once_per_business_date.

// These stand for the locks whose names or targets are known only in a run.
var (
	anyGlobalLock = spec.Ref{Kind: spec.LockPools}
	anyTargetLock = spec.Ref{Kind: spec.Targets}
)

// ties are what a trigger has in common with others. Two triggers are tied if one shares what the other uses or shares.
type ties struct {
	uses   map[spec.Ref]bool // itself, and all that it names, however deeply
	shares map[spec.Ref]bool // what it waits for, what it runs only once for a date, and its locks
}

func (e *Estate) addTies(found ties, ref spec.Ref) {
	if found.uses[ref] {
		return
	}
	found.uses[ref] = true
	definition := e.defs.Lookup(ref.Kind, ref.Name)
	if definition == nil {
		return
	}
	for _, reference := range spec.References(definition) {
		if reference.Watches() {
			found.shares[reference.Ref] = true
		}
		// What it waits for is played too, if no trigger runs it.
		if !reference.Watches() || len(e.providers[reference.Ref]) == 0 {
			e.addTies(found, reference.Ref)
		}
	}
	flow, isFlow := definition.(spec.Flow)
	if !isFlow {
		return
	}
	if flow.Options().OncePerBusinessDate {
		found.shares[ref] = true
	}
	for _, lock := range flow.Options().Locks {
		switch {
		case lock.Type != spec.LockGlobal:
			found.shares[anyTargetLock] = true
		case strings.Contains(lock.Name, "%"):
			found.shares[anyGlobalLock] = true
		default:
			found.shares[spec.Ref{Kind: spec.LockPools, Name: lock.Name}], found.uses[anyGlobalLock] = true, true
		}
	}
}

// Narrow returns an estate before and after a change, with only the triggers whose deadlines and needs the changed
// definitions can bear on, and those that their forecast depends on. Both keep the same ones, so that they compare.
func Narrow(before, after *Estate, changed []spec.Ref) (*Estate, *Estate) {
	byTrigger := map[string][]ties{}
	users, sharers := map[spec.Ref][]string{}, map[spec.Ref][]string{}
	for _, e := range []*Estate{before, after} {
		for _, t := range e.triggers {
			found := ties{uses: map[spec.Ref]bool{}, shares: map[spec.Ref]bool{}}
			e.addTies(found, spec.Ref{Kind: spec.Triggers, Name: t.Name})
			byTrigger[t.Name] = append(byTrigger[t.Name], found)
			for ref := range found.uses {
				users[ref] = append(users[ref], t.Name)
			}
			for ref := range found.shares {
				sharers[ref] = append(sharers[ref], t.Name)
			}
		}
	}

	var pending []string
	take := func(triggers map[spec.Ref][]string, ref spec.Ref) {
		pending = append(pending, triggers[ref]...)
		delete(triggers, ref)
	}
	for _, ref := range changed {
		switch ref.Kind {
		case spec.MaintenanceWindows: // it may select anything
			return before.narrowed(nil), after.narrowed(nil)
		case spec.LockPools:
			take(sharers, anyGlobalLock)
		}
		take(users, ref)
		take(sharers, ref)
	}
	kept := map[string]bool{}
	for len(pending) > 0 {
		name := pending[0]
		pending = pending[1:]
		if kept[name] {
			continue
		}
		kept[name] = true
		for _, found := range byTrigger[name] {
			for ref := range found.uses {
				take(sharers, ref)
			}
			for ref := range found.shares {
				take(sharers, ref)
				take(users, ref)
			}
		}
	}
	return before.narrowed(kept), after.narrowed(kept)
}

// narrowed keeps the triggers that bear on a deadline or a need: of those that are named or, with nil, of all.
func (e *Estate) narrowed(among map[string]bool) *Estate {
	needed := map[spec.Ref]bool{}
	for _, subject := range e.needs {
		needed[subject.Ref] = true
	}
	matters := func(ref spec.Ref) bool {
		definition := e.defs.Lookup(ref.Kind, ref.Name)
		flow, isFlow := definition.(spec.Flow)
		return e.dated[ref] || needed[ref] || len(e.followers[ref]) > 0 || len(spec.NeedsOf(definition)) > 0 ||
			isFlow && (len(flow.Options().Locks) > 0 || flow.Options().OncePerBusinessDate)
	}
	narrowed := *e
	narrowed.triggers = slices.DeleteFunc(slices.Clone(e.triggers), func(t *trigger) bool {
		return len(e.dated)+len(e.needs) == 0 || among != nil && !among[t.Name] || !slices.ContainsFunc(e.roots[t.Ref()], matters)
	})
	return &narrowed
}
