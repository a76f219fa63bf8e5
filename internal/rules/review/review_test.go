package review

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/tejun-scheduler/tejun/server/spec"
)

// These tests write small plans by hand, for cases that each need a plan of their own. Those in
// internal/test/e2e read plans that Terraform made.

var newYear = time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)

// resource writes one resource's change. The values are JSON with ' for ", and "" for none.
func resource(address, before, after string, more ...string) string {
	action := "'update'"
	switch {
	case before == after:
		action = "'no-op'"
	case before == "":
		action, before = "'create'", "null"
	case after == "":
		action, after = "'delete'", "null"
	}
	kind, _, _ := strings.Cut(address, ".")
	return fmt.Sprintf("{'address':'%s','mode':'managed','type':'tejun_%s','change':{'actions':[%s],'before':%s,'after':%s%s}}",
		address, kind, action, before, after, strings.Join(more, ""))
}

func unchanged(address, value string) string { return resource(address, value, value) }

// deposed is the deletion of what a create_before_destroy has left behind.
func deposed(address, value string) string {
	return strings.Replace(resource(address, value, ""), "{", "{'deposed':'00000001',", 1)
}

func reviewOf(t testing.TB, resources ...string) *Report {
	t.Helper()
	return reviewWith(planOf(t, resources...), nil)
}

func reviewWith(plan *Plan, server *Server) *Report {
	return Review(plan, Options{From: newYear, Horizon: 28 * 24 * time.Hour, Server: server})
}

