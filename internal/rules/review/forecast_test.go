package review

import (
	"strings"
	"testing"
	"time"
)

func TestDeadlinesAndStuckStepsAreFound(t *testing.T) {
	const (
		accrue   = "{'name':'accrue','noop':{},'expected_duration':'1h'}"
		deposits = "{'name':'deposits','job':'accrue','cron':'0 3 * * *','time_zone':'UTC'}"
	)
	report := reviewOf(t,
		resource("job.accrue", accrue, strings.Replace(accrue, "1h", "2h", 1)),
		resource("trigger.deposits", deposits, strings.Replace(deposits, "* * *", "* * 1-5", 1)),
		unchanged("job.post", "{'name':'post','noop':{},'expected_duration':'10m','deadline':'05:00','needs':[{'job':'accrue'}]}"),
		unchanged("trigger.ledger", "{'name':'ledger','job':'post','cron':'0 3 * * *','time_zone':'UTC'}"),
	)
	for _, want := range []string{
		"post waits for ever on 8 days, the first on Saturday 2 January: accrue does not run then",
		"post is expected at 05:10, not 04:10, and misses 05:00 on 20 days, the first on 1 January",
		"before: `accrue` 03:00–04:00 → `post` 04:00–04:10",
	} {
		if !strings.Contains(report.Markdown(), want) {
			t.Errorf("%q is not in:\n%s", want, report.Markdown())
		}
	}
	if report.Counts[FoundStuck] != 1 || report.Counts[FoundError] != 1 || report.Counts[FoundDeadline] != 1 {
		t.Errorf("got %v", report.Counts)
	}
}

// Each night's load holds a lock into the next, also where a stretch of the horizon ends.
func TestWorkReachesFromOneStretchIntoTheNext(t *testing.T) {
	const (
		lock = "'lock':[{'type':'global','name':'core'}]"
		load = "{'name':'load','noop':{},'expected_duration':'1h'," + lock + "}"
	)
	plan := planOf(t,
		resource("job.load", load, strings.Replace(load, "1h", "8h", 1)),
		unchanged("job.post", "{'name':'post','noop':{},'expected_duration':'10m','deadline':'05:00',"+lock+"}"),
		unchanged("trigger.load", "{'name':'load','job':'load','cron':'0 22 * * *','time_zone':'UTC'}"),
		unchanged("trigger.post", "{'name':'post','job':'post','cron':'0 3 * * *','time_zone':'UTC'}"),
	)
	const days = 3*stretchDays + 1
	report := Review(plan, Options{From: newYear, Horizon: days * 24 * time.Hour})
	if len(report.Deadlines) != 1 || report.Deadlines[0].Days != days-1 || report.Deadlines[0].FirstDate != "2027-01-02" {
		t.Errorf("got %+v, want a miss on each of %d days but the first", report.Deadlines, days)
	}
}

func TestNeedsThatWaitForEachOtherAcrossDatesAreStuck(t *testing.T) {
	const post = "{'name':'post','noop':{},'needs':[{'job':'accrue','business_date_offset':-1}]}"
	report := reviewOf(t,
		resource("job.accrue", "{'name':'accrue','noop':{}}",
			"{'name':'accrue','noop':{},'needs':[{'job':'post','business_date_offset':1}]}"),
		unchanged("job.post", post),
		unchanged("trigger.deposits", "{'name':'deposits','job':'accrue','cron':'0 3 * * *','time_zone':'UTC'}"),
		unchanged("trigger.ledger", "{'name':'ledger','job':'post','cron':'0 3 * * *','time_zone':'UTC'}"),
	)
	const want = "accrue waits for ever on 28 days, the first on Friday 1 January: it waits for work that waits for it"
	if report.Counts[FoundStuck] != 1 || !strings.Contains(report.Markdown(), want) {
		t.Errorf("%q is not in:\n%s", want, report.Markdown())
	}
}
