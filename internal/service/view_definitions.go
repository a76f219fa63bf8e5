package service

import (
	"context"
	"slices"

	"github.com/tejun-scheduler/tejun/internal/access"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// Readable returns a live definition that the caller may read, or nil. It does no I/O and audits
// nothing: it is for labels and links. The definition must not be changed.
func (s *Service) Readable(caller access.Caller, ref spec.Ref) spec.Definition {
	if !s.May(caller, access.Read, ref) {
		return nil
	}
	return s.catalog.Current().Lookup(ref.Kind, ref.Name)
}

// AllReadable lists, by name, the live definitions of a kind that the caller may read.
func (s *Service) AllReadable(ctx context.Context, caller access.Caller, kind spec.Kind) (all []spec.Definition, err error) {
	view, err := s.catalog.Fresh(ctx)
	if err != nil {
		return nil, err
	}
	for entry := range view.After(kind, "") {
		if view.Policy().Allows(caller, access.Read, entry.Object()) {
			all = append(all, entry.Definition())
		}
	}
	return all, nil
}

// ParsedDefinition is Definition for a caller in this process.
func (s *Service) ParsedDefinition(ctx context.Context, caller access.Caller, ref spec.Ref) (spec.Definition, error) {
	view, err := s.catalog.Fresh(ctx)
	if err != nil {
		return nil, err
	}
	entry, err := s.find(ctx, caller, view, access.Read, ref)
	if err != nil {
		return nil, err
	}
	return entry.Definition(), nil
}

// Submittable lists the parameters that a submission of a job or a job set can give: its own, then
// those of the jobs and sets within it that no step binds.
func (s *Service) Submittable(ctx context.Context, caller access.Caller, ref spec.Ref) ([]spec.Parameter, error) {
	view, err := s.catalog.Fresh(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := s.find(ctx, caller, view, access.Execute, ref); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(openParameters(view, ref, map[spec.Ref][]spec.Parameter{}), func(p spec.Parameter) bool { return p.ReadOnly }), nil
}

func openParameters(defs spec.Resolver, ref spec.Ref, known map[spec.Ref][]spec.Parameter) []spec.Parameter {
	flow, runs := defs.Lookup(ref.Kind, ref.Name).(spec.Flow)
	if found, met := known[ref]; met || !runs {
		return found
	}
	open := slices.Clone(flow.Options().Parameters)
	if set, isSet := flow.(*spec.JobSet); isSet {
		for _, step := range set.Steps {
			for _, p := range openParameters(defs, step.Ref(), known) {
				_, bound := step.Values[p.Name]
				_, listBound := step.ListValues[p.Name]
				if !bound && !listBound && !p.Secret && !slices.ContainsFunc(open, func(o spec.Parameter) bool { return o.Name == p.Name }) {
					p.Required = false // a source or an earlier step may set it; the submission says if none does
					open = append(open, p)
				}
			}
		}
	}
	known[ref] = open
	return open
}
