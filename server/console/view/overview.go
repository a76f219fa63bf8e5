package view

import (
	"context"
	"slices"
	"time"

	"github.com/tejun-scheduler/tejun/internal/rules/access"
	"github.com/tejun-scheduler/tejun/internal/server/service"
	"github.com/tejun-scheduler/tejun/internal/server/store"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

const (
	// GlancesListed is the most that one list of an overview holds.
	GlancesListed = 50
	// failuresKept is how long after its end a failed run stays in the overview, if nobody restarts or acknowledges it.
	failuresKept = 7 * 24 * time.Hour
	// warningsKept is shorter, since many warnings call for no restart.
	warningsKept = 24 * time.Hour

	// waitersRead is how many waiters of a kind are searched for those that the caller may read.
	waitersRead = 1000
	stepsOfEach = 20
)

// An Overview is what needs a person, and what is under way, among the runs that a caller may read.
type Overview struct {
	Failed    Glances // or bound to fail, and neither restarted nor acknowledged
	Warned    Glances // likewise; these kept no step from running
	Approvals Glances
	Late      Glances
	Blocked   Glances // or on hold
	Active    Glances
}

// Glances are the first of a list.
type Glances struct {
	First   []Glance
	Count   int
	AtLeast bool // there were too many to count
}

// A Glance is a run with the request that says most about it, which may be its root.
type Glance struct {
	Run, Step service.Offer
}

// glance is a Glance as it is stored.
type glance struct{ run, step store.StoredRequest }

var (
	keptBackStates   = service.StateNames([]spec.State{spec.Blocked, spec.Hold})
	unfinishedStates = service.StateNames(spec.UnfinishedStates)
	activeStates     = service.StateNames(spec.StatesWhere(func(s spec.State) bool {
		return !s.Ended() && s != spec.Blocked && s != spec.Hold
	}))
	busyStates = service.StateNames(spec.StatesWhere(func(s spec.State) bool { return !s.Ended() && s != spec.Ready }))
)

// Overview says what has failed, what waits and what runs.
func (r *Reader) Overview(ctx context.Context, caller access.Caller) (overview Overview, err error) {
	view, err := r.catalog.Fresh(ctx)
	if err != nil {
		return overview, err
	}
	readable, err := r.services.Runs.Readable(ctx, caller, view)
	if err != nil {
		return overview, err
	}
	overview.Failed, err = r.troubledRuns(ctx, caller, store.Survey{
		RunFilter:  store.RunFilter{States: service.StateNames(spec.FailedStates), Failing: true, Open: true, Readable: readable},
		EndedSince: r.store.Now().Add(-failuresKept),
	})
	if err != nil {
		return overview, err
	}
	overview.Warned, err = r.troubledRuns(ctx, caller, store.Survey{
		RunFilter:  store.RunFilter{States: []string{string(spec.Warning)}, Open: true, Readable: readable},
		EndedSince: r.store.Now().Add(-warningsKept), NotFailing: true,
	})
	if err != nil {
		return overview, err
	}
	return overview, r.addUnfinished(ctx, caller, readable, &overview)
}

// troubledRuns lists runs that have gone wrong, each with the cause that `tejun why` gives first.
func (r *Reader) troubledRuns(ctx context.Context, caller access.Caller, survey store.Survey) (Glances, error) {
	survey.Limit = GlancesListed
	ids, count, err := r.store.SurveyRuns(ctx, survey)
	if err != nil {
		return Glances{}, err
	}
	glances, err := r.rootGlances(ctx, ids)
	if err != nil {
		return Glances{}, err
	}
	causeIDs := make([]int64, len(glances))
	for i := range glances {
		causeIDs[i], err = r.firstCause(ctx, &glances[i].run)
		if err != nil {
			return Glances{}, err
		}
	}
	causes, err := r.store.RequestsByID(ctx, causeIDs)
	if err != nil {
		return Glances{}, err
	}
	for _, cause := range causes {
		glances[slices.Index(causeIDs, cause.ID)].step = cause
	}
	shown, err := r.showGlances(ctx, caller, glances)
	shown.Count = count
	return shown, err
}

// causesRemembered bounds the memory of firstCause.
const causesRemembered = 10_000

// firstCause reads an ended run only once, since it may be large and never changes.
func (r *Reader) firstCause(ctx context.Context, root *store.StoredRequest) (int64, error) {
	r.mu.Lock()
	id, remembered := r.firstCauses[root.ID]
	r.mu.Unlock()
	if remembered {
		return id, nil
	}
	causes, err := r.services.Runs.Causes(ctx, root)
	if wire.Refusal(err) != nil { // it is set aside, and its root says why
		return root.ID, nil
	} else if err != nil {
		return 0, err
	}
	if root.State.Ended() {
		r.mu.Lock()
		defer r.mu.Unlock()
		if len(r.firstCauses) == causesRemembered {
			clear(r.firstCauses)
		}
		r.firstCauses[root.ID] = causes[0].ID
	}
	return causes[0].ID, nil
}

// rootGlances reads runs in the order given.
func (r *Reader) rootGlances(ctx context.Context, ids []int64) (glances []glance, err error) {
	roots, err := r.store.RequestsByID(ctx, ids)
	byID := map[int64]store.StoredRequest{}
	for _, root := range roots {
		byID[root.ID] = root
	}
	for _, id := range ids {
		if root, exists := byID[id]; exists {
			glances = append(glances, glance{root, root})
		}
	}
	return glances, err
}

// addUnfinished fills in the lists of runs that have not ended.
func (r *Reader) addUnfinished(ctx context.Context, caller access.Caller, readable store.Readable, overview *Overview) error {
	survey := store.Survey{RunFilter: store.RunFilter{States: activeStates, Readable: readable, Limit: waitersRead}}
	activeIDs, activeCount, err := r.store.SurveyRuns(ctx, survey)
	if err != nil {
		return err
	}
	active, busy, err := r.activeRuns(ctx, activeIDs[:min(len(activeIDs), GlancesListed)])
	if err != nil {
		return err
	}
	survey.States = keptBackStates
	keptBackIDs, _, err := r.store.SurveyRuns(ctx, survey)
	if err != nil {
		return err
	}
	waiting, partial, err := r.waitingRequests(ctx, caller, activeIDs, keptBackIDs)
	if err != nil {
		return err
	}

	var approvals, late, blocked []glance
	for _, g := range distinct(slices.Concat(waiting, busy)) {
		if g.step.Late() {
			late = append(late, g)
		}
		if g.step.ApprovalRole() != "" {
			approvals = append(approvals, g)
		} else if g.step.State == spec.Blocked || g.step.Invites(wire.Resume) && g.step.State != spec.Terminating {
			blocked = append(blocked, g)
		}
	}
	for list, glances := range map[*Glances][]glance{
		&overview.Approvals: approvals, &overview.Late: late, &overview.Blocked: blocked, &overview.Active: active,
	} {
		*list, err = r.showGlances(ctx, caller, glances)
		if err != nil {
			return err
		}
		list.AtLeast = partial && list.Count > 0
	}
	overview.Active.Count, overview.Active.AtLeast = activeCount, false
	return nil
}

// activeRuns returns runs, each with its newest step that is at work; and all the requests that it has read.
func (r *Reader) activeRuns(ctx context.Context, ids []int64) (runs, all []glance, err error) {
	runs, err = r.rootGlances(ctx, ids)
	if err != nil {
		return nil, nil, err
	}
	all = slices.Clone(runs)
	steps, err := r.store.NewestSteps(ctx, ids, busyStates, stepsOfEach)
	for _, row := range slices.Backward(steps) {
		if at := slices.IndexFunc(runs, func(g glance) bool { return g.run.ID == row.Run }); at >= 0 {
			runs[at].step = runs[at].run.InRun(row)
			all = append(all, runs[at])
		}
	}
	return runs, all, err
}

// waitingRequests returns what is blocked, held or late, however old its run is. partial says that there may be more.
func (r *Reader) waitingRequests(
	ctx context.Context, caller access.Caller, active, keptBack []int64,
) (glances []glance, partial bool, err error) {
	blocked, err := r.store.BlockedRequests(ctx, waitersRead)
	if err != nil {
		return nil, false, err
	}
	late, err := r.store.LateRoots(ctx, unfinishedStates, waitersRead)
	if err != nil {
		return nil, false, err
	}
	held, err := r.store.HeldSteps(ctx, active, waitersRead)
	if err != nil {
		return nil, false, err
	}
	rows, ids := slices.Concat(held, blocked, late), slices.Clone(keptBack)
	for _, row := range rows {
		ids = append(ids, row.Run)
	}
	roots, err := r.services.Runs.ReadableByID(ctx, caller, ids)
	readable := map[int64]store.StoredRequest{}
	for _, root := range roots {
		readable[root.ID] = root
	}
	for _, row := range rows {
		if root, found := readable[row.Run]; found {
			glances = append(glances, glance{root, root.InRun(row)})
		}
	}
	for _, id := range keptBack {
		if root, found := readable[id]; found {
			glances = append(glances, glance{root, root})
		}
	}
	// What a person has held comes first, since it does not go on by itself.
	slices.SortStableFunc(glances, func(a, b glance) int { return int(b.step.Order) - int(a.step.Order) })
	return glances, max(len(blocked), len(late), len(held), len(active), len(keptBack)) >= waitersRead, err
}

func distinct(glances []glance) []glance {
	seen := map[int64]bool{}
	return slices.DeleteFunc(glances, func(g glance) bool {
		repeated := seen[g.step.ID]
		seen[g.step.ID] = true
		return repeated
	})
}

func (r *Reader) showGlances(ctx context.Context, caller access.Caller, glances []glance) (Glances, error) {
	var stored []store.StoredRequest
	for _, g := range glances[:min(len(glances), GlancesListed)] {
		stored = append(stored, g.run, g.step)
	}
	offers, err := r.services.Runs.Offers(ctx, caller, stored)
	list := Glances{Count: len(glances)}
	for pair := range slices.Chunk(offers, 2) {
		list.First = append(list.First, Glance{Run: pair[0], Step: pair[1]})
	}
	return list, err
}
