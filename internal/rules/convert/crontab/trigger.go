package crontab

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tejun-scheduler/tejun/internal/rules/convert/draft"
	"github.com/tejun-scheduler/tejun/server/spec"
)

var (
	longName    = regexp.MustCompile(`(?i)\b(jan|feb|mar|apr|jun|jul|aug|sep|oct|nov|dec|sun|mon|tue|wed|thu|fri|sat)[a-z]+`)
	randomRange = regexp.MustCompile(`^(\d*)~\d*$`)
	valueRange  = regexp.MustCompile(`(\w+)-(\w+)`)
	wholeStep   = regexp.MustCompile(`^\*/(\d+)$`)
)

// The first value of each field, how many it has, and their names.
var fields = [5]struct {
	first, count int
	names        string
}{
	{0, 60, ""}, {0, 24, ""}, {1, 31, ""},
	{1, 12, "jan feb mar apr may jun jul aug sep oct nov dec"}, {0, 8, "sun mon tue wed thu fri sat"},
}

func (c *converter) addTrigger(job *draft.Item, trigger *spec.Trigger, schedule string) {
	if strings.EqualFold(schedule, "@reboot") {
		c.Lose(job, c.at, "@reboot has no trigger: have the host's start-up call `tejun run %s`", trigger.Job)
		return
	}
	trigger.Name, trigger.Cron = trigger.Job, c.expression(job, schedule)
	if faults := draft.Faults(spec.Triggers, trigger); len(faults) > 0 {
		c.Lose(job, c.at, "the job has no trigger for %q: %s", schedule, faults[0].Message)
		return
	}
	c.AddTrigger(c.at, trigger.Job, trigger)
}

// expression rewrites what some cron accepts and Tejun does not.
func (c *converter) expression(job *draft.Item, schedule string) string {
	words := strings.Fields(longName.ReplaceAllString(schedule, "$1"))
	if len(words) != len(fields) {
		return schedule
	}
	for i, word := range words {
		first := strconv.Itoa(fields[i].first)
		if parts := randomRange.FindStringSubmatch(word); parts != nil {
			words[i] = cmp.Or(parts[1], first)
			c.Remark(c.at, "cron picked one value of %s at random; this picks %s", word, words[i])
		}
		// In the fields of days, a leading * also says how the two are combined, so it stays.
		if parts := wholeStep.FindStringSubmatch(word); parts != nil && number(parts[1]) >= fields[i].count && i != 2 && i != 4 {
			words[i] = first
			c.Remark(c.at, "%s steps past the end of its field, so cron fired at %s alone; a repeat trigger has any interval",
				word, first)
		}
		for _, parts := range valueRange.FindAllStringSubmatch(word, -1) {
			if valueIn(i, parts[1]) > valueIn(i, parts[2]) {
				c.Lose(job, c.at, "the range %s wraps round here, which it does not in most crons: check the times", parts[0])
			}
		}
	}
	return strings.Join(words, " ")
}

func valueIn(field int, text string) int {
	if i := slices.Index(strings.Fields(fields[field].names), strings.ToLower(text)); i >= 0 {
		return fields[field].first + i
	}
	return number(text)
}

func number(digits string) int {
	n, _ := strconv.Atoi(digits) // too many digits give the largest int
	return n
}
