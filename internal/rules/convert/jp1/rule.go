package jp1

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tejun-scheduler/tejun/internal/rules/convert/model"
	"github.com/tejun-scheduler/tejun/internal/rules/schedule"
)

// readRule works out a rule's days and time. It reports false for one that gives no start.
func (r *Reader) readRule(u *unit, own *rule) bool {
	at := own.parameters["sd"].at
	if own.get("sd") == "ud" {
		return false
	}
	if own.get("sd") == "en" && own.get("cy") == "" {
		if u.Parent == nil {
			r.Remark(at, "the rule ran the jobnet once, on the day of its registration, so it has no trigger")
			return false
		}
		u.Stop(at, "its rule %d holds only on the day of its registration", own.number)
		return false
	}
	s := &ruleReader{Reader: r, rule: own, calendar: r.calendarOf(u)}
	clock, valid := s.calendar.clock(cmp.Or(own.get("st"), "+00:00"))
	days, err := s.days()
	switch {
	case s.calendar.problem != "":
		err = errors.New(s.calendar.problem)
	case !valid:
		err = fmt.Errorf("st is %.20q, which is no time up to 47:59", own.get("st"))
	}
	if err != nil {
		u.Stop(at, "its rule %d is left out: %v", own.number, err)
		return false
	}
	if s.usesToday {
		u.Lose(at, "its rule %d counts from the day of its registration, which is taken to be %s", own.number, r.Today)
	}
	if s.calendar.open == nil && s.needsCalendar {
		u.Stop(at, "its rule %d goes by open days, and no group in the files has a calendar: export those above it", own.number)
	} else if s.calendar.open == nil && own.get("sh") != "no" {
		r.Remark(at, "no group in the files has a calendar, so every day is open; one above them may have closed some")
	}
	own.start = model.Start{Days: days, Times: []model.Clock{clock}, From: s.from}
	return true
}

type ruleReader struct {
	*Reader
	*rule
	calendar *businessCalendar

	// These are sd's parts.
	year    int
	month   time.Month
	counted string // + from the base day, * open days, @ closed days, or empty for the plain calendar
	nth     int    // -1 is the last
	weekday int    // or -1

	from                     schedule.Date // the first day
	usesToday, needsCalendar bool
}

var (
	startDate = regexp.MustCompile(`^(?:(?:(\d{4})/)?(\d\d?)/)?([+*@]?)(?:(\d\d?)|(b)(?:-(\d\d?))?|([a-z]{2})(?::([1-5b]))?)$`)
	cycle     = regexp.MustCompile(`^\(?([1-9]\d?\d?),([ymwd])\)?$`)
	moves     = map[string]schedule.Move{"be": schedule.Previous, "af": schedule.Next, "ca": schedule.Drop}
)

func (s *ruleReader) days() (model.Days, error) {
	if err := s.readStartDate(); err != nil {
		return model.Days{}, err
	}
	days, err := s.cycleDays()
	if err != nil {
		return days, err
	}
	// Days that are counted among the open or the closed ones need no substitute.
	substitute := cmp.Or(s.get("sh"), "ca")
	move, known := moves[substitute]
	within, err := strconv.ParseUint(cmp.Or(s.get("shd"), "2"), 10, 5)
	switch {
	case !known && substitute != "no" || err != nil:
		return days, errors.New("its sh or shd is not understood")
	case known && s.counted != "*" && s.counted != "@":
		s.needsCalendar = move != schedule.Drop
		days = s.Move(days, s.calendar.open, move, int(within))
	}
	return s.offset(days)
}

func (s *ruleReader) readStartDate() error {
	text := s.get("sd")
	if text == "en" {
		text = s.Today.Midnight().Format("2006/01/02")
	}
	match := startDate.FindStringSubmatch(text)
	if match == nil || match[7] != "" && !slices.Contains(weekdayNames, match[7]) {
		return fmt.Errorf("sd is %.20q, which is not understood", text)
	}
	number := func(i, otherwise int) int {
		n, _ := strconv.Atoi(cmp.Or(match[i], strconv.Itoa(otherwise)))
		return n
	}
	s.year, s.month = number(1, s.Today.Year()), time.Month(number(2, int(s.Today.Midnight().Month())))
	s.counted, s.weekday = match[3], slices.Index(weekdayNames, match[7])
	s.needsCalendar = s.counted == "*" || s.counted == "@"
	switch {
	case match[5] == "b" || match[8] == "b":
		s.nth = -1 - number(6, 0)
	case s.weekday >= 0:
		s.nth = number(8, 1)
	default:
		s.nth = number(4, 0)
	}
	first, exists := s.dayIn(s.year, s.month)
	if s.month < 1 || s.month > 12 || model.SetOf(s.nth) == 0 || s.nth == 0 || !exists && s.get("cy") == "" && !s.needsCalendar {
		return fmt.Errorf("sd is %s, and there is no such day", text)
	}
	s.from = first
	return nil
}

// dayIn returns the day of a month that sd names or, if there is none, the month's first and false.
func (s *ruleReader) dayIn(year int, month time.Month) (schedule.Date, bool) {
	first, last := schedule.NewDate(year, month, 1).MonthBounds()
	if s.counted != "" {
		first, last = s.calendar.month(year, month)
	}
	var candidates []schedule.Date
	for d := first; d <= last; d++ {
		open := s.calendar.open.Open(d)
		if (s.weekday < 0 || model.Weekday(d) == s.weekday) && (s.counted != "*" || open) && (s.counted != "@" || !open) {
			candidates = append(candidates, d)
		}
	}
	i := s.nth - 1
	if s.nth < 0 {
		i = len(candidates) + s.nth
	}
	if i < 0 || i >= len(candidates) {
		return first, false
	}
	return candidates[i], true
}