func planOf(t testing.TB, resources ...string) *Plan {
	t.Helper()
	text := "{'format_version':'1.2','resource_changes':[" + strings.Join(resources, ",") + "]}"
	plan, err := ReadPlan([]byte(strings.ReplaceAll(text, "'", `"`)))
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func TestFindings(t *testing.T) {
	const job = "{'name':'j','noop':{}}"
	trigger := func(rest string) string { return "{'name':'t','job':'j','time_zone':'UTC'," + rest + "}" }
	grant := func(privilege, on string) string {
		return fmt.Sprintf("{'name':'g','role':'r','privileges':['%s'],'on':['%s']}", privilege, on)
	}
	for name, c := range map[string]struct {
		resources []string
		finding   Finding
		count     int
		says      string
	}{
		"nothing changes":  {[]string{unchanged("job.a", job)}, FoundChange, 0, "No errors · no definition changes"},
		"one name twice":   {[]string{resource("job.a", "", job), resource("job.b", "", job)}, FoundError, 1, "job.a has the same name"},
		"a new address":    {[]string{resource("job.a", job, ""), resource("job.b", "", job)}, FoundError, 1, "use a moved block"},
		"create first":     {[]string{resource("job.a", job, job, ",'actions':['create','delete']")}, FoundError, 1, "cannot replace"},
		"delete first":     {[]string{resource("job.a", job, job, ",'actions':['delete','create']")}, FoundError, 0, "`jobs/j` is replaced"},
		"a newer provider": {[]string{"{'address':'a','type':'tejun_new','provider_name':'x/tejun/tejun','change':{}}"}, FoundUnchecked, 1, "does not know"},
		"a deposed object is in use": {[]string{
			deposed("job.a", job), unchanged("job.a", "{'name':'new','noop':{}}"), unchanged("trigger.a", trigger("'cron':'@daily'")),
		}, FoundDeleted, 1, "`jobs/j` is deleted"},
		"a deposed object has a kept name": {[]string{deposed("job.a", job), unchanged("job.b", job)}, FoundError, 1, "deleting that deletes this"},
		"a cycle with no root": {[]string{
			resource("job.a", "", "{'name':'j','stepset':'s'}"), unchanged("stepset.a", "{'name':'s','type':'serial','step':[{'id':'a','job':'j'}]}"),
		}, FoundError, 1, "cycle of nesting"},
		"a cycle of triggers": {[]string{
			resource("trigger.a", "", "{'name':'a','job':'x','after':{'job':'y'}}"), unchanged("trigger.b", "{'name':'b','job':'y','after':{'job':'x'}}"),
		}, FoundError, 1, "never stop"},
		"a trigger lacks a new value": {[]string{
			resource("job.a", job, "{'name':'j','noop':{},'parameter':[{'name':'day','required':true}]}"), unchanged("trigger.a", trigger("'cron':'@daily'")),
		}, FoundError, 1, "`triggers/t`, `values.day`"},
		"a nested set leans on the outer": {[]string{
			resource("job_set.in", "", "{'name':'in','mode':'serial','step':[{'id':'a','job':'j','targets':['%host%']}]}"),
			unchanged("job_set.out", "{'name':'out','mode':'serial','parameter':[{'name':'host'}],'step':[{'id':'a','job_set':'in'}]}"),
		}, FoundError, 0, "`job-sets/out` reaches `job-sets/in`"},
		"a connection in use is deleted": {[]string{
			resource("connection.a", "{'name':'db','driver':'mysql'}", ""), unchanged("job.a", "{'name':'j','sql':{'connection':'db','statement':'x'}}"),
		}, FoundError, 1, "gone at once"},
		"a looked-up credential changes": {[]string{
			resource("credential.a", "{'name':'c','set':'os'}", "{'name':'c','set':'other'}"),
			unchanged("job.a", "{'name':'j','noop':{},'parameter':[{'name':'u'}],'parameter_source':[{'credential':{'set':'os','keys':{'u':'u'}}}]}"),
		}, FoundImpact, 1, "`jobs/j` reaches `credentials/c`"},
		"steps change places": {[]string{resource("stepset.a",
			"{'name':'s','type':'serial','step':[{'id':'a','noop':{}},{'id':'b','stepset':'x'},{'id':'c','job':'j','failure_of':'a'}]}",
			"{'name':'s','type':'serial','step':[{'id':'b','stepset':'x'},{'id':'a','noop':{}},{'id':'c','job':'j','failure_of':'a'}]}"),
		}, FoundFlow, 1, "start ==> s1\n  s1 ==> s2\n  s2 -->|\"error\"| s3\n  start -.-> s2"},

		"the same times, written otherwise": {[]string{resource("trigger.a", trigger("'cron':'@daily'"), trigger("'cron':'0 0 * * *'"))}, FoundSchedule, 0, ""},
		"disabled":                          {[]string{resource("trigger.a", trigger("'cron':'@daily'"), trigger("'cron':'@daily','enabled':false"))}, FoundSchedule, 1, "**28 lost**"},
		"later in the day": {
			[]string{resource("trigger.a", trigger("'cron':'0 1 * * *'"), trigger("'cron':'0 23 * * *'"))},
			FoundSchedule, 1, "**28 moved**: Fri 1 Jan 2027 01:00 → Fri 1 Jan 2027 23:00",
		},
		"another weekday": {
			[]string{resource("trigger.a", trigger("'cron':'0 9 * * mon'"), trigger("'cron':'0 9 * * tue'"))},
			FoundSchedule, 1, "**4 moved**: Mon 4 Jan 2027 09:00 → Tue 5 Jan",
		},
		"another business date": {
			[]string{resource("trigger.a", trigger("'cron':'@daily'"), trigger("'cron':'@daily','business_date_offset':-1"))},
			FoundSchedule, 1, "Sat 2 Jan 2027 00:00 is for the business date 2027-01-01, not 2027-01-02",
		},
		"every second": {[]string{resource("trigger.a", "", trigger("'repeat':{'interval':'1s'}"))}, FoundSchedule, 1, "fires so often"},
		"a sensitive schedule": {
			[]string{resource("trigger.a", trigger("'cron':'@daily'"), trigger("'cron':'@hourly'"), ",'after_sensitive':{'cron':true}")},
			FoundSchedule, 1, "cannot be compared",
		},

		"a narrower grant": {[]string{resource("grant.a", grant("write", "jobs/*"), grant("read", "jobs/j"))}, FoundAccess, 0, ""},
		"a wider grant":    {[]string{resource("grant.a", grant("use", "category/a/b"), grant("use", "category/a"))}, FoundAccess, 1, "`r` gains `use` on `category/a`"},
		"an admin has all": {[]string{
			unchanged("grant.b", "{'name':'b','role':'r','privileges':['admin'],'on':['*']}"), resource("grant.a", "", grant("use", "*")),
		}, FoundAccess, 0, ""},
		"a user is enabled": {[]string{
			resource("user.a", "{'name':'u','disabled':true}", "{'name':'u'}"), unchanged("role.a", "{'name':'r','users':['u']}"), unchanged("grant.a", grant("use", "*")),
		}, FoundAccess, 2, "`u` will have `use` on `*`"},
		"an unknown grant": {
			[]string{resource("grant.a", "", "{'name':'g','role':'r','privileges':['admin']}", ",'after_unknown':{'on':true}")},
			FoundAccess, 1, "gains `admin` on `(unknown or sensitive)`",
		},
		"a target and a user": {
			[]string{resource("trigger.a", trigger("'webhook':{},'targets':['a']"), trigger("'webhook':{},'targets':['b','a'],'run_as':'root'"))},
			FoundAccess, 2, "gains the target `b`, the user `root`",
		},
	} {
		t.Run(name, func(t *testing.T) {
			report := reviewOf(t, c.resources...)
			if got := report.Markdown(); report.Counts[c.finding] != c.count || !strings.Contains(got, c.says) {
				t.Errorf("want %d of %s, and %q; got %d in\n%s", c.count, c.finding, c.says, report.Counts[c.finding], got)
			}
		})
	}
}

func TestASensitiveValueThatMovesIsNotPrinted(t *testing.T) {
	report := reviewOf(t, resource("job.a",
		"{'name':'j','command':{'program':'x','args':['%hunter2%']}}", "{'name':'j','command':{'program':'x','args':['-v','%hunter2%']}}",
		",'after_sensitive':{'command':{'args':[false,true]}}"))
	if text := report.Markdown() + compact(report); strings.Contains(text, "hunter2") || !strings.Contains(text, "(sensitive)") {
		t.Error(text)
	}
}

func TestUsersTextStaysText(t *testing.T) {
	const awkward = "``` <img> @all [a](b) \\\"]\\n# x\\u001b"
	got := reviewOf(t,
		resource("job.a", "{'name':'j','noop':{}}", "{'name':'j','noop':{},'description':'"+awkward+"','pool':'"+awkward+"'}"),
		resource("stepset.a", "", "{'name':'s','type':'switch','switch_on':'x','step':[{'id':'a','noop':{},'case':'"+awkward+"'}]}"),
	).Markdown()
	for _, want := range []string{"\\`\\`\\` &lt;img&gt; @&#8288;all \\[a\\]", "````diff\n    + ``` <img>", `#96;#96;#96; #60;img#62; #64;all`} {
		if !strings.Contains(got, want) || strings.Contains(got, "\n# x") || strings.Contains(got, "\x1b") {
			t.Errorf("want %q in\n%s", want, got)
		}
	}
}

func TestALargeReportFitsInAComment(t *testing.T) {
	var resources []string
	for i := range 60 {
		set := func(program string) string {
			var steps []string
			for n := range 100 {
				steps = append(steps, fmt.Sprintf("{'id':'%0128d','target':'t%0100d','command':{'program':'%s'}}", n, n, program))
			}
			return fmt.Sprintf("{'name':'s%d','type':'serial','step':[%s]}", i, strings.Join(steps, ","))
		}
		resources = append(resources, resource(fmt.Sprint("stepset.s", i), set("a"), set("b")))
	}
	if got := reviewOf(t, resources...).Markdown(); len(got) > 65_536 || !strings.Contains(got, "not drawn") || !strings.Contains(got, "more, which `--json` lists") {
		t.Errorf("%d bytes:\n%.3000s", len(got), got)
	}
}

// Taking what is lost or moved from the old times, and adding what is gained or moved, gives the new.
func TestFireChangesAccountForEveryTime(t *testing.T) {
	cron := rapid.Custom(func(t *rapid.T) string {
		pick := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "field") }
		return strings.Join([]string{"0", pick("1", "23", "1,13"), pick("*", "L", "*/2"), "*", pick("*", "mon", "tue-sat")}, " ")
	})
	rapid.Check(t, func(t *rapid.T) {
		until := newYear.AddDate(0, 1, 0)
		draw := func() timing {
			return timing{trigger: &spec.Trigger{Cron: cron.Draw(t, "cron"), TimeZone: "Asia/Tokyo", BusinessDateOffset: rapid.IntRange(-1, 0).Draw(t, "offset")}}
		}
		before, after := draw().schedule(newYear), draw().schedule(newYear)
		changes := compareFires(before, after, newYear, until)
		got, _ := firesOf(before, newYear, until)
		lost, gained := changes.Lost, changes.Gained
		for _, move := range changes.Moved {
			lost, gained = append(lost, move.From), append(gained, move.To)
		}
		got = append(slices.DeleteFunc(got, func(f Fire) bool { return slices.Contains(lost, f) }), gained...)
		slices.SortFunc(got, func(a, b Fire) int { return a.At.Compare(b.At) })
		if want, _ := firesOf(after, newYear, until); !slices.Equal(got, want) {
			text, _ := json.Marshal(changes)
			t.Fatalf("%s", text)
		}
	})
}
