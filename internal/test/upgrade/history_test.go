package upgrade

import (
	"fmt"
	"slices"
	"testing"

	"github.com/tejun-scheduler/tejun/internal/test/testbed"
	"github.com/tejun-scheduler/tejun/server/client"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

func init() {
	addStory("step history", stepHistory)
	addStory("backfilled dates", backfilledDates)
}

const dailyAt = `{"name": "interest", "job": "interest", "cron": "0 %d * * *", "time_zone": "UTC", "end_at": "2024-01-01T00:00:00Z"}`

// backfill takes days of June 2023.
func (s *site) backfill(to string, dryRun bool) wire.Backfilled {
	result, err := s.Backfill(s.t.Context(), "interest", wire.Backfill{From: "2023-06-01", To: "2023-06-" + to, DryRun: dryRun})
	s.check(err)
	return result
}

// postInterest has the released version run 1 June by a backfill, and 2 June by hand.
func postInterest(old *site) {
	old.Define(spec.Jobs, `{"name": "interest", "noop": {}}`)
	old.Define(spec.Triggers, fmt.Sprintf(dailyAt, 4))
	old.backfill("01", false)
	testbed.Until(old.t, "the backfill has run", func() bool {
		runs, err := client.Collect(old.Requests(old.t.Context(), wire.RequestFilter{Trigger: "interest"}))
		return err == nil && len(runs) == 1 && runs[0].State.Ended()
	})
	old.endsAs(old.Start(`{"job": "interest", "business_date": "2023-06-02"}`), spec.Succeeded)
}

func backfilledDates(old *site) func(*site) {
	postInterest(old)
	return func(s *site) {
		s.Define(spec.Triggers, fmt.Sprintf(dailyAt, 2))
		testbed.Until(s.t, "the dates are known", func() bool {
			result := s.backfill("03", true)
			if !slices.Equal(result.BusinessDates, []string{"2023-06-03"}) {
				s.t.Fatalf("it would run %+v", result)
			}
			return result.AlreadyRun == 2
		})
	}
}

func TestABackfillLeavesOutWhatTheReleasedVersionMayHaveDeleted(t *testing.T) {
	t.Parallel()
	upgrade := testbed.Released(t, "")
	s := newSite(t, upgrade)
	s.Define(spec.Agents, `{"name": "local"}`)
	s.Define(spec.Applications, `{"name": "default", "agents": ["local"]}`)
	s.ReleasedAgent("local")
	postInterest(s)
	upgrade.Old.Kill()
	_, err := testbed.Open(t, upgrade.DatabaseURL).Exec(`TRUNCATE runs, requests, firings`) // as its retention would
	s.check(err)
	upgrade.New.Start()
	if result := s.backfill("02", false); result.Unknown != 2 || len(result.BusinessDates) > 0 {
		t.Errorf("got %+v", result)
	}
}

func stepHistory(old *site) func(*site) {
	const date = "2023-05-31"
	old.Define(spec.Jobs, `{"name": "accrue", "noop": {}}`)
	old.Define(spec.JobSets, `{"name": "deposits", "mode": "serial",
		"steps": [{"id": "first", "job": "accrue"}, {"id": "second", "job": "accrue"}]}`)
	run := old.endsAs(old.Start(`{"job_set": "deposits", "business_date": "`+date+`"}`), spec.Succeeded)
	return func(s *site) {
		filter := wire.StepFilter{Job: "accrue", BusinessDate: date, Agent: s.Tree(run.ID)["first"].Agent}
		testbed.Until(s.t, "the steps from before the upgrade are listed", func() bool {
			steps, err := client.Collect(s.Steps(s.t.Context(), filter))
			s.check(err)
			return len(steps) == 2 && steps[0].Path == "second" && steps[1].RootID == run.ID
		})
	}
}
