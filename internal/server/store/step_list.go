package store

import (
	"cmp"
	"context"
	"database/sql"
	"maps"
	"math"
	"slices"

	"github.com/lib/pq"

	"github.com/tejun-scheduler/tejun/internal/rules/engine"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// A StepFilter chooses executions. What is empty, or nil, chooses all.
type StepFilter struct {
	Definitions                              []string
	States                                   []spec.State
	BusinessDate, Agent, Target, Application string
	Since, Until                             engine.Instant
	Readable                                 Readable

	From  StepPosition // where the page starts; zero for the first
	Limit int
}

// A StepPosition is a place in the order of executions.
type StepPosition struct {
	Created engine.Instant
	Run     int64
	Seq     int
}

// PositionOf is the place of an execution.
func PositionOf(row RunRow) StepPosition { return StepPosition{row.Created, row.Run, row.Seq} }

func (p StepPosition) compare(q StepPosition) int {
	return cmp.Or(cmp.Compare(p.Created, q.Created), cmp.Compare(p.Run, q.Run), cmp.Compare(p.Seq, q.Seq))
}

func newestFirst(p, q StepPosition) int { return q.compare(p) }

// endOf is the place of the last execution that an instant can have.
func endOf(at engine.Instant) StepPosition { return StepPosition{at, math.MaxInt64, math.MaxInt32} }

const (
	firstChunk   = 64 // rows of step_index
	rowsPerRead  = 64 // of those, how many have their requests read at a time
	searchBudget = 3000
)

// Steps reads a page of executions, newest first, and says where the next starts, or zero at the end. Kept results are
// left out. Filters that each match much, and together little, may use up searchBudget: the page is then short.
func (s *Store) Steps(ctx context.Context, f StepFilter) (page []StoredRequest, next StepPosition, err error) {
	search := stepSearch{
		StepFilter: f, reader: s.Runs(), found: map[StepPosition]int64{}, read: map[stepLead]bool{}, listHasTarget: map[string]bool{},
	}
	if next, err = search.run(ctx); err != nil {
		return nil, next, err
	}
	var ids []int64
	for position, id := range search.found {
		if position.compare(next) > 0 {
			ids = append(ids, id)
		}
	}
	page, err = s.RequestsByID(ctx, ids)
	slices.SortFunc(page, func(a, b StoredRequest) int { return newestFirst(PositionOf(a.RunRow), PositionOf(b.RunRow)) })
	return page, next, err
}

// A stepSearch walks back through step_index. Any one filter's index leads to all that the filters match together, and
// the planner cannot tell which is the shortest way. So they take turns, each going on from where the last has got to.
type stepSearch struct {
	StepFilter
	reader RunReader

	found map[StepPosition]int64 // the newest matches so far, and one more than a page at most
	read  map[stepLead]bool
	spent int // rows of step_index

	mayBeReadable []string        // if not nil, the definitions that the caller may read or that have been in a category that they may
	listHasTarget map[string]bool // by the digest of a long list
}

// A stepLead is a row of step_index that may lead to matches.
type stepLead struct {
	last    StepPosition // no execution that it covers is later
	fromSeq int
}

// run fills found, and returns where the next page starts.
func (s *stepSearch) run(ctx context.Context) (next StepPosition, err error) {
	if s.From == (StepPosition{}) {
		s.From = endOf(math.MaxInt64 - stepWindow)
	}
	if s.Until != 0 && s.Until <= s.From.Created {
		s.From = endOf(s.Until - 1)
	}
	ways, err := s.ways(ctx)
	if err != nil {
		return next, err
	}
	// All that is later than reached has been looked at.
	reached := s.From
	for turn := 0; ; turn++ {
		size := firstChunk << min(turn/len(ways), 24)
		leads, bound, err := s.chunk(ctx, ways[turn%len(ways)], reached, size)
		if err != nil {
			return next, err
		}
		if bound, err = s.follow(ctx, leads, bound); err != nil {
			return next, err
		}
		if bound.compare(reached) < 0 {
			reached = bound
		}
		switch extra, full := s.firstBeyondPage(); {
		case full && extra.compare(reached) >= 0:
			return extra, nil
		case reached == StepPosition{}:
			return reached, nil
		case s.spent >= searchBudget && reached.Created < s.From.Created:
			return endOf(reached.Created), nil // which names no run, since the caller may not read the one that it has got to
		}
	}
}

// firstBeyondPage drops what the page has no room for, but for the newest of that.
func (s *stepSearch) firstBeyondPage() (position StepPosition, full bool) {
	if len(s.found) <= s.Limit {
		return position, false
	}
	positions := slices.SortedFunc(maps.Keys(s.found), newestFirst)
	for _, older := range positions[s.Limit+1:] {
		delete(s.found, older)
	}
	return positions[s.Limit], true
}

// follow reads the requests of those leads that are later than bound, newest first, until the page is sure.
// It returns how far it has got.
func (s *stepSearch) follow(ctx context.Context, leads []stepLead, bound StepPosition) (StepPosition, error) {
	leads = slices.DeleteFunc(leads, func(lead stepLead) bool { return s.read[lead] || lead.last.compare(bound) <= 0 })
	slices.SortFunc(leads, func(a, b stepLead) int { return newestFirst(a.last, b.last) })
	for count := rowsPerRead / 8; len(leads) > 0; count = min(2*count, rowsPerRead) {
		if extra, full := s.firstBeyondPage(); full && extra.compare(leads[0].last) >= 0 {
			return leads[0].last, nil
		}
		some := leads[:min(count, len(leads))]
		if err := s.readRequests(ctx, some); err != nil {
			return bound, err
		}
		leads = leads[len(some):]
	}
	return bound, nil
}

func (s *stepSearch) readRequests(ctx context.Context, leads []stepLead) error {
	var runs, seqs pq.Int64Array
	for _, lead := range leads {
		runs, seqs = append(runs, lead.last.Run), append(seqs, int64(lead.fromSeq))
		s.read[lead] = true
	}
	tags := `NULL::text[]`
	if s.Agent != "" || s.Target != "" {
		tags = `ARRAY(SELECT tag FROM step_index WHERE root_id = r.root_id AND from_seq = r.seq)`
	}
	text := `SELECT ` + recordColumns + `, ` + tags + ` FROM ` + spansOf(`
		SELECT * FROM unnest($1::int8[], $2::int4[]) u (root_id, from_seq) WHERE (SELECT true FROM runs WHERE id = root_id)`) + `
		WHERE $3::text[] IS NULL OR state = ANY($3)`
	var unsure []RunRow
	err := eachRow(ctx, s.reader.q, text, []any{runs, seqs, stateArray(s.States)}, func(rows *sql.Rows) error {
		var row RunRow
		var tags pq.StringArray
		// A request that cannot be decoded is left out, and does not take the list with it.
		if rows.Scan(append(recordFields(&row), &tags)...) != nil || !s.matches(row, tags) {
			return nil
		}
		if s.Target == "" || slices.Contains(tags, targetTag(s.Target).String()) {
			s.found[PositionOf(row)] = row.ID
		} else if row.Detail != nil {
			unsure = append(unsure, row)
		}
		return nil
	})
	for i := 0; i < len(unsure) && err == nil; i++ {
		var has bool
		has, err = s.hasTarget(ctx, unsure[i])
		if has {
			s.found[PositionOf(unsure[i])] = unsure[i].ID
		}
	}
	return err
}

// hasTarget reports whether a request was given the filter's target, or its task names that.
func (s *stepSearch) hasTarget(ctx context.Context, row RunRow) (bool, error) {
	stub, isLong := engine.StubOf(row.Detail.Targets)
	if !isLong || row.Detail.Target == s.Target {
		return row.Detail.Target == s.Target || slices.Contains(row.Detail.Targets, s.Target), nil
	}
	has, known := s.listHasTarget[stub.Digest]
	if known {
		return has, nil
	}
	lists, err := s.reader.Lists(ctx, row.Run, []engine.Stub{stub})
	s.listHasTarget[stub.Digest] = slices.Contains(lists[stub.Digest], s.Target)
	return s.listHasTarget[stub.Digest], err
}

func stateArray(states []spec.State) (names pq.StringArray) {
	for _, state := range states {
		names = append(names, string(state))
	}
	return names
}

// matches checks what a row of step_index is not sure of, but for the target. tags are those of the rows that start at the request.
func (f *StepFilter) matches(row RunRow, tags []string) bool {
	r := row.Record
	switch {
	case !isExecution(r), r.ReusedFrom != 0, r.Created < f.Since, PositionOf(row).compare(f.From) > 0:
		return false
	case f.Definitions != nil && !slices.Contains(f.Definitions, runnableOf(r).Ref().String()):
		return false
	case f.Application != "" && r.Application != f.Application:
		return false
	}
	return f.Agent == "" || slices.Contains(slices.Collect(ownAgents(r)), f.Agent) || slices.Contains(tags, agentTag(f.Agent).String())
}
