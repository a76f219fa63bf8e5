package view

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"github.com/tejun-scheduler/tejun/internal/rules/access"
	"github.com/tejun-scheduler/tejun/internal/rules/outline"
	"github.com/tejun-scheduler/tejun/internal/server/service"
	"github.com/tejun-scheduler/tejun/internal/server/store"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

const (
	viewLines      = 300
	viewCauses     = 5
	viewChain      = 8 // runs on each side
	viewSuperseded = 20
)

// A Run is all that one page shows of a run. Its size does not depend on the run's.
type Run struct {
	Root, Step service.Offer // Step is the one asked for, or else the one that says most
	Outline    wire.Outline
	Late       bool

	Causes     []service.Offer
	MoreCauses int
	Restart    *wire.Preview
	Chain      []wire.Request // with this run, oldest first; empty if it is alone
	Flow       *Flow
	Superseded []wire.Request // newest first
	Notes      []wire.Note
}

// A Choice is the step that a run's page is open at.
type Choice struct {
	Root bool   // the root itself, and not the step that says most
	Path string // below the request; it need not have started
}

// Run describes the run of a request. A step is its own Step.
func (r *Reader) Run(ctx context.Context, caller access.Caller, id int64, choice Choice) (*Run, error) {
	step, err := r.services.Runs.OfferAt(ctx, caller, id, choice.Path)
	if err != nil {
		return nil, err
	}
	root, err := r.services.Runs.Find(ctx, caller, step.RootID)
	if err != nil {
		return nil, err
	}
	offers, err := r.services.Runs.Offers(ctx, caller, []store.StoredRequest{*root})
	if err != nil {
		return nil, err
	}
	run := &Run{Root: offers[0], Step: step, Late: root.Late()}
	if err := r.addSteps(ctx, caller, run, root); err != nil {
		return nil, err
	}
	if err := r.addCauses(ctx, caller, run); err != nil {
		return nil, err
	}
	if step.ID == root.ID && !choice.Root && len(run.Causes) > 0 {
		run.Step = run.Causes[0]
	}
	run.Chain, err = r.chainOf(ctx, caller, root)
	if err != nil {
		return nil, err
	}
	notes, err := r.services.Runs.Notes(ctx, caller, root.ID)
	run.Notes = notes.Items
	return run, err
}

// addSteps adds the tree around the chosen step, with what is to come and what has been replaced.
func (r *Reader) addSteps(ctx context.Context, caller access.Caller, run *Run, root *store.StoredRequest) error {
	nodes, err := r.store.OutlineNodes(ctx, root.ID, "")
	if err != nil {
		return err
	}
	centre := cmp.Or(run.Step.ID, run.Step.ParentID, root.ID)
	choice := outline.Around(nodes, centre, viewLines)
	stored, err := r.store.SomeOfRun(ctx, root, choice.IDs)
	if err != nil {
		return err
	}
	superseded, err := r.store.SupersededSteps(ctx, root, viewSuperseded)
	if err != nil {
		return err
	}
	shown, err := r.services.Runs.ShowExplained(ctx, caller, slices.Concat(stored, superseded))
	if err != nil {
		return err
	}
	run.Superseded = shown[len(stored):]
	run.Outline = wire.Outline{Requests: shown[:len(stored)], Folds: choice.Folds, Leaves: choice.Leaves}
	run.Outline.Upcoming, run.Outline.MoreUpcoming, err = r.services.Runs.Upcoming(ctx, root.ID, nodes, "", viewLines)
	if err != nil {
		return err
	}
	run.Flow, err = r.flowAround(ctx, caller, root, nodes, centre)
	return err
}

// addCauses adds what `tejun why` says.
func (r *Reader) addCauses(ctx context.Context, caller access.Caller, run *Run) error {
	if run.Root.State == spec.Succeeded {
		return nil
	}
	explanation, err := r.services.Runs.Explain(ctx, caller, run.Root.ID)
	if wire.RefusalWith(err, http.StatusConflict) != nil { // it is set aside, and its root says why
		explanation.Causes = []wire.Request{run.Root.Request}
	} else if err != nil {
		return err
	}
	causes := explanation.Causes[:min(len(explanation.Causes), viewCauses)]
	run.Restart, run.MoreCauses = explanation.Restart, len(explanation.Causes)-len(causes)+explanation.More
	for _, cause := range causes {
		offer, err := r.services.Runs.Offer(ctx, caller, cause.ID)
		if err != nil {
			return err
		}
		run.Causes = append(run.Causes, offer)
	}
	return nil
}

// chainOf lists the nearest runs of a restart chain that the caller may read.
func (r *Reader) chainOf(ctx context.Context, caller access.Caller, root *store.StoredRequest) (_ []wire.Request, err error) {
	var chain []store.StoredRequest
	if restart := root.Header.Restart; restart != nil {
		chain, err = r.store.RequestsByID(ctx, restart.Chain[max(0, len(restart.Chain)-viewChain):])
		if err != nil {
			return nil, err
		}
		slices.SortFunc(chain, func(a, b store.StoredRequest) int { return int(a.Created - b.Created) })
	}
	for next, later := root, 0; next != nil; later++ {
		chain = append(chain, *next)
		if next.RestartedBy == 0 || later == viewChain {
			break
		}
		next, err = r.store.Request(ctx, next.RestartedBy)
		if err != nil {
			return nil, err
		}
	}
	chain = slices.DeleteFunc(chain, func(other store.StoredRequest) bool {
		return !r.services.Runs.MayRead(caller, other.Header, other.Category)
	})
	if len(chain) < 2 {
		return nil, nil
	}
	return r.services.Runs.Show(ctx, caller, chain)
}
