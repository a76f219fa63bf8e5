package spec

import (
	"slices"
	"strings"
	"time"

	"github.com/tejun-scheduler/tejun/internal/rules/schedule"
)

const (
	// MaxNeeds is the most needs of one job, job set or step.
	MaxNeeds = 1000
	// maxNeededPath keeps the name of the queue that a need waits in short enough to be indexed.
	maxNeededPath = 1000
	longestWindow = 31 * 24 * time.Hour
)

var dayRuleParts = []string{"weekdays", "months", "days", "business_days", "calendar"}

func (c *checker) dayRules(at string, step *JobSetStep) {
	for i := range step.RunOn {
		c.dayRule(ItemAt(at+".run_on", i), &step.RunOn[i])
	}
	for i := range step.SkipOn {
		c.dayRule(ItemAt(at+".skip_on", i), &step.SkipOn[i])
	}
}

func (c *checker) dayRule(at string, rule *DayRule) {
	before := len(c.faults)
	c.noDayZero(at+".days", rule.Days)
	c.noDayZero(at+".business_days", rule.BusinessDays)
	switch parts := given(rule, dayRuleParts...); {
	case len(c.faults) > before || !c.known(at):
	case len(parts) == 0:
		c.failf(at, "needs at least one of %s", either(dayRuleParts))
	case !rule.Compile(nil).Possible():
		c.failf(at, "can match no day: its %s must all hold of one date", strings.Join(parts, " and "))
	}
}

func (c *checker) timing(at string, t *Timing) {
	if t.NotBefore != "" && t.NotAfter != "" {
		opens, _ := t.NotBefore.Parse()
		closes, _ := t.NotAfter.Parse()
		if closes.NeverAfter(opens) {
			c.failf(Within(at, "not_after"),
				"%s is not later than not_before, %s, so it could never start; 25:00 is 01:00 on the next day",
				t.NotAfter, t.NotBefore)
		}
	}
	if len(t.Needs) > MaxNeeds {
		c.failf(Within(at, "needs"), "%d items are over the limit of %d", len(t.Needs), MaxNeeds)
		return
	}
	for i := range t.Needs {
		needAt := ItemAt(Within(at, "needs"), i)
		c.exactlyOne(needAt, &t.Needs[i], "job", "job_set")
		c.neededStep(needAt, t.Needs[i])
	}
}

func (c *checker) neededStep(at string, need Need) {
	switch {
	case need.Step == "":
	case need.Job != "":
		c.failf(at+".step", "needs job_set: it is the path of a step in a job set")
	case len(need.Step) > maxNeededPath:
		c.failf(at+".step", "is over the limit of %d characters", maxNeededPath)
	case slices.ContainsFunc(strings.Split(need.Step, "/"), func(id string) bool { return !IsName(id) }):
		c.failf(at+".step", "%.80q is not the path of a step: write step ids with / between them, such as load/accrue", need.Step)
	}
}

// freezable are the kinds that a task can be said to belong to, or to run on.
var freezable = []Kind{Jobs, JobSets, Stepsets, Triggers, Applications, Agents, Targets, Connections}

// CheckFreezeSelectors finds what is wrong with the list on of a freeze.
func CheckFreezeSelectors(on []string) []Fault {
	var c checker
	c.freezeSelectors(on)
	return c.faults
}

func (c *checker) freezeSelectors(on []string) {
	c.selectors("on", on)
	for i, selector := range on {
		prefix, _, _ := strings.Cut(selector, "/")
		if kind := Kind(prefix); kind.Known() && !slices.Contains(freezable, kind) {
			c.failf(ItemAt("on", i), "%.80q selects no task: a freeze is on a category, or on %v", selector, freezable)
		}
	}
}

func (w *MaintenanceWindow) check(c *checker) {
	c.freezeSelectors(w.On)
	if length := w.Duration.Or(time.Hour); length == 0 || length > longestWindow {
		c.failf("duration", "must be longer than zero, and at most 31d")
	}
	zone, zoneErr := schedule.Zone(w.TimeZone)
	c.refuse("time_zone", zoneErr)
	rule, cronErr := schedule.ParseCron(w.Cron)
	c.refuse("cron", cronErr)
	if zoneErr == nil && cronErr == nil {
		c.failAll(neverFires(&schedule.Schedule{Rule: rule, Zone: zone}, "cron", "matches no date%s, so the window never opens"))
	}
}
