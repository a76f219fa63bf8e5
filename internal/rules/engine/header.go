package engine

import "github.com/tejun-scheduler/tejun/server/spec"

// A Header is what never changes about a run.
type Header struct {
	Revision int64 // pins the definitions
	Runnable spec.Runnable
	Name     string
	Priority *int
	Hold     bool

	User          string
	Groups        []string
	BusinessDate  string
	Trigger       string
	ScheduledTime Instant
	CausedBy      []string // others who caused the run or chose its inputs; like its submitters, they cannot approve it
	Due           Instant  // default: when it is submitted
	Gated         bool     // it waits for its trigger to release it
	Ordered       bool     // it is gated, and keeps a place for the run of a coming time; see ordered.go

	Calendar, TimeZone string   // its trigger's, which hold where its definitions name none
	Release            []string // the paths that are free of their not_before, not_after and needs, or ReleaseAll
	Force              bool     // once_per_business_date does not hold

	Restart *Restart

	Inputs
}

// Inputs are the part of a Header that can be large. They are stored apart, and read only to advance or repeat the run.
type Inputs struct {
	Values  Values
	Targets []string
	Input   []string
	Answers map[int]Values // the root's sources, as a resubmitted run had them; those of submission count
}

// Following returns the header of a run that follows from this one: the same submission and
// business date, due now. Whoever caused this one has chosen the inputs of that one too.
func (h *Header) Following(user string, groups []string) *Header {
	return &Header{
		Revision: h.Revision, Runnable: h.Runnable, Name: h.Name, CausedBy: h.Causers(),
		Inputs:   Inputs{Values: h.Values, Targets: h.Targets, Input: h.Input},
		Priority: h.Priority, User: user, Groups: groups, BusinessDate: h.BusinessDate, ScheduledTime: h.ScheduledTime,
		Calendar: h.Calendar, TimeZone: h.TimeZone,
	}
}

// RestartOf is the run that this one restarts, or 0.
func (h *Header) RestartOf() int64 {
	if h.Restart == nil {
		return 0
	}
	return h.Restart.Chain[len(h.Restart.Chain)-1]
}

// Causers lists everyone who submitted or caused the run, or an earlier one that it follows from.
func (h *Header) Causers() []string {
	users := append([]string{h.User}, h.CausedBy...)
	if h.Restart != nil {
		users = append(users, h.Restart.Submitters...)
	}
	return distinct(users)
}

// IsBackfill reports whether a run, or the first of its restart chain, was made by a backfill.
func (h *Header) IsBackfill() bool {
	due := h.Due
	if h.Restart != nil {
		due = h.Restart.FirstDue
	}
	return h.Trigger != "" && h.ScheduledTime != 0 && due > h.ScheduledTime
}

// IsFiring reports whether a trigger made the run. A restart, a resubmit or a rerun of that one has its trigger too, but no Due.
func (h *Header) IsFiring() bool { return h.Trigger != "" && h.Due != 0 && h.Restart == nil }
