package schedule

import (
	"slices"
	"strings"
	"testing"
	"time"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func instant(text string) time.Time { return must(time.Parse(time.RFC3339, text)) }

func cronIn(expression, zone string) *Schedule {
	return &Schedule{Rule: must(ParseCron(expression)), Zone: must(Zone(zone))}
}

var mondayToFriday = []time.Weekday{time.Monday, time.Tuesday, time.Wednesday, time.Thursday, time.Friday}

// bank is closed at weekends, on Japan's holidays and over the new year.
func bank() *Calendar {
	c := &Calendar{Weekdays: mondayToFriday, Holidays: must(NationalHolidays("JP"))}
	for _, day := range []string{"12-31", "01-02", "01-03"} {
		_ = c.Closed.Add(day)
	}
	return c
}

// expect compares the times after an instant, on the schedule's own clocks. "end" says that no more follow.
func expect(t *testing.T, s *Schedule, after, layout string, want ...string) {
	t.Helper()
	var got []string
	for fire := range s.After(instant(after)) {
		got = append(got, strings.Replace(fire.At.In(s.Zone).Format(layout), "for", "for "+fire.BusinessDate, 1))
		if len(got) == len(want) {
			break
		}
	}
	if len(got) < len(want) {
		got = append(got, "end")
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestDaylightSaving(t *testing.T) {
	for _, c := range []struct {
		name, cron, zone, after string
		want                    []string
	}{
		{"a time in a gap fires when it ends", "30 2 * * *", "America/New_York", "2027-03-13T00:00:00Z",
			[]string{"03-13 02:30 -05:00", "03-14 03:00 -04:00", "03-15 02:30 -04:00"}},
		{"a repeated time fires in its first pass", "30 1 * * *", "America/New_York", "2027-11-06T00:00:00Z",
			[]string{"11-06 01:30 -04:00", "11-07 01:30 -04:00", "11-08 01:30 -05:00"}},
		{"times in one gap fire once", "0,30 2,3 * * *", "America/New_York", "2027-03-14T00:00:00Z",
			[]string{"03-14 03:00 -04:00", "03-14 03:30 -04:00", "03-15 02:00 -04:00"}},
		{"all day, both passes", "30 * * * *", "America/New_York", "2027-11-07T05:00:00Z",
			[]string{"11-07 01:30 -04:00", "11-07 01:30 -05:00", "11-07 02:30 -05:00"}},
		{"all day, nothing for the gap", "30 * * * *", "America/New_York", "2027-03-14T06:00:00Z",
			[]string{"03-14 01:30 -05:00", "03-14 03:30 -04:00"}},
		{"a day with no midnight", "@daily", "America/Santiago", "2022-09-10T12:00:00Z",
			[]string{"09-11 01:00 -03:00", "09-12 00:00 -03:00"}},
		{"a gap of half an hour", "15 2 * * *", "Australia/Lord_Howe", "2027-10-02T00:00:00Z",
			[]string{"10-03 02:30 +11:00", "10-04 02:15 +11:00"}},
		{"a gap of two hours", "30 1 * * *", "Antarctica/Troll", "2027-03-27T12:00:00Z",
			[]string{"03-28 03:00 +02:00", "03-29 01:30 +02:00"}},
		{"a day that never was", "0 9 * * *", "Pacific/Apia", "2011-12-29T20:00:00Z",
			[]string{"12-31 00:00 +14:00", "12-31 09:00 +14:00"}},
	} {
		t.Run(c.name, func(t *testing.T) { expect(t, cronIn(c.cron, c.zone), c.after, "01-02 15:04 -07:00", c.want...) })
	}
}

func TestDailyJobsFireOnceEachDay(t *testing.T) {
	for _, zone := range []string{"America/New_York", "America/Santiago", "Australia/Lord_Howe", "Antarctica/Troll", "America/Havana"} {
		for _, cron := range []string{"0 0 * * *", "30 1 * * *", "45 1 * * *", "15 2 * * *", "30 2 * * *", "30 23 * * *"} {
			s, want := cronIn(cron, zone), NewDate(2027, time.January, 1)
			for fire := range s.After(time.Date(2026, time.December, 31, 23, 59, 0, 0, s.Zone)) {
				if fire.BusinessDate != want.String() {
					t.Fatalf("%s in %s fires for %s where %s is due", cron, zone, fire.BusinessDate, want)
				}
				if want++; want.Year() == 2030 {
					break
				}
			}
			if want.Year() != 2030 {
				t.Errorf("%s in %s stops before %s", cron, zone, want)
			}
		}
	}
}

func TestClosedDays(t *testing.T) {
	tokyo := must(Zone("Asia/Tokyo"))
	cron := func(text string) Rule { return must(ParseCron(text)) }
	for _, c := range []struct {
		name     string
		schedule Schedule
		after    string
		want     []string
	}{
		{"dropped", Schedule{Rule: cron("0 9 25 * *")}, "2027-03-26T00:00:00Z", []string{"05-25 09:00 for 2027-05-25"}},
		{"moved back", Schedule{Rule: cron("0 9 25 * *"), OnClosedDay: Previous}, "2027-03-26T00:00:00Z", []string{"04-23 09:00 for 2027-04-23"}},
		{"moved into the next year", Schedule{Rule: Lists{Years: []int{2026}, Months: []int{12}, Days: []int{-1}, Hours: []int{9}, Minutes: []int{0}}.Matcher(), OnClosedDay: Next},
			"2020-01-01T00:00:00Z", []string{"01-04 09:00 for 2027-01-04", "end"}},
		{"times that coincide fire once", Schedule{Rule: cron("0 9 * * *"), OnClosedDay: Next}, "2027-04-30T01:00:00Z",
			[]string{"05-06 09:00 for 2027-05-06", "05-07 09:00 for 2027-05-07"}},
		{"closing yesterday", Schedule{Rule: cron("0 2 * * *"), Offset: -1}, "2027-05-01T00:00:00Z", []string{"05-06 02:00 for 2027-04-30"}},
		{"the first and the last open day", Schedule{Rule: NewBusinessDays([]int{22 * 60}, []int{1, -1})}, "2026-12-02T00:00:00Z",
			[]string{"12-30 22:00 for 2026-12-30", "01-04 22:00 for 2027-01-04", "01-29 22:00 for 2027-01-29"}},
		{"the next day's clock", Schedule{Rule: NewBusinessDays([]int{34 * 60, 9 * 60}, nil)}, "2027-03-04T00:30:00Z",
			[]string{"03-04 10:00 for 2027-03-03", "03-05 09:00 for 2027-03-05", "03-05 10:00 for 2027-03-04", "03-06 10:00 for 2027-03-05"}},
		{"a repeat, dropped", Schedule{Rule: Repeat{From: instant("2027-03-05T09:00:00+09:00"), Interval: 36 * time.Hour, Count: 3}}, "2027-01-01T00:00:00Z",
			[]string{"03-05 09:00 for 2027-03-05", "03-08 09:00 for 2027-03-08", "end"}},
		{"a repeat, moved", Schedule{Rule: Repeat{From: instant("2027-03-05T09:00:00+09:00"), Interval: 36 * time.Hour, Count: 3}, OnClosedDay: Next}, "2027-01-01T00:00:00Z",
			[]string{"03-05 09:00 for 2027-03-05", "03-08 09:00 for 2027-03-08", "03-08 21:00 for 2027-03-08", "end"}},
		{"the window holds both its ends", Schedule{Rule: cron("0 9 * * *"), Start: instant("2027-03-02T09:00:00+09:00"), End: instant("2027-03-03T09:00:00+09:00")},
			"2020-01-01T00:00:00Z", []string{"03-02 09:00 for 2027-03-02", "03-03 09:00 for 2027-03-03", "end"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			c.schedule.Zone, c.schedule.Calendar = tokyo, bank()
			expect(t, &c.schedule, c.after, "01-02 15:04 for", c.want...)
		})
	}
}

func TestAnEntryKeepsItsNameWhenTheCalendarMovesIt(t *testing.T) {
	s := &Schedule{Rule: NewBusinessDays([]int{22 * 60}, []int{-1}), Zone: time.UTC, Calendar: bank()}
	before, _ := s.Next(instant("2026-12-01T00:00:00Z"))
	_ = s.Calendar.Opened.Add("2026-12-31")
	after, _ := s.Next(before.At)
	if after.BusinessDate != "2026-12-31" || len(before.Entries) != 1 || !slices.Equal(before.Entries, after.Entries) {
		t.Errorf("before the edit %+v, after it %+v", before, after)
	}
}

func TestRepeat(t *testing.T) {
	from := instant("2027-03-13T12:00:00-05:00")
	in := func(r Repeat) *Schedule { return &Schedule{Rule: r, Zone: must(Zone("America/New_York"))} }
	const layout = "2006-01-02 15:04:05.9"
	expect(t, in(Repeat{From: from, Interval: 24 * time.Hour, Count: 2}), "1700-01-01T00:00:00Z", layout, "2027-03-13 12:00:00", "2027-03-14 13:00:00", "end")
	expect(t, in(Repeat{From: from}), "2027-01-01T00:00:00Z", layout, "2027-03-13 12:00:00", "end")
	expect(t, in(Repeat{From: from, Interval: 1500 * time.Millisecond}), "2927-01-01T05:00:00Z", layout, "2927-01-01 00:00:01.5", "2927-01-01 00:00:03")
}

// At 00:01 on 2 November 2008, St John's went back to 23:01 on the 1st, a Saturday.
func TestAnHourThatRepeatsAcrossMidnight(t *testing.T) {
	const layout, after = "01-02 15:04 -07:00 for", "2008-11-02T02:15:00Z"
	halfHourly := Repeat{From: instant("2008-11-01T00:00:00Z"), Interval: 30 * time.Minute}
	s := cronIn("0,30 * * * *", "America/St_Johns")
	for _, s.Rule = range []Rule{s.Rule, halfHourly} {
		s.Calendar = nil
		expect(t, s, after, layout, "11-02 00:00 -02:30 for 2008-11-02", "11-01 23:30 -03:30 for 2008-11-01", "11-02 00:00 -03:30 for 2008-11-02")
		s.Calendar = &Calendar{Weekdays: []time.Weekday{time.Saturday}}
		expect(t, s, after, layout, "11-01 23:30 -03:30 for 2008-11-01", "11-08 00:00 -03:30 for 2008-11-08")
	}
}

func TestEventDate(t *testing.T) {
	saturday := NewDate(2027, time.May, 1)
	for move, want := range map[Move]string{Drop: "dropped", Previous: "2027-04-28", Next: "2027-04-30"} {
		d, runs := (&Schedule{Calendar: bank(), OnClosedDay: move, Offset: -1}).EventDate(saturday)
		if runs != (want != "dropped") || runs && d.String() != want {
			t.Errorf("move %d: got %s, %v; want %s", move, d, runs, want)
		}
	}
}
