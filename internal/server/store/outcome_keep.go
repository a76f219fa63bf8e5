package store

import (
	"context"
	"database/sql"
	"slices"

	"github.com/lib/pq"

	"github.com/tejun-scheduler/tejun/internal/rules/engine"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// An outcomeKey is the key of a row of date_outcomes.
type outcomeKey struct {
	BusinessDate string `json:"business_date"`
	Definition   string `json:"definition"`
	Trigger      string `json:"trigger"`
}

type keptOutcome struct {
	outcomeKey
	Outcome Outcome  `json:"outcome"`
	Steps   stepEnds `json:"steps"`
}

// mostCandidates bounds how many outcomes of one key, each with its steps, are held in memory.
const mostCandidates = 16

// keepOutcomes stores what must outlive some runs, which are whole restart chains. No other transaction may do so meanwhile.
func (t *Tx) keepOutcomes(ctx context.Context, runs []int64) error {
	candidates := map[outcomeKey][]keptOutcome{}
	err := t.Runs().eachStoredRun(ctx, runs, func(run *storedRun) {
		for _, kept := range run.outcomes() {
			key := kept.outcomeKey
			candidates[key] = append(candidates[key], kept)
			if len(candidates[key]) > mostCandidates {
				candidates[key] = []keptOutcome{mergeOutcomes(candidates[key])}
			}
		}
	})
	if err != nil {
		return err
	}
	var dates, definitions, triggers pq.StringArray
	for key := range candidates {
		dates = append(dates, key.BusinessDate)
		definitions = append(definitions, key.Definition)
		triggers = append(triggers, key.Trigger)
	}
	err = eachRow(ctx, t, `
		DELETE FROM date_outcomes WHERE ctid = ANY(ARRAY(
			SELECT (SELECT ctid FROM date_outcomes WHERE (business_date, definition, trigger) = (day, name, fired_by))
			FROM unnest($1::date[], $2::text[], $3::text[]) u (day, name, fired_by)))
		RETURNING `+dateText+`, definition, trigger, outcome, steps`,
		[]any{dates, definitions, triggers}, func(rows *sql.Rows) error {
			var kept keptOutcome
			err := rows.Scan(&kept.BusinessDate, &kept.Definition, &kept.Trigger, fromJSON{&kept.Outcome}, fromJSON{&kept.Steps})
			candidates[kept.outcomeKey] = append(candidates[kept.outcomeKey], kept)
			return err
		})
	if err != nil {
		return err
	}
	var rows []keptOutcome
	for _, all := range candidates {
		rows = append(rows, mergeOutcomes(all))
	}
	return execRows(ctx, t, `INSERT INTO date_outcomes SELECT * FROM json_populate_recordset(NULL::date_outcomes, $1)`, rows)
}

// mergeOutcomes keeps the one that counts, and whether any has started.
func mergeOutcomes(all []keptOutcome) keptOutcome {
	outcomes := make([]Outcome, len(all))
	for i, kept := range all {
		outcomes[i] = kept.Outcome
	}
	merged := all[slices.Index(outcomes, latestOutcome(outcomes))]
	merged.Outcome.Started = slices.ContainsFunc(outcomes, func(o Outcome) bool { return o.Started })
	return merged
}

// outcomes has one for each definition that the run has an execution of.
func (r *storedRun) outcomes() (all []keptOutcome) {
	if r.header.Ordered {
		return nil
	}
	executions := map[spec.Runnable][]*engine.Record{}
	children := map[int64][]*engine.Record{}
	for _, n := range r.nodes {
		if isExecution(&n.Record) {
			executions[runnableOf(&n.Record)] = append(executions[runnableOf(&n.Record)], &n.Record)
		}
		if !n.IsIteration() && !n.IsForTarget() { // no need can name what is inside those
			children[n.Parent] = append(children[n.Parent], &n.Record)
		}
	}
	for definition, records := range executions {
		kept := keptOutcome{
			outcomeKey: outcomeKey{r.header.BusinessDate, definition.Ref().String(), r.header.Trigger},
			Outcome:    r.outcomeOf(r.nodes[0].ID, records),
			Steps:      stepEnds{},
		}
		for below := slices.Clone(children[kept.Outcome.Request]); definition.JobSet != "" && len(below) > 0; below = below[1:] {
			kept.Steps.add(kept.Outcome.Path, below[0])
			below = append(below, children[below[0].ID]...)
		}
		all = append(all, kept)
	}
	return all
}
