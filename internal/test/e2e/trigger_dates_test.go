package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tejun-scheduler/tejun/internal/test/testbed"
	"github.com/tejun-scheduler/tejun/server/client"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// at defines a trigger of a job in UTC.
func (s *triggerSite) at(trigger, job, cron, more string) {
	s.t.Helper()
	s.put("triggers/"+trigger, `%s "job": %q, "cron": %q, "time_zone": "UTC"`, more, job, cron)
}

// backfill takes days of March 2024, and waits for the runs. It returns the days that it queued, then how many times
// had a run, and how many were in doubt.
func (s *triggerSite) backfill(trigger string, from, to int, force bool) string {
	s.t.Helper()
	request := wire.Backfill{From: fmt.Sprintf("2024-03-%02d", from), To: fmt.Sprintf("2024-03-%02d", to), Force: force}
	result, err := s.Backfill(s.t.Context(), trigger, request)
	s.must(err)
	s.firings(trigger, 0)
	testbed.Until(s.t, "the runs have ended", func() bool {
		return !slices.ContainsFunc(s.runsOf(trigger), func(r wire.Request) bool { return !r.State.Ended() })
	})
	days := strings.ReplaceAll(strings.Join(result.BusinessDates, " "), "2024-03-0", "")
	return fmt.Sprintf("[%s] %d done, %d unknown", days, result.AlreadyRun, result.Unknown)
}

func (s *triggerSite) want(what, got, want string) {
	s.t.Helper()
	if got != want {
		s.t.Errorf("%s: got %s, want %s", what, got, want)
	}
}

func TestABackfillAsksWhetherADatesWorkWasDone(t *testing.T) {
	t.Parallel()
	s := newTriggerSite(t, testbed.Layout{})
	s.at("daily", "ok", "0 4 * * *", "")
	s.want("at first", s.backfill("daily", 1, 3, false), "[1 2 3] 0 done, 0 unknown")
	s.at("daily", "ok", "0 2 * * *", "")
	s.want("moved to 02:00", s.backfill("daily", 1, 4, false), "[4] 3 done, 0 unknown")
	s.must(s.Delete(t.Context(), spec.Triggers, "daily"))
	s.at("nightly", "ok", "0 23 * * *", "")
	s.want("renamed", s.backfill("nightly", 1, 4, false), "[] 4 done, 0 unknown")

	s.put("job-sets/close", `"mode": "serial", "steps": [{"id": "post", "job": "ok"}]`)
	s.Ended(s.Start(`{"job": "ok", "business_date": "2024-03-05"}`))
	inSet := s.Ended(s.Start(`{"job_set": "close", "business_date": "2024-03-06"}`))
	s.Start(`{"job": "ok", "business_date": "2024-03-07", "hold": true}`)
	_, err := s.Operate(t.Context(), s.Start(`{"job": "ok", "business_date": "2024-03-08", "hold": true}`), wire.Cancel, wire.Options{})
	s.must(err)
	s.want("by hand, as a step, on hold, and cancelled unstarted", s.backfill("nightly", 5, 8, false), "[8] 3 done, 0 unknown")
	args := []string{"backfill", "nightly", "--from", "2024-03-06", "--to", "2024-03-06"}
	if out := s.CLI(args...); !strings.Contains(out.Stdout, fmt.Sprintf("step post of run %d is SUCCEEDED", inSet.ID)) {
		t.Errorf("it says %+v", out)
	}

	s.grant("clerk", `"read", "execute"`, `"triggers/nightly"`)
	if out := s.As("clerk").CLI(args...); !strings.Contains(out.Stdout, "another run") || strings.Contains(out.Stdout, "post") {
		t.Errorf("to one who may not read the run it says %+v", out)
	}
	forced := wire.Backfill{From: "2024-03-06", To: "2024-03-06", Force: true}
	if _, err := s.As("clerk").Backfill(t.Context(), "nightly", forced); client.Status(err) != http.StatusForbidden {
		t.Errorf("force without operate: %v", err)
	}
	for range 2 { // the second is a retry
		_, err := s.Backfill(t.Context(), "nightly", forced, client.IdempotencyKey("once"))
		s.must(err)
	}
	wantEach(t, s.firings("nightly", 2), dateAndFate, "2024-03-08 run", "2024-03-06 run")

	s.put("jobs/other", `"noop": {}, "parameters": [{"name": "branch", "default": "head office"}]`)
	s.at("nightly", "other", "0 23 * * *", "")
	s.want("its job renamed", s.backfill("nightly", 8, 9, false), "[9] 1 done, 0 unknown")
	s.at("osaka", "other", "0 23 * * *", `"values": {"branch": "osaka"},`)
	s.want("beside a trigger with other values", s.backfill("osaka", 9, 9, false), "[9] 0 done, 0 unknown")
}

