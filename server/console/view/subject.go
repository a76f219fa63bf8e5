package view

import (
	"context"
	"slices"

	"github.com/tejun-scheduler/tejun/internal/rules/access"
	"github.com/tejun-scheduler/tejun/internal/server/service"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// A Subject is what an operation is about.
type Subject struct {
	service.Offer
	Root   wire.Request
	Halted *wire.Request // the highest request above it that is held or being terminated
}

// Subject describes a request or, given a path, a step below it that need not have started.
func (r *Reader) Subject(ctx context.Context, caller access.Caller, id int64, path string) (subject Subject, err error) {
	subject.Offer, err = r.services.Runs.OfferAt(ctx, caller, id, path)
	if err != nil {
		return subject, err
	}
	subject.Root = subject.Request
	above := subject.ParentID
	if subject.ID == 0 && above == 0 {
		above = subject.RootID
	}
	for above != 0 {
		stored, err := r.services.Runs.Find(ctx, caller, above)
		if err != nil {
			return subject, err
		}
		shown, err := r.services.Runs.ShowOne(ctx, caller, stored)
		if err != nil {
			return subject, err
		}
		if stored.Invites(wire.Resume) {
			subject.Halted = &shown
		}
		subject.Root, above = shown, stored.Parent
	}
	return subject, nil
}

// pathsSuggested is how many paths of a run a restart's form offers.
const pathsSuggested = 1000

// RestartPaths are those of an ended run that a restart's options may name.
type RestartPaths struct {
	All      []string // the first of them
	Stoppers []string // of the steps whose WARNING has stopped their set, and so would stop a restart
}

// RestartPaths lists them for a run.
func (r *Reader) RestartPaths(ctx context.Context, caller access.Caller, id int64) (paths RestartPaths, err error) {
	root, err := r.services.Runs.Find(ctx, caller, id)
	if err != nil {
		return paths, err
	}
	nodes, err := r.store.OutlineNodes(ctx, id, "")
	if err != nil || len(nodes) == 0 {
		return paths, err
	}
	for _, node := range nodes[1:min(len(nodes), pathsSuggested)] {
		paths.All = append(paths.All, node.Path)
	}
	slices.Sort(paths.All)
	if root.State != spec.Warning || !root.CountsAsFailed() {
		return paths, nil
	}
	causes, err := r.services.Runs.Causes(ctx, root)
	for _, cause := range causes[:min(len(causes), pathsSuggested)] {
		if cause.State == spec.Warning && cause.Path != "" {
			paths.Stoppers = append(paths.Stoppers, cause.Path)
		}
	}
	return paths, err
}
