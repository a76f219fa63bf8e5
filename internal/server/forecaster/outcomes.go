package forecaster

import (
	"context"

	"github.com/tejun-scheduler/tejun/internal/rules/forecast"
	"github.com/tejun-scheduler/tejun/internal/rules/need"
	"github.com/tejun-scheduler/tejun/internal/rules/schedule"
	"github.com/tejun-scheduler/tejun/internal/server/store"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// outcomes tell one forecast of the executions that are not in the runs which it plays. Mostly there are none,
// and one query for each date shows that.
type outcomes struct {
	store  *store.Store
	estate *forecast.Estate
	played []int64                      // the runs of the forecast's own date
	none   map[string]map[spec.Ref]bool // by date, the definitions that have no other execution
	read   map[need.Subject]store.Outcome
	err    error // the first failure to read
}

func newOutcomes(db *store.Store, estate *forecast.Estate, date schedule.Date, runs []forecast.StoredRun) *outcomes {
	o := &outcomes{store: db, estate: estate, none: map[string]map[spec.Ref]bool{}, read: map[need.Subject]store.Outcome{}}
	own := date.String()
	for _, run := range runs {
		if run.Header.BusinessDate == own {
			o.played = append(o.played, run.ID())
		}
	}
	return o
}

// latest is a forecast.Site's Outcome.
func (o *outcomes) latest(ctx context.Context, subject need.Subject) (need.Execution, bool) {
	if o.err == nil && o.none[subject.BusinessDate] == nil {
		o.err = o.readDate(ctx, subject.BusinessDate)
	}
	_, isRead := o.read[subject]
	if o.err == nil && !isRead && !o.none[subject.BusinessDate][subject.Ref] {
		o.err = o.readSubjects(ctx, []store.Subject{store.Subject(subject)})
	}
	outcome := o.read[subject]
	return outcome.Execution(), !outcome.Unknown
}

// readDate finds the definitions that need no reading on a date, and reads together the other ones that needs name.
func (o *outcomes) readDate(ctx context.Context, date string) error {
	none, err := o.store.WithoutOtherOutcomes(ctx, date, o.estate.Followed(), o.played)
	if err != nil {
		return err
	}
	o.none[date] = make(map[spec.Ref]bool, len(none))
	for _, ref := range none {
		o.none[date][ref] = true
	}
	var subjects []store.Subject
	for _, needed := range o.estate.Needs() {
		if !o.none[date][needed.Ref] {
			subjects = append(subjects, store.Subject{Ref: needed.Ref, Step: needed.Step, BusinessDate: date})
		}
	}
	if len(subjects) == 0 {
		return nil
	}
	return o.readSubjects(ctx, subjects)
}

func (o *outcomes) readSubjects(ctx context.Context, subjects []store.Subject) error {
	found, err := o.store.Runs().LatestOutcomes(ctx, subjects)
	for i, outcome := range found {
		o.read[need.Subject(subjects[i])] = outcome
	}
	return err
}
