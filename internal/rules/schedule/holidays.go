package schedule

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
)

// Holidays are one country's, computed a year at a time and kept.
type Holidays struct {
	compute func(year int) []Date // may include days of the years beside it
	years   sync.Map
}

var holidaysByCode = sync.OnceValue(func() map[string]*Holidays {
	all := map[string]*Holidays{"JP": {compute: japaneseHolidays}}
	for code, rules := range countries() {
		all[code] = &Holidays{compute: func(year int) []Date {
			return slices.Concat(rules.daysOff(year-1), rules.daysOff(year), rules.daysOff(year+1))
		}}
	}
	return all
})

// NationalHolidays finds a country's holidays by its code, such as JP.
func NationalHolidays(code string) (*Holidays, error) {
	if holidays := holidaysByCode()[code]; holidays != nil {
		return holidays, nil
	}
	if why := unknowable[code]; why != "" {
		return nil, fmt.Errorf("there is no holiday list for %q, as %s; leave holidays out, and read a published list "+
			`with closed_dates = keys(provider::tejun::holiday_dates(file("holidays.ics")))`, code, why)
	}
	return nil, fmt.Errorf("there is no holiday list for %q; use one of %s, or give the days as closed_dates",
		code, strings.Join(slices.Sorted(maps.Keys(holidaysByCode())), ", "))
}

func (h *Holidays) has(d Date) bool {
	if h == nil {
		return false
	}
	dates, known := h.years.Load(d.Year())
	if !known {
		dates = h.compute(d.Year())
		h.years.Store(d.Year(), dates)
	}
	return slices.Contains(dates.([]Date), d)
}
