package schedule

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// maxListDays bounds the work that one holiday list can ask for.
const maxListDays = 100_000

var errTooManyDays = fmt.Errorf("the list passes the limit of %d days", maxListDays)

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\ufeff", "")

// HolidayDates reads a holiday list, CSV or iCalendar, into names by date (2027-03-31). It never drops
// a date in silence: what it cannot read is an error that names the line.
func HolidayDates(text string) (map[string]string, error) {
	if strings.ContainsRune(text, 0) {
		return nil, errors.New(`the text holds NUL bytes; ` +
			`decode a UTF-16 file with textdecodebase64(filebase64(PATH), "UTF-16"), and save a workbook as CSV`)
	}
	text = lineEnds.Replace(text)
	read := readTable
	if strings.Contains(strings.ToUpper(text), "BEGIN:VCALENDAR") {
		read = readICalendar
	}
	list := holidayList{names: map[Date][]string{}}
	if err := read(text, &list); err != nil {
		return nil, err
	}
	if len(list.names) == 0 {
		return nil, errors.New("the text holds no dates; " +
			"give a CSV file with a column of dates such as 2027-03-31, or an iCalendar file")
	}
	dates := make(map[string]string, len(list.names))
	for d, names := range list.names {
		slices.Sort(names)
		dates[d.String()] = strings.Join(slices.Compact(names), "; ")
	}
	return dates, nil
}

type holidayList struct {
	names map[Date][]string
	days  int
}

// add names each day from first to last.
func (l *holidayList) add(first, last Date, name string) error {
	if last < first {
		return fmt.Errorf("it ends on %s, before it starts on %s", last, first)
	}
	l.days += int(last-first) + 1
	if l.days > maxListDays {
		return errTooManyDays
	}
	for d := first; d <= last; d++ {
		names := l.names[d]
		if name != "" {
			names = append(names, name)
		}
		l.names[d] = names
	}
	return nil
}

func atLine(line int, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("line %d: %w", line, err)
}
