package schedule

import (
	"testing"
	"time"
)

func TestADayLastsFromItsStartToTheNext(t *testing.T) {
	// These years have a gap and a repeat in each zone but Tokyo; Santiago's gap is at midnight.
	for _, name := range []string{"Asia/Tokyo", "America/New_York", "America/Santiago", "Australia/Lord_Howe"} {
		zone, err := Zone(name)
		if err != nil {
			t.Fatal(err)
		}
		for _, start := range []time.Duration{0, 90 * time.Minute, 150 * time.Minute, 23*time.Hour + 30*time.Minute} {
			for day := NewDate(2027, time.January, 1); day.Year() == 2027; day++ {
				began := DayTime{Clock: start}.On(day, nil, zone)
				before, at, later := DayAt(began.Add(-1), zone, start), DayAt(began, zone, start), DayAt(began.Add(45*time.Minute), zone, start)
				if before != day-1 || at != day || later != day {
					t.Fatalf("%s, from %s: around the start of %s it is %s, %s and %s", name, start, day, before, at, later)
				}
			}
		}
	}
}

func TestWhichSchedulesFireOnceADay(t *testing.T) {
	noon := time.Date(2027, time.March, 3, 12, 0, 0, 0, time.UTC)
	cron := func(text string) Rule {
		rule, err := ParseCron(text)
		if err != nil {
			t.Fatal(err)
		}
		return rule
	}
	for name, c := range map[string]struct {
		schedule Schedule
		want     bool
	}{
		"daily":                  {Schedule{Rule: cron("0 12 * * *")}, true},
		"the second of two":      {Schedule{Rule: cron("0 1,12 * * *")}, false},
		"hourly, cut to one":     {Schedule{Rule: cron("@hourly"), Start: noon, End: noon}, false},
		"around the next day's":  {Schedule{Rule: NewBusinessDays([]int{12 * 60, 40 * 60}, nil)}, false},
		"every 24 hours":         {Schedule{Rule: Repeat{From: noon, Interval: 24 * time.Hour}}, true},
		"every 13 hours":         {Schedule{Rule: Repeat{From: noon, Interval: 13 * time.Hour}}, false},
		"once, with no interval": {Schedule{Rule: Repeat{From: noon, Count: 1}}, true},
	} {
		c.schedule.Zone = time.UTC
		if fire, _ := c.schedule.Next(noon.Add(-1)); c.schedule.OnlyTimeOfItsDate(fire) != c.want {
			t.Errorf("%s: at %v it is not %v", name, fire, c.want)
		}
	}
}
