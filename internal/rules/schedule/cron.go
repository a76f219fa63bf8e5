package schedule

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

var cronMacros = map[string]string{
	"@hourly": "0 * * * *", "@daily": "0 0 * * *", "@midnight": "0 0 * * *", "@weekly": "0 0 * * 0",
	"@monthly": "0 0 1 * *", "@yearly": "0 0 1 1 *", "@annually": "0 0 1 1 *",
}

// A cronField is one of the five.
type cronField struct {
	name     string
	min, max int
	cycle    int      // after how many values a range wraps
	names    []string // from min on
}

var (
	minuteField = cronField{name: "minute", max: 59, cycle: 60}
	hourField   = cronField{name: "hour", max: 23, cycle: 24}
	dayField    = cronField{name: "day of the month", min: 1, max: 31, cycle: 31}
	monthField  = cronField{name: "month", min: 1, max: 12, cycle: 12,
		names: strings.Fields("january february march april may june july august september october november december")}
	weekdayField = cronField{name: "weekday", max: 7, cycle: 7,
		names: strings.Fields("sunday monday tuesday wednesday thursday friday saturday")}
)

// ParseCron reads a five-field expression or a macro such as @daily.
func ParseCron(expression string) (*Matcher, error) {
	text := strings.ToLower(strings.TrimSpace(expression))
	if strings.HasPrefix(text, "@") {
		text = cronMacros[text]
		if text == "" {
			return nil, fmt.Errorf("%q is not one of @hourly, @daily, @midnight, @weekly, @monthly, @yearly and @annually; "+
				"for an interval use repeat", expression)
		}
	}
	fields := strings.Fields(text)
	switch count := len(fields); {
	case count > 0 && strings.Contains(fields[0], "tz="):
		return nil, errors.New("the zone does not go in the expression; set time_zone")
	case count == 6:
		return nil, errors.New("it has six fields, and cron has five: minute, hour, day of the month, month and weekday; " +
			"for seconds use repeat")
	case count != 5:
		return nil, fmt.Errorf("it needs five fields (minute, hour, day of the month, month and weekday), and has %d", count)
	}
	minutes, minuteErr := minuteField.list(fields[0])
	hours, hourErr := hourField.list(fields[1])
	day, dayErr := parseCronDay(fields[2])
	months, monthErr := monthField.list(fields[3])
	weekday, weekdayErr := parseCronWeekday(fields[4])
	for _, err := range []error{minuteErr, hourErr, dayErr, monthErr, weekdayErr} {
		if err != nil {
			return nil, err
		}
	}
	starred := func(field string) bool { return field[0] == '*' || field[0] == '?' }
	return &Matcher{
		clock: clockOf(hours, minutes), months: months, day: day, weekday: weekday,
		eitherOr: !starred(fields[2]) && !starred(fields[4]),
	}, nil
}

func parseCronDay(text string) (dayTest, error) {
	switch {
	case !strings.ContainsAny(text, "lw"):
		days, err := dayField.list(text)
		return onDays(days, 0), err
	case strings.Contains(text, ","):
		return nil, fmt.Errorf("the day of the month %q: L and W stand alone in their field", text)
	case text == "l":
		return onDays(0, setOf(1)), nil
	case text == "lw":
		return func(d Date, day, last int) bool { return isNearestWeekday(d, day, last, last) }, nil
	case strings.HasPrefix(text, "l-"):
		back, err := cronField{name: "number after L-", max: 30}.value(text[2:])
		return onDays(0, setOf(back+1)), err
	}
	wanted, err := dayField.value(strings.TrimSuffix(text, "w"))
	return func(d Date, day, last int) bool { return isNearestWeekday(d, day, wanted, last) }, err
}

// isNearestWeekday reports whether d is the Monday to Friday nearest to the wanted day, within its month.
func isNearestWeekday(d Date, day, wanted, last int) bool {
	if wanted > last {
		return false
	}
	switch weekday := (d + Date(wanted-day)).Weekday(); {
	case weekday == time.Saturday && wanted == 1:
		wanted += 2
	case weekday == time.Saturday:
		wanted--
	case weekday == time.Sunday && wanted == last:
		wanted -= 2
	case weekday == time.Sunday:
		wanted++
	}
	return day == wanted
}

func parseCronWeekday(text string) (dayTest, error) {
	name, nthText, numbered := strings.Cut(strings.TrimSuffix(text, "l"), "#")
	lastOne := strings.HasSuffix(text, "l")
	if !strings.ContainsAny(text, "l#") {
		weekdays, err := weekdayField.list(text)
		return onWeekdays(weekdays), err
	}
	if strings.ContainsAny(text, ",-/") || numbered == lastOne {
		return nil, fmt.Errorf("the weekday %q: L and # stand alone in their field, as in 5L or fri#2", text)
	}
	weekday, err := weekdayField.value(name)
	if err != nil {
		return nil, fmt.Errorf("the weekday %q is not a number from 0 to 7, a name such as mon, or a form such as 5L or fri#2", text)
	}
	nth := 0
	if numbered {
		nth, err = cronField{name: "number after #", min: 1, max: 5}.value(nthText)
	}
	return func(d Date, day, last int) bool {
		return int(d.Weekday()) == weekday%7 && (lastOne && day+7 > last || (day+6)/7 == nth)
	}, err
}

func (f cronField) list(text string) (values set, err error) {
	for item := range strings.SplitSeq(text, ",") {
		bounds, stepText, stepped := strings.Cut(item, "/")
		step := 1
		if stepped {
			step, err = cronField{name: "step of the " + f.name, min: 1, max: f.cycle}.value(stepText)
			if err != nil {
				return 0, fmt.Errorf("%w; for a longer interval use repeat", err)
			}
		}
		from, to, err := f.bounds(bounds, stepped)
		if err != nil {
			return 0, err
		}
		for n := from; n <= to; n += step {
			values |= setOf(f.min + (n-f.min)%f.cycle)
		}
	}
	return values, nil
}

// bounds reads *, a value or a range. The end of a range that wraps is in the next cycle.
func (f cronField) bounds(text string, stepped bool) (from, to int, err error) {
	if text == "*" || text == "?" {
		return f.min, f.max, nil
	}
	fromText, toText, ranged := strings.Cut(text, "-")
	from, err = f.value(fromText)
	if err != nil {
		return 0, 0, err
	}
	switch {
	case ranged:
		to, err = f.value(toText)
		if to < from {
			to += f.cycle
		}
		return from, to, err
	case stepped:
		return from, f.max, nil
	}
	return from, from, nil
}

func (f cronField) value(text string) (int, error) {
	if i := slices.IndexFunc(f.names, func(name string) bool { return text == name || text == name[:3] }); i >= 0 {
		return f.min + i, nil
	}
	n, err := strconv.ParseUint(text, 10, 8)
	if err == nil && int(n) >= f.min && int(n) <= f.max {
		return int(n), nil
	}
	if f.names != nil {
		return 0, fmt.Errorf("the %s %q is not a number from %d to %d or a name such as %s",
			f.name, text, f.min, f.max, f.names[1][:3])
	}
	return 0, fmt.Errorf("the %s %q is not a number from %d to %d", f.name, text, f.min, f.max)
}
