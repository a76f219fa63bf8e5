package record

import (
	"cmp"
	"encoding/json"

	"github.com/tejun-scheduler/tejun/internal/rules/engine"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// A header is the column runs.header. Format 1 is a part of it.
type header struct {
	Version int `json:"v"`

	Revision int64    `json:"revision"`
	Runs     runnable `json:"runs"`
	Name     string   `json:"name,omitempty"`
	Priority *int     `json:"priority,omitempty"`
	Hold     bool     `json:"hold,omitempty"`

	User     string   `json:"user"`
	Groups   []string `json:"groups,omitempty"`
	CausedBy []string `json:"caused_by,omitempty"`

	BusinessDate  string         `json:"business_date"`
	Trigger       string         `json:"trigger,omitempty"`
	ScheduledTime engine.Instant `json:"scheduled_time,omitempty"`
	Due           engine.Instant `json:"due,omitempty"`
	Gated         bool           `json:"gated,omitempty"`
	Ordered       bool           `json:"ordered,omitempty"`

	Calendar string   `json:"calendar,omitempty"`
	TimeZone string   `json:"time_zone,omitempty"`
	Release  []string `json:"release,omitempty"`
	Force    bool     `json:"force,omitempty"`

	Restart *restart `json:"restart,omitempty"`
}

type runnable struct {
	Job    string `json:"job,omitempty"`
	JobSet string `json:"job_set,omitempty"`
}

type restart struct {
	Chain      []int64              `json:"chain"`
	Submitters []string             `json:"submitters"`
	FirstDue   engine.Instant       `json:"first_due,omitempty"`
	Forget     []string             `json:"forget,omitempty"`
	Only       []string             `json:"only,omitempty"`
	NewValues  []string             `json:"new_values,omitempty"`
	Directives map[string]directive `json:"directives,omitempty"`
	Parts      map[int64][]int64    `json:"parts,omitempty"`

	Skip []string `json:"skip,omitempty"` // in format 1, in place of directives
}

func restartOf(r engine.Restart) restart {
	return restart{
		Chain: r.Chain, Submitters: r.Submitters, FirstDue: r.FirstDue, Forget: r.Forget, Only: r.Only, NewValues: r.NewValues,
		Directives: eachValue(r.Directives, directiveOf), Parts: r.Parts,
	}
}

func (s *restart) read(user string) *engine.Restart {
	if s == nil {
		return nil
	}
	r := &engine.Restart{Chain: s.Chain, Submitters: s.Submitters, Forget: s.Forget, FirstDue: s.FirstDue}
	r.Only, r.NewValues, r.Parts = s.Only, s.NewValues, s.Parts
	r.Directives = eachValue(s.Directives, directive.read)
	if len(s.Skip) > 0 {
		r.Directives = skipsOfFormat1(s.Skip, user)
	}
	return r
}

// Header returns what to store of a run's header, other than its inputs, as a value for encoding/json.
func Header(h *engine.Header) any {
	return &header{
		Version:  version,
		Revision: h.Revision, Runs: runnable(h.Runnable), Name: h.Name, Priority: h.Priority, Hold: h.Hold,
		User: h.User, Groups: h.Groups, CausedBy: h.CausedBy,
		BusinessDate: h.BusinessDate, Trigger: h.Trigger, ScheduledTime: h.ScheduledTime, Due: h.Due, Gated: h.Gated,
		Ordered:  h.Ordered,
		Calendar: h.Calendar, TimeZone: h.TimeZone, Release: h.Release, Force: h.Force,
		Restart: optional(restartOf)(h.Restart),
	}
}

// ReadHeader fills in a header, other than its inputs.
func ReadHeader(data []byte, h *engine.Header) error {
	var s header
	err := json.Unmarshal(data, &s)
	h.Revision, h.Runnable, h.Name, h.Priority, h.Hold = s.Revision, spec.Runnable(s.Runs), s.Name, s.Priority, s.Hold
	h.User, h.Groups, h.CausedBy = s.User, s.Groups, s.CausedBy
	h.BusinessDate, h.Trigger, h.ScheduledTime, h.Due, h.Gated = s.BusinessDate, s.Trigger, s.ScheduledTime, s.Due, s.Gated
	h.Ordered = s.Ordered
	h.Calendar, h.TimeZone, h.Release, h.Force = s.Calendar, s.TimeZone, s.Release, s.Force
	h.Restart = s.Restart.read(s.User)
	return cmp.Or(checkVersion(s.Version), err)
}

// inputs are the column runs.inputs. They have the version of the run's header.
type inputs struct {
	Values  values         `json:"values,omitempty"`
	Targets list           `json:"targets,omitempty"`
	Input   list           `json:"input,omitempty"`
	Answers map[int]values `json:"answers,omitempty"`
}

// Inputs returns what to store of a run's inputs, as a value for encoding/json.
func Inputs(in *engine.Inputs) any {
	return &inputs{valuesOf(in.Values), listOf(in.Targets), listOf(in.Input), eachValue(in.Answers, valuesOf)}
}

// ReadInputs fills in a run's inputs.
func ReadInputs(data []byte, in *engine.Inputs) error {
	var s inputs
	err := json.Unmarshal(data, &s)
	*in = engine.Inputs{
		Values: s.Values.read(), Targets: s.Targets.items(), Input: s.Input.items(), Answers: eachValue(s.Answers, values.read),
	}
	return err
}