func TestABackfillLeavesOutADateWhoseJobAnUnfinishedRunMayStillReach(t *testing.T) {
	t.Parallel()
	s := newTriggerSite(t, testbed.Layout{})
	s.at("daily", "ok", "0 4 * * *", "")
	s.put("jobs/other", `"noop": {}`)
	s.put("job-sets/close", `"mode": "serial", "steps": [{"id": "first", "job": "other"}, {"id": "post", "job": "ok"}]`)
	ahead := s.Start(`{"job_set": "close", "business_date": "2024-03-01", "hold": true}`)
	s.Start(`{"job": "other", "business_date": "2024-03-02", "hold": true}`)
	s.want("before its turn", s.backfill("daily", 1, 2, false), "[2] 0 done, 1 unknown")

	args := []string{"backfill", "daily", "--from", "2024-03-01", "--to", "2024-03-01"}
	if out := s.CLI(args...); !strings.Contains(out.Stdout, fmt.Sprintf("run %d is unfinished, and may still run it", ahead)) {
		t.Errorf("it says %+v", out)
	}
	s.grant("clerk", `"read", "execute"`, `"triggers/daily"`)
	if out := s.As("clerk").CLI(args...); !strings.Contains(out.Stdout, "another run is unfinished") {
		t.Errorf("to one who may not read the run it says %+v", out)
	}
	_, err := s.Operate(t.Context(), ahead, wire.Cancel, wire.Options{})
	s.must(err)
	s.want("once that is cancelled", s.backfill("daily", 1, 1, false), "[1] 0 done, 0 unknown")
}

func TestATriggerThatFiresMoreOftenIsBackfilledByItsTimes(t *testing.T) {
	t.Parallel()
	s := newTriggerSite(t, testbed.Layout{})
	s.at("feed", "ok", "0 9,15 * * *", "")
	_, err := s.Backfill(t.Context(), "feed", wire.Backfill{From: "2024-03-01T09:00:00Z", To: "2024-03-01T10:00:00Z"})
	s.must(err)
	s.Ended(s.Start(`{"job": "ok", "business_date": "2024-03-01"}`))
	s.at("feed", "ok", "0 9,15 * * *", `"description": "no new times",`)
	s.want("with a hole", s.backfill("feed", 1, 1, false), "[1] 1 done, 0 unknown")
	s.at("feed", "ok", "30 9,15 * * *", "")
	s.want("after an edit", s.backfill("feed", 1, 2, false), "[2 2] 0 done, 2 unknown")
	if out := s.CLI("backfill", "feed", "--from", "2024-03-01", "--to", "2024-03-01"); !strings.Contains(out.Stdout, "cannot know") {
		t.Errorf("it says %+v", out)
	}
	s.want("with force", s.backfill("feed", 1, 1, true), "[1 1] 0 done, 0 unknown")
	s.must(s.Delete(t.Context(), spec.Triggers, "feed"))
	s.at("rates", "ok", "30 9,16 * * *", "")
	s.want("renamed", s.backfill("rates", 2, 3, false), "[3 3] 1 done, 1 unknown")
}

