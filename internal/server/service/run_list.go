package service

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tejun-scheduler/tejun/internal/rules/access"
	"github.com/tejun-scheduler/tejun/internal/rules/engine"
	"github.com/tejun-scheduler/tejun/internal/server/catalog"
	"github.com/tejun-scheduler/tejun/internal/server/store"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// List lists the roots that the caller may read, newest first, or the requests of one run.
func (s *Runs) List(ctx context.Context, caller access.Caller, filter wire.RequestFilter) (page wire.Page[wire.Request], err error) {
	states, err := statesNamed(filter.State)
	if err != nil {
		return page, err
	}

	size := pageSize(filter.Paging)
	list, cursor := s.roots, func(r store.StoredRequest) string { return fmt.Sprintf("%d-%d", r.Created, r.ID) }
	if filter.RootID != 0 {
		list, cursor = s.requestsOfRun, func(r store.StoredRequest) string { return strconv.Itoa(r.Seq) }
	} else if filter.Path != "" {
		return page, wire.Invalidf("path", "needs root_id")
	}
	found, err := list(ctx, caller, filter, states, size+1)
	if err != nil {
		return page, err
	}
	size = withinBudget(found, size)
	if len(found) > size {
		found, page.NextCursor = found[:size], cursor(found[size-1])
	}
	page.Items, err = s.Show(ctx, caller, found)
	return page, err
}

// statesNamed turns the words of a filter into the states that they stand for.
func statesNamed(words []spec.State) ([]string, error) {
	var states []spec.State
	for _, word := range words {
		switch {
		case word == wire.StateActive:
			states = append(states, spec.UnfinishedStates...)
		case word == wire.StateFailed:
			states = append(states, spec.FailedStates...)
		case slices.Contains(spec.States, word):
			states = append(states, word)
		default:
			return nil, wire.Invalidf("state", "%.40q is not active, failed or one of %v", word, spec.States)
		}
	}
	return StateNames(states), nil
}

// definitionsNamed is nil if neither name is given.
func definitionsNamed(job, jobSet string) (definitions []string) {
	for kind, name := range map[spec.Kind]string{spec.Jobs: job, spec.JobSets: jobSet} {
		if name != "" {
			definitions = append(definitions, spec.Ref{Kind: kind, Name: name}.String())
		}
	}
	return definitions
}

// StateNames has each state once, and is nil for none.
func StateNames(states []spec.State) (names []string) {
	for _, state := range states {
		names = append(names, string(state))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// pageBytes is about the most that a page of requests takes.
const pageBytes = 2 << 20

// withinBudget shortens a page whose requests have long values or lists.
func withinBudget(requests []store.StoredRequest, size int) int {
	total := 0
	for i, r := range requests[:min(size, len(requests))] {
		total += r.ShownSize(r.Input)
		if total > pageBytes && i > 0 {
			return i
		}
	}
	return size
}

func (s *Runs) requestsOfRun(
	ctx context.Context, caller access.Caller, filter wire.RequestFilter, states []string, limit int,
) ([]store.StoredRequest, error) {
	after := -1
	if filter.Cursor != "" {
		seq, err := strconv.ParseInt(filter.Cursor, 10, 32)
		if err != nil {
			return nil, errCursor
		}
		after = int(seq)
	}
	others := cmp.Or(filter.Job, filter.JobSet, filter.Trigger, filter.Application, filter.Category, filter.BusinessDate)
	if others != "" || filter.Since != "" || filter.Until != "" {
		return nil, wire.Invalidf("root_id", "can be combined only with state and path")
	}
	root, err := s.findBy(ctx, caller, filter.RootID, s.store.BareRequest)
	if err != nil {
		return nil, err
	} else if root.Parent != 0 {
		return nil, wire.Invalidf("root_id", "request %d is a step of run %d", root.ID, root.Run)
	}
	return s.store.RequestsOfRun(ctx, root, filter.Path, after, states, limit)
}

func (s *Runs) roots(
	ctx context.Context, caller access.Caller, filter wire.RequestFilter, states []string, limit int,
) (_ []store.StoredRequest, err error) {
	f := store.RunFilter{
		States: states, Trigger: filter.Trigger, Application: filter.Application, BusinessDate: filter.BusinessDate, Limit: limit,
		Failing: slices.Contains(filter.State, wire.StateFailed), Open: filter.Open,
	}
	if err := checkDate("business_date", filter.BusinessDate); err != nil {
		return nil, err
	}
	f.Since, f.Until, err = parseSpan(filter.Since, filter.Until)
	if err != nil {
		return nil, err
	}
	if filter.Cursor != "" {
		var created engine.Instant
		if _, err := fmt.Sscanf(filter.Cursor, "%16d-%d", &created, &f.BeforeID); err != nil || created <= 0 {
			return nil, errCursor
		}
		f.BeforeTime = created.Time()
	}
	f.Definitions = definitionsNamed(filter.Job, filter.JobSet)
	view, err := s.catalog.Fresh(ctx)
	if err == nil && filter.Category != "" {
		f.Categories, err = s.categoriesBelow(ctx, view, filter.Category)
	}
	if err == nil {
		f.Readable, err = s.Readable(ctx, caller, view)
	}
	if err != nil {
		return nil, err
	}
	return s.store.Roots(ctx, f)
}

// Readable lets the database leave out the runs that the caller may not read, so that pages stay full.
func (s *Runs) Readable(ctx context.Context, caller access.Caller, view catalog.View) (readable store.Readable, err error) {
	var categories []string
	for _, kind := range []spec.Kind{spec.Jobs, spec.JobSets} {
		all, names, below := view.Policy().Readable(caller, kind)
		if all {
			readable.Kinds = append(readable.Kinds, string(kind))
		}
		for _, name := range names {
			readable.Definitions = append(readable.Definitions, spec.Ref{Kind: kind, Name: name}.String())
		}
		categories = append(categories, below...)
	}
	if len(readable.Kinds) == 2 {
		return store.Readable{}, nil
	}
	slices.Sort(readable.Definitions)
	readable.Submitter, readable.Definitions = caller.String(), slices.Compact(readable.Definitions)
	if len(categories) > 0 {
		readable.Categories, err = s.categoriesBelow(ctx, view, categories...)
	}
	return readable, err
}

// A categoryCache holds, in order, every category that a run can have.
type categoryCache struct {
	mu      sync.Mutex
	changed int64
	all     []string
}

// categoriesBelow lists the categories in use that are at or below some. It is never nil.
func (s *Runs) categoriesBelow(ctx context.Context, view catalog.View, tops ...string) ([]string, error) {
	c := &s.categories
	c.mu.Lock()
	defer c.mu.Unlock()
	if changed := max(view.Changed(spec.Jobs), view.Changed(spec.JobSets)); changed > c.changed {
		all, err := s.store.RunCategories(ctx)
		if err != nil {
			return nil, err
		}
		c.all, c.changed = all, changed
	}
	found := []string{}
	for _, top := range tops {
		for at, _ := slices.BinarySearch(c.all, top); at < len(c.all) && strings.HasPrefix(c.all[at], top); at++ {
			if access.Within(c.all[at], top) {
				found = append(found, c.all[at])
			}
		}
	}
	slices.Sort(found)
	return slices.Compact(found), nil
}
