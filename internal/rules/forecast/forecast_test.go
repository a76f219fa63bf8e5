package forecast

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/tejun-scheduler/tejun/internal/rules/engine"
	"github.com/tejun-scheduler/tejun/internal/rules/freeze"
	"github.com/tejun-scheduler/tejun/internal/rules/schedule"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

type definitions map[spec.Ref]spec.Definition

func (d definitions) Lookup(kind spec.Kind, name string) spec.Definition {
	return d[spec.Ref{Kind: kind, Name: name}]
}

// siteOf takes definitions as "KIND/NAME ATTRIBUTES".
func siteOf(t testing.TB, texts ...string) *Site {
	defs := definitions{}
	for _, text := range append(texts, `jobs/work "noop":{},"expected_duration":"1h"`, `applications/default "agents":["a"]`) {
		selector, attributes, _ := strings.Cut(text, " ")
		kind, name, _ := strings.Cut(selector, "/")
		definition, faults := spec.Parse(spec.Kind(kind), fmt.Appendf(nil, `{"name":%q,%s}`, name, attributes), nil)
		if len(faults) > 0 {
			t.Fatalf("%s: %v", selector, faults)
		}
		defs[spec.Ref{Kind: spec.Kind(kind), Name: name}] = definition
	}
	return &Site{Estate: NewEstate(defs, defs, nil), Zone: time.UTC}
}

func nightly(set string) string {
	return fmt.Sprintf(`triggers/%s "job_set":%[1]q,"cron":"0 20 * * *","time_zone":"UTC"`, set)
}

const (
	deposits = `job-sets/deposits "mode":"serial","steps":[{"id":"accrue","job":"work"}]`
	ledger   = `job-sets/ledger "mode":"serial","steps":[
		{"id":"post","job":"work","deadline":"22:30","needs":[{"job_set":"deposits","step":"accrue"}]}]`
)

var tuesday = schedule.NewDate(2027, time.March, 16)

func at(date schedule.Date, hours float64) time.Time {
	return date.Midnight().Add(time.Duration(hours * float64(time.Hour)))
}

