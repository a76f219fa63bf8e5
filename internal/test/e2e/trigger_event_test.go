package e2e

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tejun-scheduler/tejun/internal/test/testbed"
	"github.com/tejun-scheduler/tejun/server/client"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

func TestOverlapPolicies(t *testing.T) {
	t.Parallel()
	s := newTriggerSite(t, testbed.Layout{Servers: 2})
	want := map[string][]string{
		"queue":   {"SUCCEEDED", "SUCCEEDED", "skipped"},
		"allow":   {"SUCCEEDED", "SUCCEEDED", "SUCCEEDED"},
		"skip":    {"SUCCEEDED", "skipped", "skipped"},
		"replace": {"CANCELLED", "CANCELLED", "SUCCEEDED"},
	}
	for policy := range want {
		s.put("triggers/"+policy, `"job": "gated", "repeat": {"interval": "1s", "count": 3}, "overlap": %q`, policy)
	}
	s.Reach(s.firings("replace", 3)[2].RunID, "", spec.Running)
	s.Reach(s.firings("allow", 3)[2].RunID, "", spec.Running)
	s.Reach(s.firings("queue", 3)[1].RunID, "", spec.Waiting)
	s.firings("skip", 3)
	s.open("0")
	for policy, fates := range want {
		wantEach(t, s.firings(policy, 3), func(f wire.Firing) string {
			if f.RunID == 0 {
				return string(f.Outcome)
			}
			return string(s.Ended(f.RunID).State)
		}, fates...)
	}
}

func TestEventsQueueWithoutLossEvenOnceTheTriggerIsDeleted(t *testing.T) {
	t.Parallel()
	s := newTriggerSite(t, testbed.Layout{Servers: 2})
	s.put("triggers/hook", `"job": "gated", "webhook": {}`)
	s.must(s.Delete(t.Context(), spec.Jobs, "gated")) // retired, it still serves the trigger
	var firings []wire.Firing
	for i := range 5 {
		for server := range 2 { // the second call is a repeat
			f, err := s.Through(server).Fire(t.Context(), "hook", wire.Fire{InputList: []string{fmt.Sprint(i)}}, client.IdempotencyKey(fmt.Sprint(i)))
			s.must(err)
			firings = append(firings, f)
		}
	}
	firings = slices.CompactFunc(firings, func(a, b wire.Firing) bool { return a.RunID == b.RunID })
	_, err := s.Fire(t.Context(), "hook", wire.Fire{InputList: []string{"other"}}, client.IdempotencyKey("0"))
	if client.Status(err) != http.StatusConflict {
		t.Errorf("a repeated key with another body: got %v", err)
	}
	_, err = s.Operate(t.Context(), firings[1].RunID, wire.Cancel, wire.Options{})
	s.must(err)
	s.must(s.Delete(t.Context(), spec.Triggers, "hook"))
	s.open("0")
	s.wantInTurn(slices.Delete(slices.Clone(firings), 1, 2))
	wantEach(t, firings, func(f wire.Firing) string { return s.Ended(f.RunID).InputList[0] }, "0", "1", "2", "3", "4")
}

func TestAfterAFailureNewRunsHoldUntilARestartSucceeds(t *testing.T) {
	t.Parallel()
	s := newTriggerSite(t, testbed.Layout{})
	s.put("job-sets/close", `"mode": "serial", "steps": [{"id": "a", "job": "gated"}, {"id": "b", "job": "ok"}]`)
	s.put("triggers/t", `"job_set": "close", "webhook": {}, "after_failure": "hold"`)
	for code, restart := range map[string]wire.Options{"2": {}, "1": {From: "a"}} { // an ERROR, and a WARNING with a step left
		s.open(code)
		failed := s.Ended(s.fire("t").RunID)
		dropped, held, behind := s.fire("t").RunID, s.fire("t").RunID, s.fire("t").RunID
		s.Reach(dropped, "", spec.Hold)
		_, err := s.Operate(t.Context(), dropped, wire.Cancel, wire.Options{}) // which settles nothing
		s.must(err)
		if reason := s.Reach(held, "", spec.Hold).Reason; !strings.Contains(reason, fmt.Sprint("run ", failed.ID)) {
			t.Errorf("it is held because %q", reason)
		}
		s.open("0")
		again, err := s.Operate(t.Context(), failed.ID, wire.Restart, restart)
		s.must(err)
		if fixed, resumed := s.Ended(again.ID), s.Ended(held); resumed.StartedAt.Before(fixed.EndedAt) || s.Ended(behind).State != spec.Succeeded {
			t.Errorf("the restart is %+v, and the held run %+v", fixed, resumed)
		}
	}
}

