package review

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/tejun-scheduler/tejun/server/spec"
)

const (
	depositsSet = "{'name':'deposits','mode':'serial','step':[{'id':'accrue','job':'accrue'}]}"
	tokyoDays   = "{'name':'tokyo','time_zone':'Asia/Tokyo','day_starts_at':'06:00'}"
)

func TestFindingsOfTheBusinessDay(t *testing.T) {
	poster := func(need string) string { return unchanged("job.post", "{'name':'post','noop':{},'needs':["+need+"]}") }
	nightly := func(rest string) string {
		return resource("trigger.t", "", "{'name':'t','job':'j','calendar':'tokyo','time_zone':'Asia/Tokyo',"+rest+"}")
	}
	tokyo := unchanged("calendar.c", tokyoDays)
	for name, c := range map[string]struct {
		resources []string
		finding   Finding
		count     int
		says      string
	}{
		"a needed step is renamed": {[]string{
			poster("{'job_set':'deposits','step':'accrue'}"),
			resource("job_set.d", depositsSet, strings.Replace(depositsSet, "'id':'accrue'", "'id':'interest'", 1)),
		}, FoundError, 1, "the job set deposits has no step accrue"},
		"a needed set is renamed": {[]string{
			poster("{'job_set':'deposits'}"), resource("job_set.d", depositsSet, strings.Replace(depositsSet, "deposits", "savings", 1)),
		}, FoundError, 1, "deletes or renames the job set deposits"},
		"a needed job is no longer run": {[]string{
			poster("{'job':'accrue'}"), resource("job_set.d", depositsSet, strings.Replace(depositsSet, "'job':'accrue'", "'job':'j'", 1)),
		}, FoundError, 1, "no step or trigger runs the job accrue"},
		"a cycle of needs": {[]string{
			poster("{'job':'j'}"), resource("job.j", "", "{'name':'j','noop':{},'needs':[{'job':'post'}]}"),
		}, FoundError, 1, "cycle of needs"},
		"the day comes to start after a time": {[]string{
			resource("calendar.c", "{'name':'tokyo'}", tokyoDays), unchanged("job.j", "{'name':'j','noop':{},'calendar':'tokyo','deadline':'05:00'}"),
		}, FoundError, 1, "write 29:00"},
		"a pool shrinks below a lock": {[]string{
			resource("lock_pool.p", "{'name':'db','capacity':4}", "{'name':'db','capacity':2}"),
			unchanged("job.j", "{'name':'j','noop':{},'lock':[{'type':'global','name':'db','units':3}]}"),
		}, FoundError, 1, "3 is more than the capacity"},
		"it fires before its day starts": {[]string{tokyo, nightly("'cron':'0 2 * * *'")}, FoundWarning, 1, "it fires at 02:00"},
		"it fires for the day before":    {[]string{tokyo, nightly("'cron':'0 2 * * *','business_date_offset':-1")}, FoundWarning, 0, ""},
		"it fires past midnight":         {[]string{tokyo, nightly("'business_day':{'times':['26:00']}")}, FoundWarning, 0, ""},
	} {
		t.Run(name, func(t *testing.T) {
			report := reviewOf(t, c.resources...)
			if text := report.Markdown(); report.Counts[c.finding] != c.count || !strings.Contains(text, c.says) {
				t.Errorf("got %v:\n%s", report.Counts, text)
			}
		})
	}
}

func TestAnotherStatesNeedIsStrandedOrSaidToBeUnseen(t *testing.T) {
	renamed := resource("job_set.d", depositsSet, strings.Replace(depositsSet, "'id':'accrue'", "'id':'interest'", 1))

	post := json.RawMessage(`{"name":"post","noop":{},"needs":[{"job_set":"deposits","step":"accrue"}]}`)
	for says, server := range map[string]*Server{
		"`jobs/post`, `needs[0].step`": {Definitions: map[spec.Kind][]json.RawMessage{spec.Jobs: {post}}},
		"this token cannot read every": {Partial: true},
	} {
		if text := reviewWith(planOf(t, renamed), server).Markdown(); !strings.Contains(text, says) {
			t.Errorf("it does not say %s:\n%s", says, text)
		}
	}
}