// countedIn is the calendar whose open days sd counts.
func (s *ruleReader) countedIn() *model.Calendar {
	switch {
	case s.counted == "*":
		return s.calendar.open
	case s.counted == "@" && s.calendar.open != nil:
		return s.Inverse(s.calendar.open)
	}
	return nil
}

func (s *ruleReader) cycleDays() (model.Days, error) {
	first := s.from
	if s.get("cy") == "" {
		s.from, s.usesToday = 0, strings.Count(s.get("sd"), "/") < 2
		name := "on-" + first.String()
		return model.DaysOf(model.Rule{In: &model.Calendar{Name: name, Dates: map[schedule.Date]bool{first: true}}}), nil
	}
	match := cycle.FindStringSubmatch(s.get("cy"))
	if match == nil {
		return model.Days{}, fmt.Errorf("cy is %.20q, where a cycle such as (1,d) should be", s.get("cy"))
	}
	every, _ := strconv.Atoi(match[1])
	unit, counted := match[2], s.countedIn()
	dated := strings.Count(s.get("sd"), "/") == 2
	// What sd leaves out is that of the day of registration. It matters if the cycle is longer than what sd gives.
	hasMonth := strings.Contains(s.get("sd"), "/")
	s.usesToday = s.get("sd") == "en" && match[1]+unit != "1d" || !dated && every > 1 || !hasMonth && unit == "y" ||
		!dated && unit == "w" && s.weekday < 0
	if !dated {
		s.from = 0
	}
	switch {
	case unit == "y":
		return s.monthly(12 * every), nil
	case unit == "m":
		return s.monthly(every), nil
	case unit == "w" && s.needsCalendar:
		return model.Days{}, errors.New("a cycle of weeks that counts open or closed days is not understood")
	case unit == "w" && every == 1:
		return model.DaysOf(model.Rule{Weekdays: model.SetOf(model.Weekday(first))}), nil
	case unit == "w":
		every *= 7
	case every == 1:
		return model.DaysOf(model.Rule{In: counted}), nil
	}
	return s.everyNthDay(first, every, counted), nil
}

// everyNthDay returns a first day and every nth open day after it.
func (s *ruleReader) everyNthDay(first schedule.Date, n int, calendar *model.Calendar) model.Days {
	var dates map[schedule.Date]bool
	return s.Compute(fmt.Sprintf("every %d from %s in %p", n, first, calendar), func(date schedule.Date) bool {
		if dates == nil {
			dates = map[schedule.Date]bool{}
			count, last := 0, s.LastListed()
			for d := max(first, 0); d <= last; d++ {
				if calendar.Open(d) {
					dates[d] = count%n == 0
					count++
				}
			}
		}
		return dates[date]
	})
}

// monthly returns sd's day in its month, and in every nth month from there.
func (s *ruleReader) monthly(every int) model.Days {
	if 12%every != 0 || s.counted != "" && s.calendar.baseDay > 1 {
		key := fmt.Sprintf("monthly %d %d %d %s %d %d %p %d %t",
			every, s.year, s.month, s.counted, s.nth, s.weekday, s.calendar.open, s.calendar.baseDay, s.calendar.nextMonth)
		return s.Compute(key, func(d schedule.Date) bool {
			year, month, _ := d.Midnight().Date()
			for near := month - 1; near <= month+1; near++ { // a base day moves a month's days into the next or the last
				day, exists := s.dayIn(year, near)
				if exists && day == d && ((year-s.year)*12+int(near-s.month))%every == 0 {
					return true
				}
			}
			return false
		})
	}
	var months model.Set
	for month := int(s.month) - 1; month < int(s.month)+11; month += every {
		months |= model.SetOf(month%12 + 1)
	}
	days := model.NthOpenDays(model.SetOf(s.nth), s.countedIn())
	if s.weekday >= 0 {
		days = model.DaysOf(model.Rule{Weekdays: model.SetOf(s.weekday), MonthDays: model.NthWeek(s.nth)})
	}
	return s.Both(days, model.DaysOf(model.Rule{Months: months}))
}

// offset applies cftd: be and af count open days before and after, and db and da count all days.
func (s *ruleReader) offset(days model.Days) (model.Days, error) {
	fields := append(strings.Split(s.get("cftd"), ","), "")
	count, err := strconv.ParseUint(cmp.Or(fields[1], "1"), 10, 5)
	by, known := map[string]int{"": 0, "no": 0, "be": -1, "af": 1, "db": -1, "da": 1}[fields[0]]
	if !known || err != nil {
		return days, fmt.Errorf("cftd is %.20q, which is not understood", s.get("cftd"))
	}
	var counted *model.Calendar
	if fields[0] == "be" || fields[0] == "af" {
		counted, s.needsCalendar = s.calendar.open, true
	}
	if s.from != 0 {
		s.from = s.firstStart(counted, by*int(count))
	}
	return s.Offset(days, counted, by*int(count)), nil
}

// firstStart moves the first day as a substitute day and an offset move it.
func (s *ruleReader) firstStart(counted *model.Calendar, offset int) schedule.Date {
	const farthest = 366
	first := s.from
	for moves[s.get("sh")] == schedule.Previous && !s.calendar.open.Open(first) && first > s.from-farthest {
		first--
	}
	for step := cmp.Compare(offset, 0); offset != 0 && first > s.from-farthest && first < s.from+farthest; {
		first += schedule.Date(step)
		if counted.Open(first) {
			offset -= step
		}
	}
	return first
}
