package engine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/tejun-scheduler/tejun/server/reason"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// A Restart ties a run to those before it.
type Restart struct {
	Chain      []int64 // oldest first
	Submitters []string
	FirstDue   Instant              // the Due of the first run
	Forget     []string             // the paths whose results do not count
	Only       []string             // if any, the paths that run again; every other result stands
	NewValues  []string             // the names of the values that it changes
	Parts      map[int64][]int64    // of some earlier runs, the only requests that still count; see chain.go
	Directives map[string]Directive // by path
}

// Answers returns what a request's sources gave, other than credentials.
func (r *Record) Answers() map[int]Values { return r.detail().Answers }

// NewRestart works out what a user's restart of a chain forgets and skips, under the definitions of plan.
func NewRestart(chain []*Run, plan *Plan, user string, options wire.Options) (*Restart, error) {
	newest := chain[len(chain)-1]
	if doubted := newest.Root().firstInDoubt(); doubted != nil {
		return nil, errInDoubt(doubted, wire.Restart)
	}
	p := restartPlanner{plan: plan, by: Call{User: user, Reason: options.Reason}}
	p.root = place{unit: plan.unit(newest.Header.Runnable.Ref()), past: recall(chain), request: newest.Root()}
	p.Only, p.NewValues = options.Only, slices.Sorted(maps.Keys(GivenValues(options.Values, options.ListValues)))
	p.Parts = partsOf(chain, p.root.past)
	p.FirstDue = chain[0].Header.Due
	for _, run := range chain {
		p.Chain = append(p.Chain, run.ID())
		p.Submitters = append(append(p.Submitters, run.Header.User), run.Root().Causers()...)
	}
	p.Submitters = distinct(p.Submitters)
	p.carryOver(newest)

	var from []string
	if options.From != "" {
		from = []string{options.From}
	}
	if len(from) > 0 && len(options.Only) > 0 {
		return nil, wire.Invalidf("only", "cannot be combined with from, which runs all that follows a step")
	}
	err := cmp.Or(
		p.each("skip", options.Skip, p.skip), p.each("release", options.Release, p.release),
		p.each("from", from, p.from), p.each("only", options.Only, p.only))
	if options.Definitions == "current" || len(p.NewValues) > 0 {
		p.askAnew(p.root.past.approvals(nil))
	}
	return &p.Restart, err
}

type restartPlanner struct {
	Restart
	plan *Plan
	root place
	by   Call
}

// each applies an option to the trail of each of its paths.
func (p *restartPlanner) each(option string, paths []string, apply func(trail []place) error) error {
	for i, path := range paths {
		trail, err := p.root.trail(p.plan, path)
		if err == nil {
			err = apply(trail)
		}
		if err != nil && option == "from" { // the only one that is not a list
			return wire.Invalidf(option, "%v", err)
		} else if err != nil {
			return wire.Invalidf(fmt.Sprintf("%s[%d]", option, i), "%v", err)
		}
	}
	return nil
}

// carryOver takes on what operators decided about the last run and it did not get to.
func (p *restartPlanner) carryOver(last *Run) {
	p.Directives = last.Root().Directives(last.Header)
	var ungiven []Approval
	for path, d := range p.Directives {
		ungiven = append(ungiven, d.Approvals...)
		// A retry's values were for that retry, and a restart asks an approval where it stands.
		p.direct(path, func(d *Directive) { d.Approvals, d.Values = nil, nil })
	}
	for n := range last.Root().tree() {
		ungiven = append(ungiven, n.pendingApprovals()...)
		if n.marked(MarkUnbound) && !n.State.Passed() && n.parent != nil {
			p.direct(n.Path, func(d *Directive) { d.Release = true })
		}
	}
	for _, approval := range ungiven {
		p.Forget = append(p.Forget, approval.Path)
	}
}

func (p *restartPlanner) direct(path string, change func(*Directive)) {
	d := p.Directives[path]
	change(&d)
	p.Directives[path] = d
	if d.isEmpty() {
		delete(p.Directives, path)
	}
}

func (p *restartPlanner) skip(trail []place) error {
	step := trail[len(trail)-1]
	if step.approves() {
		return fmt.Errorf("%s is an approval, or has one below it, and cannot be skipped", step.path)
	}
	p.direct(step.path, func(d *Directive) { d.Skip = p.by.did(reason.SkippedBy) })
	return nil
}

func (p *restartPlanner) release(trail []place) error {
	p.direct(trail[len(trail)-1].path, func(d *Directive) { d.Release = true })
	return nil
}

// from forgets a step and all that follows it.
func (p *restartPlanner) from(trail []place) error {
	repeats := p.forget(trail[len(trail)-1])
	for i, at := range trail[:len(trail)-1] {
		for _, key := range at.following(trail[i+1].key) {
			repeats = p.forget(place{path: JoinPath(at.path, key), past: at.past.kid(key)}) || repeats
		}
	}
	if repeats {
		p.askAnew(approvalsBefore(trail))
	}
	return nil
}

// only forgets a step, and the steps that answered its failure.
func (p *restartPlanner) only(trail []place) error {
	step := trail[len(trail)-1]
	if step.past == nil {
		return fmt.Errorf("%s has not run, so it cannot run again", step.path)
	}
	if p.forget(step) {
		p.askAnew(approvalsBefore(trail))
	}
	for i, at := range trail[:len(trail)-1] {
		for _, key := range at.following(trail[i+1].key) {
			if u := at.unit.child(key); u != nil && u.answers {
				p.Forget = append(p.Forget, JoinPath(at.path, key))
			}
		}
	}
	return nil
}

// forget drops the result at a place, and reports whether work that succeeded may then be done again.
func (p *restartPlanner) forget(at place) bool {
	p.Forget = append(p.Forget, at.path)
	return at.past.didWork()
}

func (p *restartPlanner) askAnew(approvals []*Node) {
	for _, n := range approvals {
		p.Forget = append(p.Forget, n.Path)
	}
}
