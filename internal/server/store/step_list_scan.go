package store

import (
	"context"
	"database/sql"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/lib/pq"

	"github.com/tejun-scheduler/tejun/internal/rules/engine"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// A scan reads one index of step_index, newest first, once for each of some values.
type scan struct {
	rows   string // the table and the condition that picks the index. It has the value as "value"
	values []string
}

// A way is some scans that together lead to all that one filter matches.
type way []scan

func scanOf(condition string, values ...string) scan {
	return scan{`step_index WHERE ` + condition, values}
}

func tagScan(tags []string) scan { return scanOf(`tag <> '' AND tag = value`, tags...) }

// unfinishedScan leads to the requests in a state that passes. Only unfinished runs have those.
func unfinishedScan(states []spec.State) scan {
	return scan{`(
		SELECT i.* FROM (
			SELECT DISTINCT root_id AS run, seq / 32 * 32 AS start
			FROM unnest('{` + strings.Join(stateArray(spec.UnfinishedStates), ",") + `}'::text[]) unfinished,
				LATERAL (SELECT id FROM runs WHERE state = unfinished OFFSET 0) h,
				LATERAL (SELECT root_id, seq FROM requests
					WHERE root_id = h.id AND state = ANY(string_to_array(value, ',')) OFFSET 0) r
			) span,
			LATERAL (SELECT * FROM step_index WHERE root_id = run AND from_seq BETWEEN start AND start + 31 OFFSET 0) i
		) step_index WHERE tag = ''`, []string{strings.Join(stateArray(states), ",")}}
}

func (f *StepFilter) agentTags() []string { return []string{agentTag(f.Agent).String()} }

func (f *StepFilter) targetTags() []string {
	return []string{targetTag(f.Target).String(), targetTag(anyTarget).String()}
}

// ways has one for each filter that an index serves.
func (s *stepSearch) ways(ctx context.Context) (ways []way, err error) {
	if s.needsStateTag() {
		ways = append(ways, stateWay(s.States))
	}
	switch {
	case s.Definitions != nil && s.BusinessDate != "":
		date := pq.QuoteLiteral(s.BusinessDate)
		ways = append(ways, way{scanOf(`tag IN ('', 'kept') AND business_date = `+date+` AND definition = value`, s.Definitions...)})
	case s.Definitions != nil:
		ways = append(ways, way{scanOf(`tag = '' AND definition = value`, s.Definitions...)})
	case s.BusinessDate != "":
		ways = append(ways, way{scanOf(`tag = '' AND business_date = value::date`, s.BusinessDate)})
	}
	if s.Target != "" {
		ways = append(ways, way{tagScan(s.targetTags())})
	}
	if s.Agent != "" {
		ways = append(ways, way{tagScan(s.agentTags())})
	}
	if s.Application != "" {
		ways = append(ways, way{scanOf(`tag = '' AND application = value`, s.Application)})
	}
	if err := s.findReadable(ctx); err != nil {
		return nil, err
	}
	if s.mayBeReadable != nil {
		ways = append(ways, way{
			scanOf(`tag = '' AND submitted_by = value`, s.Readable.Submitter),
			scanOf(`tag = '' AND run_definition = value`, s.mayBeReadable...),
		})
	}
	if len(ways) == 0 {
		ways = append(ways, way{scanOf(`tag = ''`, "")})
	}
	return ways, nil
}

// findReadable fills in mayBeReadable, unless the caller may read too many definitions for a scan each.
func (s *stepSearch) findReadable(ctx context.Context) error {
	const tooMany = 1000
	if s.Readable.Submitter == "" || len(s.Readable.Kinds) > 0 {
		return nil
	}
	definitions, err := collect(ctx, s.reader.q, single[string], `
		SELECT kind || '/' || name FROM definitions WHERE kind IN ('jobs', 'job-sets') AND category = ANY($1)
		UNION SELECT unnest($2::text[]) LIMIT $3`,
		pq.StringArray(s.Readable.Categories), pq.StringArray(s.Readable.Definitions), tooMany)
	if len(definitions) < tooMany {
		s.mayBeReadable = append([]string{}, definitions...)
	}
	return err
}

// needsStateTag reports whether every match has a state's tag, or else is unfinished.
func (f *StepFilter) needsStateTag() bool {
	return f.States != nil && !slices.Contains(f.States, spec.Succeeded)
}

func splitStates(states []spec.State) (tags []string, unfinished []spec.State) {
	for _, state := range states {
		if state.Ended() {
			tags = append(tags, stateTag(state).String())
		} else {
			unfinished = append(unfinished, state)
		}
	}
	return tags, unfinished
}

func stateWay(states []spec.State) (w way) {
	tags, unfinished := splitStates(states)
	if unfinished != nil {
		w = append(w, unfinishedScan(unfinished))
	}
	return append(w, tagScan(tags))
}

// parameters numbers the values of a query as it is put together.
type parameters []any

func (p *parameters) bind(value any) string {
	*p = append(*p, value)
	return fmt.Sprintf("$%d", len(*p))
}

func (p *parameters) bindTexts(texts ...string) string {
	storable := make(pq.StringArray, len(texts))
	for i, text := range texts {
		storable[i] = wire.Storable(text)
	}
	return p.bind(storable) + "::text[]"
}

// latestCreation bounds the executions of a row i more closely than its newest does, once its run has ended.
const latestCreation = `least(newest, (SELECT (extract(epoch FROM ended_at) * 1000000)::int8 FROM runs WHERE id = i.root_id))`

// chunk reads about size rows that may cover executions at or before from. It returns those that the other filters
// allow, and a bound: any execution between that and from is in one of them. The bound is zero if no rows are left.
func (s *stepSearch) chunk(ctx context.Context, w way, from StepPosition, size int) (leads []stepLead, bound StepPosition, err error) {
	values := 0
	for _, sc := range w {
		values += len(sc.values)
	}
	each := max(2, size/int(math.Sqrt(float64(values))))

	var args parameters
	within := fmt.Sprintf(`newest BETWEEN %s AND %s AND (oldest, root_id, from_seq) <= (%s, %s, %s)`,
		args.bind(s.Since), args.bind(from.Created+stepWindow), args.bind(from.Created), args.bind(from.Run), args.bind(from.Seq))
	allowed := s.conditions(&args)
	var queries []string
	for number, sc := range w {
		queries = append(queries, fmt.Sprintf(`
			SELECT %d, place, newest, root_id, from_seq, CASE WHEN %s THEN `+latestCreation+` ELSE 0 END
			FROM unnest(%s) WITH ORDINALITY v (value, place),
			LATERAL (SELECT * FROM %s AND %s ORDER BY newest DESC, root_id DESC, from_seq DESC LIMIT %d) i`,
			number, allowed, args.bindTexts(sc.values...), sc.rows, within, each))
	}
	counts := map[[2]int]int{}
	err = eachRow(ctx, s.reader.q, strings.Join(queries, " UNION ALL "), args, func(rows *sql.Rows) error {
		var source [2]int
		var lead stepLead
		var latest engine.Instant // zero if the filters do not allow the row
		if err := rows.Scan(&source[0], &source[1], &lead.last.Created, &lead.last.Run, &lead.fromSeq, &latest); err != nil {
			return err
		}
		lead.last.Seq = lead.fromSeq | (stepSpan - 1)
		if latest != 0 {
			leads = append(leads, stepLead{StepPosition{latest, lead.last.Run, lead.last.Seq}, lead.fromSeq})
		}
		s.spent++
		counts[source]++
		if counts[source] == each && lead.last.compare(bound) > 0 { // this value has more rows, none of them later
			bound = lead.last
		}
		return nil
	})
	return leads, bound, err
}

// conditions is an expression that is true of a row i of step_index if it can lead to a match. The cheap tests come first.
func (s *stepSearch) conditions(args *parameters) string {
	f := &s.StepFilter
	tests := []string{`tag <> 'kept'`}
	if f.Definitions != nil {
		tests = append(tests, `definition = ANY(`+args.bindTexts(f.Definitions...)+`)`)
	}
	if f.BusinessDate != "" {
		tests = append(tests, `business_date = `+args.bind(f.BusinessDate))
	}
	if f.Application != "" {
		tests = append(tests, `application = `+args.bind(wire.Storable(f.Application)))
	}
	if s.mayBeReadable != nil {
		tests = append(tests,
			`(submitted_by = `+args.bind(f.Readable.Submitter)+` OR run_definition = ANY(`+args.bindTexts(s.mayBeReadable...)+`))`)
	}
	if r := f.Readable; r.Submitter != "" {
		tests = append(tests, fmt.Sprintf(`(submitted_by = %s OR split_part(run_definition, '/', 1) = ANY(%s)
			OR run_definition = ANY(%s) OR (SELECT `+runCategory+` FROM runs h WHERE id = i.root_id) = ANY(%s))`,
			args.bind(r.Submitter), args.bindTexts(r.Kinds...), args.bindTexts(r.Definitions...), args.bindTexts(r.Categories...)))
	}
	// Here and elsewhere, tag || '' keeps the planner to the index by run.
	tagged := func(tags []string) string {
		return fmt.Sprintf(`(tag = ANY(%[1]s) OR EXISTS (SELECT FROM step_index
			WHERE root_id = i.root_id AND from_seq BETWEEN i.from_seq & ~31 AND i.from_seq | 31 AND tag || '' = ANY(%[1]s) OFFSET 0))`,
			args.bindTexts(tags...))
	}
	if f.needsStateTag() {
		tags, unfinished := splitStates(f.States)
		test := tagged(tags)
		if unfinished != nil {
			test = `((SELECT ended_at IS NULL FROM runs WHERE id = i.root_id) OR ` + test + `)`
		}
		tests = append(tests, test)
	}
	if f.Agent != "" {
		tests = append(tests, tagged(f.agentTags()))
	}
	if f.Target != "" {
		tests = append(tests, tagged(f.targetTags()))
	}
	return strings.Join(tests, " AND ")
}
