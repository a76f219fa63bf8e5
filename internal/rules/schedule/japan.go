package schedule

import (
	"slices"
	"time"

	"github.com/rickar/cal/v2"
	"github.com/rickar/cal/v2/jp"
)

// japaneseHolidays applies article 3 of the Act on National Holidays to a year's named holidays.
// The library lists substitute and bridge days for some years only, so both are derived here.
func japaneseHolidays(year int) []Date {
	named := namedJapaneseHolidays(year)
	dates := slices.Clone(named)
	for _, d := range named {
		if d.Weekday() == time.Sunday { // the next day that is not a holiday stands in for it
			substitute := d + 1
			for slices.Contains(named, substitute) {
				substitute++
			}
			dates = append(dates, substitute)
		}
		// A day between two holidays is one too; until 2006, unless it was a Sunday.
		if slices.Contains(named, d+2) && (year >= 2007 || (d+1).Weekday() != time.Sunday) {
			dates = append(dates, d+1)
		}
	}
	return dates
}

func namedJapaneseHolidays(year int) (dates []Date) {
	rules := []*cal.Holiday{
		jp.NewYear, jp.ComingOfAgeDay, jp.NationalFoundationDay, jp.TheEmperorsBirthday, jp.VernalEquinoxDay,
		jp.ShowaDay, jp.ConstitutionMemorialDay, jp.ChildrensDay, jp.MountainDay, jp.AutumnalEquinoxDay,
		jp.SportsDay, jp.CultureDay, jp.LaborThanksgivingDay,
		jp.TheNewEmperorEnthronementDay, jp.TheNewEmperorEnthronementCeremony,
	}
	if year >= 2007 {
		rules = append(rules, jp.GreeneryDay)
	}
	if year >= 2003 {
		rules = append(rules, jp.MarineDay, jp.RespectForTheAgedDay)
	} else { // before they moved to Mondays
		dates = append(dates, NewDate(year, time.July, 20), NewDate(year, time.September, 15))
	}
	for _, rule := range rules {
		if actual, _ := rule.Calc(year); !actual.IsZero() {
			dates = append(dates, DateOf(actual))
		}
	}
	return dates
}