func TestAfterKeepsTheBusinessDateAndHeedsItsOptions(t *testing.T) {
	t.Parallel()
	s := newTriggerSite(t, testbed.Layout{Servers: 2})
	s.put("calendars/weekdays", `"description": "mon to fri"`)
	s.put("triggers/success", `"job": "ok", "after": {"job": "gated"}`)
	s.put("triggers/failure", `"job": "ok", "after": {"job": "gated", "states": ["ERROR"]}, "calendar": "weekdays", "business_date_offset": 1`)
	s.put("triggers/over", `"job": "ok", "after": {"job": "gated"}, "end_at": "2020-01-01T00:00:00Z"`)
	for i, run := range [][2]string{{"2", "2027-03-05"}, {"2", "2027-03-06"}, {"0", "2027-03-07"}} {
		s.open(run[0])
		s.Ended(s.Start(`{"job": "gated", "business_date": "` + run[1] + `"}`))
		s.firings("failure", min(i+1, 2))
	}
	wantEach(t, s.firings("success", 1), dateAndFate, "2027-03-07 run")
	wantEach(t, s.firings("failure", 2), dateAndFate, "2027-03-08 run", "2027-03-06 skipped")
	wantEach(t, s.firings("over", 1), dateAndFate, "2027-03-07 skipped")
}

func TestAFileFiresOnceForEachVersion(t *testing.T) {
	t.Parallel()
	s := newTriggerSite(t, testbed.Layout{Servers: 2})
	s.Agent("local") // a second process sees the same files
	write := func(name, text string) {
		s.must(os.WriteFile(s.dir+"/part", []byte(text), 0o600))
		s.must(os.Rename(s.dir+"/part", s.dir+"/"+name))
	}
	write("売上 1.csv", "a")
	s.put("triggers/inbox", `"job": "ok", "file": {"target": "local", "pattern": "%s/*.csv", "stable_for": "0s"}`, s.dir)
	s.firings("inbox", 1)
	write("売上 1.csv", "ab")
	s.firings("inbox", 2)
	s.CLI("pause", "inbox")
	write("2.csv", "a")
	s.agent.Kill()
	s.agent.Start()
	s.CLI("unpause", "inbox")
	wantEach(t, s.firings("inbox", 3), func(f wire.Firing) string { return strings.TrimPrefix(s.Ended(f.RunID).InputList[0], s.dir) },
		"/売上 1.csv", "/売上 1.csv", "/2.csv")
}

func TestAnAgentLearnsOfEachChangeToItsWatches(t *testing.T) {
	t.Parallel()
	s := newTriggerSite(t, testbed.Layout{Servers: 2})
	write := func(name string) { s.must(os.WriteFile(s.dir+"/"+name, nil, 0o600)) }
	const watching = `"job": "ok", "file": {"target": "local", "pattern": "%s/*.%s", "stable_for": "0s"}`
	write("a.csv")
	write("b.tsv")
	write("c.txt")
	s.put("triggers/first", watching, s.dir, "csv")
	s.firings("first", 1)
	s.CLI("pause", "first")
	write("d.csv")
	s.put("triggers/second", watching, s.dir, "tsv")
	s.firings("second", 1) // so the agent has a list without the first
	s.CLI("unpause", "first")
	s.firings("first", 2)
	s.put("triggers/second", watching, s.dir, "txt")
	s.firings("second", 2)
}

// grant defines a user whose only privileges are these.
func (s *triggerSite) grant(user, privileges, on string) {
	s.put("users/"+user, `"locale": "en"`)
	s.put("roles/"+user, `"users": [%q]`, user)
	s.put("grants/"+user, `"role": %q, "privileges": [%s], "on": [%s]`, user, privileges, on)
}

func TestEachFiringIsCheckedAsItsRunAsUser(t *testing.T) {
	t.Parallel()
	s := newTriggerSite(t, testbed.Layout{})
	hook := s.receive(s.Site, "on-call", `"on": ["jobs/ok"],`, "", nil)
	s.grant("batch", `"execute"`, `"jobs/ok"`)
	s.grant("ci", `"execute"`, `"triggers/t"`)
	s.grant("auditor", `"read"`, `"*"`)
	s.put("triggers/t", `"job": "ok", "webhook": {}, "run_as": "batch"`)
	ci := s.As("ci")
	firing, err := ci.Fire(t.Context(), "t", wire.Fire{})
	s.must(err)
	if run := s.Ended(firing.RunID); run.SubmittedBy != "batch" || run.Trigger != "t" {
		t.Errorf("the run is %+v", run)
	}
	if _, err := s.As("auditor").Fire(t.Context(), "t", wire.Fire{}); client.Status(err) != http.StatusForbidden {
		t.Errorf("one who may only read fires it: %v", err)
	}
	if _, err := ci.Pause(t.Context(), "t", ""); client.Status(err) != http.StatusForbidden {
		t.Errorf("one who may only execute pauses it: %v", err)
	}

	s.grant("batch", `"read"`, `"jobs/ok"`)
	if _, err := ci.Fire(t.Context(), "t", wire.Fire{}); client.Status(err) != http.StatusConflict || !strings.Contains(err.Error(), `lacks the privilege "execute"`) {
		t.Errorf("with the grant gone: %v", err)
	}
	if p := hook.await(1)[0]; p.Event != "refused" || !p.Failed || p.Trigger != "t" {
		t.Errorf("the notice is %+v", p.Notice)
	}
	s.grant("batch", `"execute"`, `"jobs/ok"`)
	s.put("users/batch", `"disabled": true`)
	if _, err := ci.Fire(t.Context(), "t", wire.Fire{}); err == nil || !strings.Contains(err.Error(), "who is disabled") || len(s.runsOf("t")) != 1 {
		t.Errorf("with the user disabled: %v", err)
	}
}
