package forecast

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tejun-scheduler/tejun/server/spec"
)

func TestAChangeIsPlayedWithAllThatItIsTiedTo(t *testing.T) {
	// flow makes a job set with a deadline, and its trigger.
	flow := func(name, attributes, step string) []string {
		const set = `job-sets/%s %s"mode":"serial","steps":[{"id":"s","deadline":"23:00",%s}]`
		return []string{fmt.Sprintf(set, name, attributes, step), nightly(name)}
	}
	const work = `"job":"work"`
	locked := func(name, lock string) []string {
		return flow(name, `"parameters":[{"name":"p","default":"x"}],"locks":[{`+lock+`}],`, work)
	}
	needing := func(name, needed string) []string { return flow(name, "", work+`,"needs":[{`+needed+`}]`) }
	a, b, c := flow("a", "", work), flow("b", "", work), flow("c", "", work)
	x, y := `"type":"global","name":"x"`, `"type":"global","name":"y"`
	onTarget := `"type":"target_exclusive","targets":["db"]`

	for name, test := range map[string]struct {
		before, after [][]string // with no after, it is the same
		changed, want string
	}{
		"nothing shared":    {[][]string{a, b}, nil, "job-sets/a", "a"},
		"a job of both":     {[][]string{a, b}, nil, "jobs/work", "a b"},
		"its trigger":       {[][]string{a, b}, nil, "triggers/b", "b"},
		"a calendar":        {[][]string{a, flow("b", `"calendar":"k",`, work), {`calendars/k "holidays":"JP"`}}, nil, "calendars/k", "b"},
		"a window":          {[][]string{a, b}, nil, "maintenance-windows/w", "a b"},
		"what needs it":     {[][]string{a, needing("b", `"job_set":"a"`), needing("c", `"job_set":"b"`)}, nil, "job-sets/a", "a b c"},
		"what it needs":     {[][]string{a, needing("b", `"job_set":"a"`), c}, nil, "job-sets/b", "a b"},
		"a need that goes":  {[][]string{a, needing("b", `"job_set":"a"`), c}, [][]string{a, b, c}, "job-sets/b", "a b"},
		"a need that comes": {[][]string{a, b, c}, [][]string{a, needing("b", `"job_set":"a"`), c}, "job-sets/b", "a b"},
		"through a run by hand": {
			[][]string{a, needing("hand", `"job_set":"a"`)[:1], needing("b", `"job_set":"hand"`), c}, nil, "job-sets/a", "a b",
		},
		"an after trigger": {[][]string{a, b[:1], {`triggers/b "job_set":"b","after":{"job_set":"a"}`}, c}, nil, "job-sets/a", "a b"},
		"a lock":           {[][]string{locked("a", x), locked("b", x), locked("c", y)}, nil, "job-sets/a", "a b"},
		"a lock pool":      {[][]string{locked("a", x), locked("b", x), locked("c", y)}, nil, "lock-pools/y", "c"},
		"a lock by value":  {[][]string{locked("a", x), locked("b", `"type":"global","name":"%p%"`), c}, nil, "job-sets/a", "a b"},
		"a target's lock":  {[][]string{locked("a", onTarget), locked("b", onTarget), c}, nil, "job-sets/a", "a b"},
		"once for a date": {
			[][]string{flow("a", "", `"job":"once"`), flow("b", "", `"job":"once"`), c, {`jobs/once "noop":{},"once_per_business_date":true`}},
			nil, "job-sets/a", "a b",
		},
	} {
		if test.after == nil {
			test.after = test.before
		}
		kind, changed, _ := strings.Cut(test.changed, "/")
		before, after := siteOf(t, slices.Concat(test.before...)...), siteOf(t, slices.Concat(test.after...)...)
		narrowBefore, narrowAfter := Narrow(before.Estate, after.Estate, []spec.Ref{{Kind: spec.Kind(kind), Name: changed}})
		for _, estate := range []*Estate{narrowBefore, narrowAfter} {
			var kept []string
			for _, trigger := range estate.triggers {
				kept = append(kept, trigger.Name)
			}
			if got := strings.Join(kept, " "); got != test.want {
				t.Errorf("%s: it plays %q, not %q", name, got, test.want)
			}
		}
	}
}