func TestABackfillKnowsWhatRetentionHasDeleted(t *testing.T) {
	t.Parallel()
	s := newTriggerSite(t, testbed.Layout{ServerFlags: []string{"--retention", "200ms"}})
	s.put("jobs/feed", `"noop": {}`)
	s.at("daily", "ok", "0 4 * * *", "")
	s.at("often", "feed", "0 9,15,18 * * *", "")
	s.Start(`{"job": "ok", "business_date": "2024-03-03"}`)
	s.backfill("daily", 1, 2, false)
	s.backfill("often", 1, 1, false)
	testbed.Until(t, "all is deleted", func() bool { return len(s.runsOf(""))+len(s.firings("daily", 0))+len(s.firings("often", 0)) == 0 })
	s.want("once a day", s.backfill("daily", 1, 4, false), "[4] 3 done, 0 unknown")
	s.want("more often", s.backfill("often", 1, 2, false), "[2 2 2] 1 done, 2 unknown")
}

func TestNoEditOrRenameMakesASchedulePostADateAgain(t *testing.T) {
	t.Parallel()
	s := newTriggerSite(t, testbed.Layout{})
	day := time.Now().UTC().AddDate(0, 0, -3).Truncate(24 * time.Hour)
	// fire has a trigger come to an hour of that day, and returns what became of it. It is weekly, so no other time is due.
	fire := func(trigger string, hour int) string {
		s.at(trigger, "ok", fmt.Sprintf("0 %d * * %d", hour, day.Weekday()), "")
		count := len(s.firings(trigger, 0))
		s.rewind(day.Add(time.Duration(hour)*time.Hour), trigger)
		return strings.TrimPrefix(dateAndFate(s.firings(trigger, count+1)[count]), dateOf(day, 0)+" ")
	}
	s.Ended(s.Start(fmt.Sprintf(`{"job": "ok", "business_date": %q}`, dateOf(day, 0))))
	s.at("evening", "ok", "0 0 29 2 *", "")
	s.want("after a run by hand", fire("post", 2), "run")
	s.want("moved to later that day", fire("post", 4), "skipped")
	s.must(s.Delete(t.Context(), spec.Triggers, "post"))
	s.want("renamed", fire("ledger", 6), "skipped")
	s.want("a trigger that was there beside it", fire("evening", 20), "run")
}

func TestEveryRunOfATriggerTakesItsTurn(t *testing.T) {
	t.Parallel()
	s := newTriggerSite(t, testbed.Layout{Servers: 2})
	for _, overlap := range []string{"queue", "skip"} {
		s.put("triggers/"+overlap, `"job": "gated", "webhook": {}, "overlap": %q`, overlap)
		s.open("2")
		first, second := s.Ended(s.fire(overlap).RunID), s.Ended(s.fire(overlap).RunID)
		s.open("")
		runs := []int64{s.Reach(s.fire(overlap).RunID, "", spec.Running).ID}
		for i, operation := range []wire.Operation{wire.Restart, wire.Restart, wire.Resubmit, wire.Rerun} {
			again, err := s.Through(i%2).Operate(t.Context(), []int64{first.ID, second.ID}[i%2], operation, wire.Options{})
			s.must(err)
			runs = append(runs, again.ID)
		}
		s.open("0")
		var before wire.Request
		for _, id := range runs {
			run := s.Ended(id)
			if run.State != spec.Succeeded || run.StartedAt.Before(before.EndedAt) {
				t.Errorf("under %s, %+v ran beside one that ended at %s", overlap, run, before.EndedAt)
			}
			before = run
		}
		if firings := s.firings(overlap, 3); len(firings) != 3 {
			t.Errorf("it lists the firings %+v", firings)
		}
	}
}

func TestACatchUpHasNoHole(t *testing.T) {
	t.Parallel()
	s := newTriggerSite(t, testbed.Layout{})
	start := time.Now().UTC().Add(-100 * time.Second).Truncate(time.Second)
	for _, overlap := range []string{"skip", "replace"} {
		s.put("triggers/"+overlap, `"job": "ok", "repeat": {"interval": "10s", "count": 11}, "start_at": %q,
			"misfire": "run_all", "overlap": %q`,
			start.Format(time.RFC3339), overlap)
		s.rewind(start, overlap)
		s.wantInTurn(s.firings(overlap, 11))
	}
}