func stepIn(t testing.TB, site *Site, date schedule.Date, reader Reader, name string) wire.DayStep {
	t.Helper()
	played, err := site.Play(date)
	if err == nil {
		err = played.AddLateEnds()
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, run := range played.Day(reader).Runs {
		for _, step := range run.Steps {
			if run.Name(step.Path) == name {
				return step
			}
		}
	}
	t.Fatalf("the day has no %s", name)
	return wire.DayStep{}
}

func TestWhatDelaysAStep(t *testing.T) {
	both := []string{nightly("deposits"), nightly("ledger")}
	slow := func(s *Site) { s.WhatIf.Durations = map[string]time.Duration{"deposits/accrue": 2 * time.Hour} }
	for name, c := range map[string]struct {
		triggers []string
		adjust   func(*Site)
		reader   Reader
		want     string
	}{
		"a need": {triggers: both, want: "22:00 "},
		"a slow step": {
			triggers: both, adjust: slow,
			want: "23:00 ledger/post is expected at 23:00, 30 minutes late; the steps that lead to it start at 20:00, and the longest is deposits/accrue",
		},
		"one that is not to be read": {
			triggers: both, adjust: slow, reader: func(h *engine.Header, _ string) bool { return h.Runnable.JobSet == "ledger" },
			want: "30 minutes late, because it waits for another run",
		},
		"a failure": {
			triggers: both, adjust: func(s *Site) { s.WhatIf.Fail = []string{"deposits/accrue"} },
			want: "will miss 22:30: it waits for deposits/accrue: it ends ERROR",
		},
		"no trigger": {triggers: both[1:], want: "deposits does not run then"},
		"an event":   {triggers: []string{both[1], `triggers/deposits "job_set":"deposits","webhook":{}`}, want: "21:00 guessed"},
		"a pause": {
			triggers: both, adjust: func(s *Site) { s.Triggers = map[string]TriggerState{"ledger": {Paused: true}} },
			want: "the trigger ledger is paused",
		},
		"a freeze": {triggers: both, want: "22:15 ", adjust: func(s *Site) {
			s.Freezes = freeze.NewSet([]freeze.Freeze{{On: []string{"*"}, Span: freeze.Span{Until: at(tuesday, 20.25)}}}, nil)
			s.Now = at(tuesday, 19)
		}},
		"a slot": {
			triggers: append(both, `triggers/other "job":"work","cron":"0 20 * * *","time_zone":"UTC"`),
			adjust:   func(s *Site) { s.Agents = map[string]Agent{"a": {Slots: map[string]int{"default": 1}}} }, want: "22:00 ",
		},
		"a lost agent": {triggers: both, adjust: func(s *Site) { s.Agents = map[string]Agent{"a": {Down: true}} }, want: "no agent is up"},
	} {
		site := siteOf(t, append([]string{deposits, ledger}, c.triggers...)...)
		if c.adjust != nil {
			c.adjust(site)
		}
		post := stepIn(t, site, tuesday, c.reader, "ledger/post")
		got := post.ExpectedEnd.Format("15:04 ") + post.Risk
		if post.Guessed {
			got += "guessed"
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestASkippedSetMeetsTheNeedsForWhatIsInIt(t *testing.T) {
	for _, needed := range []string{`"job":"fee"`, `"job_set":"friday","step":"fee"`, `"job_set":"deposits","step":"friday/fee"`} {
		site := siteOf(t, nightly("deposits"), nightly("ledger"), `jobs/fee "noop":{}`,
			`job-sets/friday "mode":"serial","steps":[{"id":"fee","job":"fee"}]`,
			`job-sets/deposits "mode":"serial","steps":[{"id":"first","job":"work"},
				{"id":"friday","job_set":"friday","run_on":[{"weekdays":["fri"]}]},{"id":"last","job":"work"}]`,
			`job-sets/ledger "mode":"serial","steps":[{"id":"post","job":"work","needs":[{`+needed+`}]}]`)
		if post := stepIn(t, site, tuesday, nil, "ledger/post"); !post.ExpectedStart.Equal(at(tuesday, 21)) {
			t.Errorf("with a need for %s: got %+v, want a start at 21:00", needed, post)
		}
	}
}

// playUntil returns the runs of a date as they stand at an instant, if the tasks take some times.
func playUntil(site *Site, date schedule.Date, truth map[string]time.Duration, until time.Time) (runs []StoredRun) {
	real := &Site{Estate: site.Estate, Zone: site.Zone, WhatIf: WhatIf{Durations: truth}}
	s := real.newSimulation(date, date, usual)
	s.world.lastID = 0
	s.start()
	_ = s.playUntil(engine.At(until))
	for _, r := range s.runs {
		runs = append(runs, StoredRun{Run: r.Run})
	}
	return runs
}

func TestAnOverrunIsBlamedAndNeverEndsInThePast(t *testing.T) {
	site := siteOf(t, deposits, ledger, nightly("deposits"), nightly("ledger"))
	site.Now = at(tuesday, 22)
	site.Runs = playUntil(site, tuesday, map[string]time.Duration{"deposits/accrue": 5 * time.Hour}, site.Now)
	const want = "ledger/post is expected at 23:12, 42 minutes late, because deposits/accrue has run for 120 minutes against its usual 60 minutes"
	if post := stepIn(t, site, tuesday, nil, "ledger/post"); post.Risk != want {
		t.Errorf("got %q", post.Risk)
	}
	if accrue := stepIn(t, site, tuesday, nil, "deposits/accrue"); !accrue.Critical || accrue.State != spec.Running {
		t.Errorf("got %+v", accrue)
	}
}

// Each night is forecast from the nights before it: at its start for late_end, and then every five minutes for alerts.
func TestAHundredNoisyNights(t *testing.T) {
	site := siteOf(t, nightly("deposits"), nightly("ledger"),
		`job-sets/deposits "mode":"graph","steps":[{"id":"a","job":"work"},{"id":"b","job":"work"},{"id":"c","job":"work","after":["a","b"]}]`,
		`job-sets/ledger "mode":"serial","steps":[{"id":"d","job":"work"},
			{"id":"post","job":"work","deadline":"23:00","needs":[{"job_set":"deposits"}]}]`)
	random := rand.New(rand.NewPCG(1, 2))
	minutes := []struct {
		name  string
		usual float64
	}{{"deposits/a", 60}, {"deposits/b", 50}, {"deposits/c", 70}, {"ledger/d", 90}, {"ledger/post", 30}}
	var nights []map[string]time.Duration
	var beaten, missed, warnedOfMiss, warnings, needless int
	const before, count = 70, 100
	for n := range before + count {
		date, truth := tuesday+schedule.Date(n), map[string]time.Duration{}
		for _, step := range minutes {
			factor := math.Exp(random.NormFloat64() * 0.15)
			if kindOf(date, nil) == monthEnd {
				factor *= 1.6
			}
			if random.IntN(20) == 0 && step.name != "ledger/post" {
				factor *= 2
			}
			truth[step.name] = time.Duration(step.usual * factor * float64(time.Minute))
		}
		nights = append(nights, truth)
		if n < before {
			continue
		}
		site.History, site.Runs, site.Now = historyOf(nights[:n]), nil, at(date, 19)
		lateEnd := stepIn(t, site, date, nil, "ledger/post").LateEnd
		site.Now = at(date, 40)
		site.Runs = playUntil(site, date, truth, site.Now)
		real := stepIn(t, site, date, nil, "ledger/post")
		var warned time.Time
		for site.Now = at(date, 20); warned.IsZero() && site.Now.Before(real.ExpectedEnd); site.Now = site.Now.Add(5 * time.Minute) {
			site.Runs = playUntil(site, date, truth, site.Now)
			played, _ := site.Play(date)
			if alerts, _ := played.Alerts(func(Alert) bool { return false }); len(alerts) > 0 {
				warned = site.Now
			}
		}
		late := real.ExpectedEnd.Sub(real.Deadline)
		tally := func(counter *int, holds bool) {
			if holds {
				*counter++
			}
		}
		tally(&beaten, !real.ExpectedEnd.After(lateEnd))
		tally(&missed, late > 10*time.Minute)
		tally(&warnedOfMiss, late > 10*time.Minute && !warned.IsZero() && warned.Before(real.ExpectedStart))
		tally(&warnings, !warned.IsZero())
		tally(&needless, !warned.IsZero() && late < -10*time.Minute)
	}
	t.Logf("late_end beaten on %d; %d of %d misses warned of in time; %d of %d warnings needless", beaten, warnedOfMiss, missed, needless, warnings)
	if beaten < 85 || beaten > 95 || missed < 10 || warnedOfMiss*10 < missed*9 || needless*10 >= warnings {
		t.Error("the forecast is not good enough")
	}
}

// historyOf keeps what a server would: the last 30 nights, and the month ends.
func historyOf(nights []map[string]time.Duration) *History {
	var all []wire.Durations
	for _, set := range []string{"deposits", "ledger"} {
		durations, index := wire.Durations{Runnable: spec.Runnable{JobSet: set}}, map[string]int{}
		for n := len(nights) - 1; n >= max(len(nights)-93, 0); n-- {
			var timings []Timing
			for name, took := range nights[n] {
				if path, found := strings.CutPrefix(name, set+"/"); found {
					timings = append(timings, Timing{path, "work", took})
				}
			}
			if date := tuesday + schedule.Date(n); n >= len(nights)-30 || kindOf(date, nil) == monthEnd {
				AddRun(&durations, index, wire.PastRun{BusinessDate: date.String(), Trigger: set}, timings)
			}
		}
		all = append(all, durations)
	}
	return NewHistory(all)
}

// largeSite has flows of 100 steps, each of which needs the flow before it and has a deadline.
func largeSite(b *testing.B, steps int) *Site {
	var texts []string
	for flow := range steps / 100 {
		var list []string
		for i := range 100 {
			more := ""
			switch {
			case i == 99:
				more = `,"deadline":"29:00"`
			case i == 50 && flow%10 > 0:
				more = fmt.Sprintf(`,"needs":[{"job_set":"f%d","step":"s50"}]`, flow-1)
			}
			list = append(list, fmt.Sprintf(`{"id":"s%d","job":"work","expected_duration":"%ds"%s}`, i, 60+i+flow, more))
		}
		name := fmt.Sprint("f", flow)
		texts = append(texts, nightly(name), fmt.Sprintf(`job-sets/%s "mode":"serial","steps":[%s]`, name, strings.Join(list, ",")))
	}
	return siteOf(b, texts...)
}

func BenchmarkADayOf10000Steps(b *testing.B) {
	site := largeSite(b, 10_000)
	var all []wire.Durations
	for flow := range 100 {
		name := fmt.Sprint("f", flow)
		durations, index := wire.Durations{Runnable: spec.Runnable{JobSet: name}}, map[string]int{}
		for night := range 30 {
			timings := make([]Timing, 100)
			for i := range timings {
				timings[i] = Timing{fmt.Sprint("s", i), "work", time.Duration(60+(i+flow)*night%50) * time.Second}
			}
			date := tuesday - schedule.Date(1+night)
			AddRun(&durations, index, wire.PastRun{BusinessDate: date.String(), Trigger: name}, timings)
		}
		all = append(all, durations)
	}
	for name, history := range map[string]*History{"no_history": site.History, "30_nights": NewHistory(all)} {
		b.Run(name, func(b *testing.B) {
			site.History = history
			for b.Loop() {
				stepIn(b, site, tuesday, nil, "f99/s99")
			}
		})
	}
}

// A review plays these after its change, and again before it where something is late or stuck.
func Benchmark400DaysOf1000Steps(b *testing.B) {
	site := largeSite(b, 1000)
	for b.Loop() {
		if err := site.PlayEach(tuesday, tuesday, tuesday+399, func(*Forecast) {}); err != nil {
			b.Fatal(err)
		}
	}
}
