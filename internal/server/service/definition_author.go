package service

import (
	"context"
	"fmt"

	"github.com/tejun-scheduler/tejun/internal/rules/access"
	"github.com/tejun-scheduler/tejun/internal/server/catalog"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

var defaultApplication = spec.Ref{Kind: spec.Applications, Name: spec.DefaultApplication}

// checkAuthor refuses a definition that names what does not exist, or that reaches anything that its
// author may not. So writing a definition gains its author nothing.
func (e *edit) checkAuthor(ctx context.Context, after catalog.View, previous, next *catalog.Entry) error {
	kept := namedBy(previous)
	var faults []spec.Fault
	for _, reference := range spec.References(next.Definition()) {
		named := after.Entry(reference.Kind, reference.Name)
		exists := named.Live() || named != nil && kept[reference.Ref] || reference.Ref == defaultApplication
		object := access.Object{Kind: reference.Kind, Name: reference.Name}
		if exists && named != nil {
			object = named.Object()
		}
		// One who could not tell from a GET that it is missing does not learn that here.
		if exists || !e.may(access.Read, object) {
			if err := e.requireToName(ctx, reference, privilegeToName(reference), object); err != nil {
				return err
			}
		}
		if !exists {
			message := fmt.Sprintf("there is no %s %s", reference.Kind.Noun(), reference.Name)
			faults = append(faults, spec.Fault{Location: reference.Location, Message: message})
		}
	}
	if len(faults) > 0 {
		return wire.Invalid(faults...)
	}

	for _, reference := range implied(next) {
		if err := e.requireToName(ctx, reference, access.Use, after.Object(reference.Kind, reference.Name)); err != nil {
			return err
		}
	}
	return e.checkReach(ctx, after, previous, next)
}

// privilegeToName is what the author of a definition needs on one that it names.
func privilegeToName(reference spec.Reference) string {
	switch reference.Kind {
	case spec.Jobs, spec.JobSets, spec.Stepsets, spec.Calendars:
		if reference.Watches() {
			return access.Read
		}
		return access.Execute
	default:
		return access.Use
	}
}

// implied lists what a definition uses with no reference to it, and which need not exist.
func implied(entry *catalog.Entry) (references []spec.Reference) {
	switch definition := entry.Definition().(type) {
	case *spec.Trigger:
		if definition.RunAs == "" {
			references = append(references, spec.Reference{Ref: spec.Ref{Kind: spec.Users, Name: entry.Creator}, Location: "run_as"})
		}
	case spec.Flow:
		options := definition.Options()
		if options.Application == "" && options.EffectiveApplication == "" {
			references = append(references, spec.Reference{Ref: defaultApplication, Location: "application"})
		}
		target := func(name, at string, indexes ...any) {
			if spec.IsName(name) {
				ref := spec.Ref{Kind: spec.Targets, Name: name}
				references = append(references, spec.Reference{Ref: ref, Location: fmt.Sprintf(at, indexes...)})
			}
		}
		for i, lock := range options.Locks {
			for j, name := range lock.Targets {
				target(name, "locks[%d].targets[%d]", i, j)
			}
		}
		// A run takes such a default for a literal, and does not ask its submitter for use on it.
		for i, parameter := range options.Parameters {
			if parameter.Type == "target" && parameter.Default != nil {
				target(*parameter.Default, "parameters[%d].default", i)
			}
		}
	}
	return references
}

func (e *edit) may(privilege string, object access.Object) bool {
	return e.allows(e.caller, privilege, object)
}

func (e *edit) requireToName(ctx context.Context, reference spec.Reference, privilege string, object access.Object) error {
	isCaller := object.Kind == spec.Users && access.SameUser(object.Name, e.caller.User)
	// Anyone may ask a role for its approval, and act as themselves.
	if object.Kind == spec.Roles || isCaller || e.may(privilege, object) {
		return nil
	}
	shown := object.String()
	if !e.may(access.Read, object) && reference.Ref != defaultApplication {
		shown += ", or there is no such " + object.Kind.Noun()
	}
	return e.refuseAt(ctx, reference.Location, privilege, object, shown)
}

func (e *edit) refuseAt(ctx context.Context, location, privilege string, object access.Object, shown string) error {
	problem := wire.Forbidden(e.caller.String(), privilege, shown)
	problem.Errors = []spec.Fault{{Location: location, Message: problem.Detail}}
	problem.Detail = problem.Errors[0].Error()
	return e.deny(ctx, e.caller, privilege, object.String(), problem)
}
