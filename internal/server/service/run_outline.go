package service

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/tejun-scheduler/tejun/internal/rules/access"
	"github.com/tejun-scheduler/tejun/internal/rules/engine"
	"github.com/tejun-scheduler/tejun/internal/rules/outline"
	"github.com/tejun-scheduler/tejun/internal/server/store"
	"github.com/tejun-scheduler/tejun/server/wire"
)

const defaultOutlineLines = 100

// Outline returns as much of the tree below a request as fits a screen.
func (s *Runs) Outline(ctx context.Context, caller access.Caller, id int64, query wire.OutlineQuery) (wire.Outline, error) {
	top, err := s.findBy(ctx, caller, id, s.store.BareRequest)
	if err != nil {
		return wire.Outline{}, err
	}
	path := strings.Trim(top.Path+"/"+query.Path, "/")
	all, atPath, err := s.shapeAround(ctx, top.Run, path)
	if err != nil {
		return wire.Outline{}, err
	}
	result := wire.Outline{Requests: []wire.Request{}}
	lines := cmp.Or(query.Lines, defaultOutlineLines)
	result.Upcoming, result.MoreUpcoming, err = s.Upcoming(ctx, top.Run, all, path, lines)
	if err != nil {
		return result, err
	}
	if path != top.Path {
		var step *store.StoredRequest
		if atPath != 0 {
			step, err = s.Find(ctx, caller, atPath)
		} else {
			step, err = s.stepAt(ctx, caller, top, query.Path)
		}
		notStarted := wire.RefusalWith(err, http.StatusConflict) != nil
		switch {
		case notStarted && len(result.Upcoming) == 0:
			return result, wire.Absentf("run %d has started no step at %.200q", top.Run, path)
		case notStarted:
			return result, nil
		case err != nil:
			return result, err
		}
		top = step
	}
	if top.Superseded() {
		all = []outline.Node{{ID: top.ID, State: top.State}}
	}
	choice := outline.Choose(all, top.ID, lines)
	stored, err := s.store.RequestsByID(ctx, choice.IDs)
	if err != nil {
		return wire.Outline{}, err
	}
	// Ids are in no order where several servers have advanced the run.
	slices.SortFunc(stored, func(a, b store.StoredRequest) int { return cmp.Compare(a.Seq, b.Seq) })
	shown, err := s.ShowExplained(ctx, caller, stored)
	for i := range shown {
		shown[i].ListValues, shown[i].InputList, shown[i].OutputList = nil, nil, nil
	}
	result.Requests, result.Folds, result.Leaves = shown, choice.Folds, choice.Leaves
	return result, err
}

// shapeAround reads as much of a run's shape as the outline of a path needs, and gives the id of the request there, or 0.
func (s *Runs) shapeAround(ctx context.Context, run int64, path string) (shape []outline.Node, atPath int64, err error) {
	shape, err = s.store.OutlineNodes(ctx, run, path)
	for _, node := range shape {
		if node.Path == path {
			atPath = node.ID
		}
	}
	if err == nil && atPath == 0 { // whether a step is still to come depends on the steps beside it
		shape, err = s.store.OutlineNodes(ctx, run, "")
	}
	return shape, atPath, err
}

// Upcoming lists the steps that may still come in a run, at or below a path, given the run's shape.
func (s *Runs) Upcoming(ctx context.Context, run int64, shape []outline.Node, path string, limit int) ([]wire.Upcoming, int, error) {
	if len(shape) == 0 || shape[0].State.Ended() {
		return nil, 0, nil
	}
	root, err := s.store.Request(ctx, run)
	if root == nil {
		return nil, 0, err
	}
	plan, _, err := s.scheduler.Plan(ctx, root.Header.Revision)
	if err != nil {
		return nil, 0, err
	}
	steps, more := engine.Upcoming(root.Header, plan, root.Record, shape, path, limit)
	return steps, more, nil
}
