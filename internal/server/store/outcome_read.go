package store

import (
	"context"
	"database/sql"
	"maps"
	"slices"

	"github.com/lib/pq"

	"github.com/tejun-scheduler/tejun/internal/rules/engine"
	"github.com/tejun-scheduler/tejun/internal/rules/need"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// A Subject is a job, a job set or a job set's step, for one business date.
type Subject struct {
	spec.Ref
	Step         string // a path from the job set, or empty
	BusinessDate string
}

func (s Subject) whole() Subject { return Subject{Ref: s.Ref, BusinessDate: s.BusinessDate} }

// LatestOutcomes says, for each subject, how its latest execution stands: as a root or as a step, and whether or not
// retention has deleted it. A step is looked for in its job set's latest execution. Kept results count.
// Subjects that have had no execution cost three queries in all; the others cost a few each.
func (r RunReader) LatestOutcomes(ctx context.Context, subjects []Subject) ([]Outcome, error) {
	index := map[Subject]int{}
	var wholes []Subject
	var dates []string
	for _, subject := range subjects {
		if _, known := index[subject.whole()]; !known {
			index[subject.whole()] = len(wholes)
			wholes, dates = append(wholes, subject.whole()), append(dates, subject.BusinessDate)
		}
	}
	unindexed, err := r.unindexedAmong(ctx, dates)
	if err != nil {
		return nil, err
	}
	candidates, err := r.recentOutcomes(ctx, wholes)
	if err != nil {
		return nil, err
	}
	// These are read last, since retention stores them as it deletes a run.
	err = r.eachDeletedOutcome(ctx, wholes, func(i int, outcome Outcome) { candidates[i] = append(candidates[i], outcome) })
	if err != nil {
		return nil, err
	}
	outcomes := make([]Outcome, len(subjects))
	for i, subject := range subjects {
		found := candidates[index[subject.whole()]]
		if unindexed[subject.BusinessDate] || slices.ContainsFunc(found, func(o Outcome) bool { return o.Unknown }) {
			outcomes[i].Unknown = true
			continue
		}
		outcomes[i] = latestOutcome(found)
		if subject.Step != "" && outcomes[i].Run.ID != 0 {
			outcomes[i], err = r.stepOutcome(ctx, subject, outcomes[i])
			if err != nil {
				return nil, err
			}
		}
	}
	return outcomes, nil
}

// AllOutcomes lists a definition's outcomes on some business dates: one for each run that has an execution of it, and
// those that retention has kept. A date on which history cannot tell has an Unknown one, with only its BusinessDate.
func (r RunReader) AllOutcomes(ctx context.Context, definition spec.Ref, dates ...string) ([]Outcome, error) {
	return r.outcomesOn(ctx, definition, dates, (*storedRun).summary)
}

// EachOutcome is AllOutcomes with one for each execution. A run's summary would not do for once_per_business_date:
// there, a later request that was refused or skipped hides the one that did the work.
func (r RunReader) EachOutcome(ctx context.Context, definition spec.Ref, date string) ([]Outcome, error) {
	return r.outcomesOn(ctx, definition, []string{date}, (*storedRun).eachOutcome)
}

func (r RunReader) outcomesOn(ctx context.Context, definition spec.Ref, dates []string, read outcomeReader) ([]Outcome, error) {
	unindexed, err := r.unindexedAmong(ctx, dates)
	if err != nil {
		return nil, err
	}
	outcomes, err := r.outcomesAt(ctx, definition, dates, read, `
		SELECT root_id, from_seq FROM unnest($2::date[]) day, LATERAL (
			SELECT root_id, from_seq FROM step_index
			WHERE business_date = day AND definition = $1 AND tag IN ('', 'kept') OFFSET 0) i`, pq.StringArray(dates))
	if err != nil {
		return nil, err
	}
	subjects := make([]Subject, len(dates))
	for i, date := range dates {
		subjects[i] = Subject{Ref: definition, BusinessDate: date}
		if unindexed[date] {
			outcomes = append(outcomes, Outcome{Unknown: true, BusinessDate: date})
		}
	}
	err = r.eachDeletedOutcome(ctx, subjects, func(_ int, outcome Outcome) { outcomes = append(outcomes, outcome) })
	return outcomes, err
}

func (r RunReader) unindexedAmong(ctx context.Context, dates []string) (map[string]bool, error) {
	found, err := collect(ctx, r.q, single[string],
		`SELECT `+dateText+` FROM unindexed_dates WHERE business_date = ANY($1::date[])`, pq.StringArray(dates))
	unindexed := map[string]bool{}
	for _, date := range found {
		unindexed[date] = true
	}
	return unindexed, err
}

// subjectArrays are the parameters $1 and $2 of subjectRows.
func subjectArrays(subjects []Subject) []any {
	var definitions, dates pq.StringArray
	for _, subject := range subjects {
		definitions, dates = append(definitions, subject.String()), append(dates, subject.BusinessDate)
	}
	return []any{definitions, dates}
}

const subjectRows = `unnest($1::text[], $2::date[]) WITH ORDINALITY s (name, day, place)`

// recentOutcomes gives, for each subject, the outcomes in enough of its newest runs that the latest is among them.
func (r RunReader) recentOutcomes(ctx context.Context, subjects []Subject) ([][]Outcome, error) {
	type indexed struct {
		place  int
		run    int64
		newest engine.Instant
	}
	outcomes := make([][]Outcome, len(subjects))
	read := make([]map[int64]bool, len(subjects))
	open := make([]int, len(subjects))
	for i := range open {
		open[i], read[i] = i, map[int64]bool{}
	}
	for limit := 2; len(open) > 0; limit *= 8 {
		asked := make([]Subject, len(open))
		for place, i := range open {
			asked[place] = subjects[i]
		}
		rows, err := collect(ctx, r.q, func(row *indexed) []any { return []any{&row.place, &row.run, &row.newest} }, `
			SELECT place - 1, root_id, newest FROM `+subjectRows+`, LATERAL (
				SELECT root_id, newest FROM step_index WHERE business_date = day AND definition = name AND tag IN ('', 'kept')
				ORDER BY newest DESC LIMIT $3) i
			ORDER BY place, newest DESC`, append(subjectArrays(asked), limit)...)
		if err != nil {
			return nil, err
		}
		var unsettled []int
		for len(rows) > 0 {
			i, count := open[rows[0].place], 0
			var runs pq.Int64Array
			for ; count < len(rows) && rows[count].place == rows[0].place; count++ {
				if run := rows[count].run; !read[i][run] {
					runs, read[i][run] = append(runs, run), true
				}
			}
			found, err := r.outcomesAt(ctx, subjects[i].Ref, []string{subjects[i].BusinessDate}, (*storedRun).summary, `
				SELECT root_id, from_seq FROM step_index
				WHERE root_id = ANY($2) AND definition || '' = $1 AND tag || '' IN ('', 'kept')`, runs)
			if err != nil {
				return nil, err
			}
			outcomes[i] = append(outcomes[i], found...)
			latest := latestOutcome(outcomes[i])
			if count == limit && (latest.State == spec.Skipped || latest.Created < rows[count-1].newest) {
				unsettled = append(unsettled, i)
			}
			rows = rows[count:]
		}
		open = unsettled
	}
	return outcomes, nil
}

// spansOf reads, once each, the requests that some rows of step_index lead to.
func spansOf(rows string) string {
	return `(SELECT root_id, min(from_seq) AS from_seq FROM (` + rows + `) i GROUP BY root_id, from_seq / 32, from_seq = 0) span,
		LATERAL (
			SELECT * FROM requests
			WHERE root_id = span.root_id AND seq BETWEEN from_seq AND CASE from_seq WHEN 0 THEN 0 ELSE from_seq | 31 END OFFSET 0) r`
}

// outcomesAt reads a definition's outcome in each run that a query of step_index leads to. The query has the
// definition as $1. If a request cannot be decoded, each of the dates gets an Unknown outcome.
func (r RunReader) outcomesAt(
	ctx context.Context, definition spec.Ref, dates []string, read outcomeReader, rows string, arg any,
) ([]Outcome, error) {
	executions := map[int64][]*engine.Record{}
	damaged, err := r.eachDecodable(ctx, func(row RunRow) {
		if isExecution(row.Record) && runnableOf(row.Record).Ref() == definition {
			row.Output, row.Detail = nil, nil
			executions[row.Run] = append(executions[row.Run], row.Record)
		}
	}, `SELECT `+recordColumns+` FROM `+spansOf(rows), definition.String(), arg)
	if err != nil || len(executions) == 0 && !damaged {
		return nil, err
	}
	runs, err := r.storedHeads(ctx, slices.Collect(maps.Keys(executions)))
	var outcomes []Outcome
	for id, run := range runs {
		if run == nil {
			damaged = true
			continue
		}
		if run.header.Ordered { // it only keeps a place
			continue
		}
		slices.SortFunc(executions[id], func(a, b *engine.Record) int { return a.Seq - b.Seq })
		outcomes = append(outcomes, read(run, id, executions[id])...)
	}
	for i := 0; damaged && i < len(dates); i++ {
		outcomes = append(outcomes, Outcome{Unknown: true, BusinessDate: dates[i]})
	}
	return outcomes, err
}

func (r RunReader) eachDeletedOutcome(ctx context.Context, subjects []Subject, f func(place int, outcome Outcome)) error {
	return eachRow(ctx, r.q, `
		SELECT place - 1, outcome FROM `+subjectRows+`,
		LATERAL (SELECT outcome FROM date_outcomes WHERE business_date = day AND definition = name OFFSET 0) o`,
		subjectArrays(subjects), func(rows *sql.Rows) error {
			var place int
			outcome := Outcome{Deleted: true}
			if err := rows.Scan(&place, fromJSON{&outcome}); err != nil {
				return err
			}
			f(place, outcome)
			return nil
		})
}

// stepOutcome finds a step below an execution of its job set.
func (r RunReader) stepOutcome(ctx context.Context, subject Subject, set Outcome) (Outcome, error) {
	steps := stepEnds{}
	if set.Deleted {
		err := eachRow(ctx, r.q, `SELECT steps FROM date_outcomes WHERE (business_date, definition, trigger) = ($1, $2, $3)`,
			[]any{subject.BusinessDate, subject.String(), set.Run.Trigger},
			func(rows *sql.Rows) error { return rows.Scan(fromJSON{&steps}) })
		return steps.outcomeAt(set, subject.Step), err
	}
	var paths pq.StringArray
	for _, path := range need.PathsDownTo(subject.Step) {
		paths = append(paths, engine.JoinPath(set.Path, path))
	}
	damaged, err := r.eachDecodable(ctx, func(row RunRow) { steps.add(set.Path, row.Record) },
		`SELECT `+recordColumns+` FROM requests r WHERE root_id = $1 AND path = ANY($2) ORDER BY seq`, set.Run.ID, paths)
	if damaged {
		return Outcome{Unknown: true}, err
	}
	return steps.outcomeAt(set, subject.Step), err
}
