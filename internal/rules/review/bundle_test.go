package review

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tejun-scheduler/tejun/server/spec"
)

func TestBundleIsReviewedByDefinition(t *testing.T) {
	const (
		a, b    = "'a':{'noop':{}}", "'b':{'noop':{},'description':null}"
		own     = "{'name':'a','noop':{},'parameter':[],'version':3}"
		inside  = `bundle.x.jobs["a"]`
		jobSet  = "'job_sets':{'s':{'mode':'serial','steps':[{'id':'x','job':'%s'}]}}"
		secret  = "{'name':'x','jobs':{'payroll':{'shell':{'script':'hunter2'}}}}"
		trigger = "{'name':'x','triggers':{'t':{'job':'a','time_zone':'UTC','cron':'%s'}}}"
	)
	jobs := func(definitions ...string) string {
		return "{'name':'x','jobs':{" + strings.Join(definitions, ",") + "}}"
	}
	withSet := func(job string) string {
		return "{'name':'x','jobs':{" + a + "," + b + "}," + fmt.Sprintf(jobSet, job) + "}"
	}
	for name, c := range map[string]struct {
		resources []string
		changes   []string
		errors    int
		says      string
	}{
		"no change": {resources: []string{unchanged("bundle.x", jobs(a, b))}},
		"one of many": {
			resources: []string{resource("bundle.x", jobs(a, b), jobs("'a':{'noop':{},'retries':1}", "'b':{'noop':{}}", "'c':{'noop':{}}"))},
			changes:   []string{"update jobs/a", "create jobs/c"}, says: "retries",
		},
		"a step": {
			resources: []string{resource("bundle.x", withSet("a"), withSet("b"))},
			changes:   []string{"update job-sets/s"}, says: "mermaid",
		},
		"a schedule": {
			resources: []string{resource("bundle.x", fmt.Sprintf(trigger, "0 1 * * *"), fmt.Sprintf(trigger, "0 2 * * *"))},
			changes:   []string{"update triggers/t"}, says: "02:00",
		},
		"into a bundle": {
			resources: []string{resource("job.a", own, ""), resource("bundle.x", jobs(b), jobs(a, b))},
			changes:   []string{"move jobs/a"}, says: inside,
		},
		"out of a bundle": {
			resources: []string{resource("job.a", "", own), resource("bundle.x", jobs(a, b), jobs(b))},
			changes:   []string{"move jobs/a"}, says: inside,
		},
		"a move with a change": {
			resources: []string{resource("job.a", own, ""), resource("bundle.x", "", jobs("'a':{'noop':{},'retries':1}"))},
			changes:   []string{"delete jobs/a", "create jobs/a"}, errors: 1, says: "move it as it is",
		},
		"declared twice": {
			resources: []string{unchanged("job.a", own), resource("bundle.x", "", jobs(a))},
			changes:   []string{"create jobs/a"}, errors: 2, says: "has the same name",
		},
		"an unknown definition": {
			resources: []string{resource("bundle.x", jobs(a, b), jobs(b), ",'after_unknown':{'jobs':{'a':true,'b':{'noop':{}}}}")},
			changes:   []string{"update jobs/a"}, says: "not known until apply",
		},
		"an unknown kind": {
			resources: []string{resource("bundle.x", jobs(a), "{'name':'x'}", ",'after_unknown':{'jobs':true}")},
			changes:   []string{"create bundle.x.jobs"}, says: "not known until apply",
		},
		"a sensitive kind": {
			resources: []string{resource("bundle.x", "", secret, ",'after_sensitive':{'jobs':true}")},
			changes:   []string{"create bundle.x.jobs[0]"}, says: "is sensitive",
		},
	} {
		t.Run(name, func(t *testing.T) {
			report := reviewOf(t, c.resources...)
			changes := mapped(report.Changes, func(c Change) string { return c.Action + " " + c.Definition })
			if text := report.Markdown(); !slices.Equal(changes, c.changes) || len(report.Errors) != c.errors || !strings.Contains(text, c.says) {
				t.Errorf("got %q and %d errors, want %q, %d and %q in:\n%s", changes, len(report.Errors), c.changes, c.errors, c.says, text)
			}
		})
	}
}

func TestAResourceMayTakeADefinitionFromAnotherStatesBundle(t *testing.T) {
	const same, changed = "{'name':'a','noop':{}}", "{'name':'a','noop':{},'retries':1}"
	for _, c := range []struct {
		inBundle       bool
		declared, says string
	}{
		{true, same, "No errors"},
		{true, changed, "exists already and differs"},
		{false, same, "the create will fail"},
	} {
		server := &Server{
			Definitions: map[spec.Kind][]json.RawMessage{spec.Jobs: {[]byte(`{"name":"a","noop":{},"version":3}`)}},
			InBundle:    map[spec.Ref]bool{},
		}
		plan := planOf(t, resource("job.a", "", c.declared))
		for _, ref := range server.NamesInUse(plan) {
			server.InBundle[ref] = c.inBundle
		}
		if text := reviewWith(plan, server).Markdown(); !strings.Contains(text, c.says) {
			t.Errorf("in a bundle %t, %s: want %q in:\n%s", c.inBundle, c.declared, c.says, text)
		}
	}
}