func TestAFiringTellsNothingOfARunThatTheReaderMayNotRead(t *testing.T) {
	t.Parallel()
	s := newTriggerSite(t, testbed.Layout{})
	s.put("triggers/finance", `"job": "ok", "after": {"job": "bad", "states": ["ERROR"]}`)
	s.grant("finance", `"read"`, `"triggers/finance", "jobs/ok"`)
	s.grant("payroll", `"read"`, `"triggers/finance", "jobs/bad"`)
	followed := s.Start(`{"job": "bad"}`)
	s.firings("finance", 1)
	for user, want := range map[string]string{"finance": "another run", "payroll": fmt.Sprintf("run %d ended ERROR", followed)} {
		firings, err := client.Collect(s.As(user).Firings(t.Context(), "finance"))
		s.must(err)
		statuses, err := client.Collect(s.As(user).TriggerStatuses(t.Context()))
		s.must(err)
		s.want(user+"'s firings", firings[0].Cause, want)
		s.want(user+"'s status", statuses[0].LastFiring.Cause, want)
	}
}

func TestARunThatNeedsAnEarlierDateLetsThatDateGoFirst(t *testing.T) {
	t.Parallel()
	s := newTriggerSite(t, testbed.Layout{})
	s.put("job-sets/ledger", `"mode": "serial", "steps": [
		{"id": "post", "job": "gated", "needs": [{"job_set": "ledger", "business_date_offset": -1}]},
		{"id": "send", "job": "ok"}]`)
	s.put("triggers/daily", `"job_set": "ledger", "cron": "0 4 * * *", "time_zone": "UTC"`)
	backfill := func(date string, release ...string) int64 {
		count := len(s.firings("daily", 0))
		_, err := s.Backfill(t.Context(), "daily", wire.Backfill{From: date, To: date, Release: release})
		s.must(err)
		return s.firings("daily", count+1)[count].RunID
	}
	s.open("2")
	third := backfill("2024-03-03")
	s.Reach(third, "post", spec.Blocked)
	first := s.Ended(backfill("2024-03-01", "post"))
	s.Reach(backfill("2024-03-02"), "post", spec.Blocked)
	s.open("0")
	_, err := s.Operate(t.Context(), first.ID, wire.Restart, wire.Options{})
	s.must(err)
	if run := s.Ended(third); first.State != spec.Error || run.State != spec.Succeeded {
		t.Errorf("the first day ended %s, and the third is %+v", first.State, run)
	}
	_, err = s.Backfill(t.Context(), "daily", wire.Backfill{From: "2024-03-04", Release: []string{"pots"}})
	if client.Status(err) != http.StatusUnprocessableEntity || !strings.Contains(err.Error(), "release[0]") {
		t.Errorf("a release of no step: %v", err)
	}
}

func TestAnEarlierDateThatIsNeededGoesFirstFromTheBackOfALongQueue(t *testing.T) {
	t.Parallel()
	s := newTriggerSite(t, testbed.Layout{})
	s.put("job-sets/ledger", `"mode": "serial", "steps": [
		{"id": "post", "job": "ok", "needs": [{"job_set": "ledger", "business_date_offset": -1}]}]`)
	s.put("triggers/daily", `"job_set": "ledger", "cron": "0 4 * * *", "time_zone": "UTC"`)
	_, err := s.Backfill(t.Context(), "daily", wire.Backfill{From: "2024-03-01", To: "2024-03-31"})
	s.must(err)
	march := s.firings("daily", 31)
	s.Reach(march[0].RunID, "post", spec.Blocked)
	_, err = s.Backfill(t.Context(), "daily", wire.Backfill{From: "2024-02-29", To: "2024-02-29", Release: []string{"post"}})
	s.must(err)
	if last := s.Ended(march[30].RunID); last.State != spec.Succeeded {
		t.Errorf("the last day is %+v", last)
	}
}
