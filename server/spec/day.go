package spec

import (
	"time"

	"github.com/tejun-scheduler/tejun/internal/rules/schedule"
)

// Timing ties a job, a job set or a step to its business day. A step's and its body's both hold.
type Timing struct {
	NotBefore DayTime `json:"not_before,omitempty" doc:"It starts no earlier than this time of its business date: 22:00, 25:30, or +1 05:00 for the next open day."`
	NotAfter  DayTime `json:"not_after,omitempty" doc:"It ends EXPIRED if it has not started by this time of its business date."`
	Deadline  DayTime `json:"deadline,omitempty" doc:"It should have ended well by this time of its business date."`
	Needs     []Need  `json:"needs,omitempty" block:"needs" doc:"What must have happened in other runs before it starts."`
}

// Timed reports whether it gives a time or a need.
func (t *Timing) Timed() bool {
	return t.NotBefore != "" || t.NotAfter != "" || t.Deadline != "" || len(t.Needs) > 0
}

// A DayTime is a time counted from a business date's midnight, kept as it was written: 25:30, or +1 05:00.
type DayTime string

// Parse reads a time that is not empty.
func (t DayTime) Parse() (schedule.DayTime, error) { return schedule.ParseDayTime(string(t)) }

// A Need is an outcome, in another run, that something waits for.
type Need struct {
	Runnable
	Step               string  `json:"step,omitempty" doc:"With job_set: the path of one of its steps, such as load/accrue."`
	BusinessDateOffset int     `json:"business_date_offset,omitempty" minimum:"-366" maximum:"366" doc:"Open days added to this run's business date: -1 for the day before."`
	States             []State `json:"states,omitempty" enum:"SUCCEEDED,WARNING,ERROR,ABORTED,EXPIRED,CANCELLED,TERMINATED,SKIPPED" doc:"The end states that meet it. Default: SUCCEEDED and SKIPPED."`
}

// A DayRule matches the business dates for which all that it gives holds.
type DayRule struct {
	Weekdays     []string `json:"weekdays,omitempty" enum:"mon,tue,wed,thu,fri,sat,sun" doc:"Days of the week."`
	Months       []int    `json:"months,omitempty" minimum:"1" maximum:"12" doc:"Months, 1-12."`
	Days         []int    `json:"days,omitempty" minimum:"-31" maximum:"31" doc:"Days of the month; -1 is the last."`
	BusinessDays []int    `json:"business_days,omitempty" minimum:"-31" maximum:"31" doc:"The nth open days of the month, in the job set's calendar; -1 is the last."`
	Calendar     string   `json:"calendar,omitempty" ref:"calendars" doc:"Days that are open in this calendar."`
}

// Compile returns the rule for matching dates. openIn is the calendar that the rule names, or nil.
func (r *DayRule) Compile(openIn *schedule.Calendar) schedule.DayRule {
	return schedule.DayRule{
		Weekdays: weekdaysOf(r.Weekdays), Months: r.Months, Days: r.Days, BusinessDays: r.BusinessDays, OpenIn: openIn,
	}
}

func (s *JobSetStep) hasDayRules() bool { return len(s.RunOn)+len(s.SkipOn) > 0 }

// DayRules compiles the step's run_on and skip_on. calendar gives a calendar by its name, and nil for none.
func (s *JobSetStep) DayRules(calendar func(name string) *schedule.Calendar) schedule.DayRules {
	compile := func(rules []DayRule) (compiled []schedule.DayRule) {
		for i := range rules {
			compiled = append(compiled, rules[i].Compile(calendar(rules[i].Calendar)))
		}
		return compiled
	}
	return schedule.DayRules{RunOn: compile(s.RunOn), SkipOn: compile(s.SkipOn)}
}

// DayStart returns how long after midnight a checked calendar's days start: 0 if it does not say.
func (c *Calendar) DayStart() time.Duration {
	start, _ := schedule.ParseDayStart(c.DayStartsAt)
	return start
}

// A MaintenanceWindow is a freeze that recurs.
type MaintenanceWindow struct {
	Meta
	On       []string `json:"on,omitempty" doc:"Selectors of what it freezes: jobs/load, category/finance, agents/db1 or targets/*. Default: *."`
	Cron     string   `json:"cron" required:"true" doc:"When it opens: a five-field cron expression."`
	TimeZone string   `json:"time_zone" required:"true" doc:"An IANA name, such as Asia/Tokyo."`
	Duration Duration `json:"duration" required:"true" doc:"How long it stays open."`
}
