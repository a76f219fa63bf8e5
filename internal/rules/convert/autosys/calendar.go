package autosys

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tejun-scheduler/tejun/internal/rules/convert/model"
	"github.com/tejun-scheduler/tejun/internal/rules/schedule"
)

// A calendar is a standard one, which lists dates, or an extended one, which has rules.
type calendar struct {
	days    model.Days
	times   []model.Clock // of a standard one's rows
	problem string        // why its days are not known

	rules map[string]attribute // of an extended one, until they have been worked out
	name  attribute
}

var dateLayouts = []string{"1/2/2006", "2006/1/2", "2006-1-2", "1/2/06"}

func (r *Reader) readCalendar(s *statement, attributes map[string]attribute) error {
	if s.key != "calendar" {
		r.calendars[s.value] = &calendar{rules: attributes, name: s.attribute}
		return nil
	}
	dates := &model.Calendar{Name: s.value, At: s.at, Dates: map[schedule.Date]bool{}}
	c := &calendar{days: model.DaysOf(model.Rule{In: dates})}
	for _, row := range s.rows {
		day, hour, _ := strings.Cut(strings.Join(strings.Fields(row.value), " "), " ")
		clock, timed := model.ParseClock(cmp.Or(hour, "00:00"))
		date, dated := parseDate(day)
		if !dated || !timed || clock >= model.Day {
			return row.at.Errorf("%.30q is no date of a calendar: write the month first, as in 03/31/2027 00:00", row.value)
		}
		dates.Dates[date] = true
		if !slices.Contains(c.times, clock) {
			c.times = append(c.times, clock)
		}
	}
	r.calendars[s.value] = c
	return nil
}

func parseDate(text string) (schedule.Date, bool) {
	for _, layout := range dateLayouts {
		if t, err := time.Parse(layout, text); err == nil {
			return schedule.DateOf(t), true
		}
	}
	return 0, false
}

// timesFor returns the time of a job that has a run_calendar and no time of its own.
func (c *calendar) timesFor(j *job) []model.Clock {
	if len(c.times) > 1 {
		j.Stop(j.attributes["run_calendar"].at, "its calendar gives it several times, of which the first is taken")
	}
	if len(c.times) == 0 {
		return []model.Clock{0}
	}
	return []model.Clock{c.times[0]}
}

// daysOfCalendar returns the days of the calendar that an attribute names. If they are not known, it stops the job.
func (r *Reader) daysOfCalendar(j *job, a attribute, otherwise model.Days) model.Days {
	days, problem := r.lookUp(a.value)
	if problem != "" {
		j.Stop(a.at, "its %s is left out: %s", a.key, problem)
		return otherwise
	}
	return days
}

func (r *Reader) lookUp(name string) (days model.Days, problem string) {
	c := r.calendars[name]
	if c == nil {
		return days, fmt.Sprintf("the calendar %s is in none of the files; export it with autocal_asc, and convert again", name)
	}
	if rules := c.rules; rules != nil {
		c.rules, c.problem = nil, "the calendar "+name+" is its own holcal"
		c.days, c.problem = r.extended(c.name, rules)
	}
	return c.days, c.problem
}

// extended works out the days of an extended calendar.
func (r *Reader) extended(name attribute, rules map[string]attribute) (days model.Days, problem string) {
	holidays := model.NoDays
	if holcal := rules["holcal"].value; holcal != "" {
		holidays, problem = r.lookUp(holcal)
		if problem != "" {
			return days, problem
		}
	}
	weekdays, understood := weekdaysOf(cmp.Or(rules["workday"].value, "mo-fr"))
	week := model.DaysOf(model.Rule{Weekdays: weekdays})
	p := &keywordParser{Reader: r, workdays: r.Without(week, holidays)}
	p.tokens = keywordTokens.FindAllString(strings.ToUpper(cmp.Or(rules["condition"].value, "DAILY")), -1)
	days = p.chain(0)
	adjust, err := strconv.Atoi(cmp.Or(rules["adjust"].value, "0"))
	onHoliday, offWork := strings.ToUpper(rules["holiday"].value), strings.ToUpper(rules["non_workday"].value)
	switch {
	case !understood:
		p.unknown = "workday"
	case len(p.tokens) > 0:
		p.unknown = cmp.Or(p.unknown, p.tokens[0])
	case err != nil || adjust != 0 && onHoliday+offWork != "" || adjust < -9 || adjust > 9:
		p.unknown = "adjust"
	case onHoliday == offWork && moves[onHoliday] != schedule.Drop:
		days = r.Move(days, r.CalendarOf(p.workdays), moves[onHoliday], 0)
	default:
		days = p.act(days, r.Without(model.Days{}, week), cmp.Or(offWork, "S"))
		days = r.Offset(p.act(days, holidays, onHoliday), nil, adjust)
	}
	if p.unknown != "" {
		const format = "the calendar %s has %.20s, which is not understood; export its dates as a standard calendar"
		return days, fmt.Sprintf(format, name.value, p.unknown)
	}
	return days, ""
}

var moves = map[string]schedule.Move{"W": schedule.Next, "P": schedule.Previous}

// act applies a holiday or non_workday action to those of some days that it is for.
func (p *keywordParser) act(days, affected model.Days, action string) model.Days {
	switch {
	case action == "S" || affected.None():
		return days
	case action == "":
		return p.Without(days, affected)
	case moves[action] == schedule.Drop:
		p.unknown = "the action " + action
		return days
	}
	return p.Either(p.Without(days, affected), p.Move(p.Both(days, affected), p.CalendarOf(p.workdays), moves[action], 0))
}

// A keywordParser reads an extended calendar's condition, such as EOMWORK | (FRI & MNTHD#13).
type keywordParser struct {
	*Reader
	workdays model.Days
	tokens   []string
	unknown  string // the first thing that is not understood
}

var (
	keywordTokens = regexp.MustCompile(`[\w#]+|\S`)
	ordinal       = regexp.MustCompile(`^(WORKD|MNTHD|[A-Z]{3})(?:#(\d\d?|L)|M(\d\d?))$`)
	synonyms      = map[string]string{"FOMWORK": "WORKD#1", "EOMWORK": "WORKD#L", "FOM": "MNTHD#1", "EOM": "MNTHD#L"}
)

func (p *keywordParser) accept(tokens ...string) bool {
	found := len(p.tokens) > 0 && slices.Contains(tokens, p.tokens[0])
	if found {
		p.tokens = p.tokens[1:]
	}
	return found
}

func (p *keywordParser) chain(depth int) model.Days {
	days := p.term(depth)
	for {
		switch {
		case p.accept("&", "AND"):
			days = p.Both(days, p.term(depth))
		case p.accept("|", "OR", ","):
			days = p.Either(days, p.term(depth))
		default:
			return days
		}
	}
}

func (p *keywordParser) term(depth int) model.Days {
	switch {
	case len(p.tokens) == 0 || depth > deepestParentheses:
		p.unknown = cmp.Or(p.unknown, "a broken condition")
		return model.Days{}
	case p.accept("NOT", "!"):
		return p.Without(model.Days{}, p.term(depth+1))
	case p.accept("(", "{"):
		days := p.chain(depth + 1)
		if !p.accept(")", "}") {
			p.unknown = cmp.Or(p.unknown, "a broken condition")
		}
		return days
	}
	word := p.tokens[0]
	p.tokens = p.tokens[1:]
	days, understood := p.keyword(strings.TrimPrefix(word, "X"))
	if !understood {
		p.unknown = cmp.Or(p.unknown, word)
	}
	if strings.HasPrefix(word, "X") {
		return p.Without(model.Days{}, days)
	}
	return days
}

func (p *keywordParser) keyword(word string) (model.Days, bool) {
	word = cmp.Or(synonyms[word], word)
	n := 0 // which of its kind in the month; -1 is the last
	if match := ordinal.FindStringSubmatch(word); match != nil {
		fromStart, _ := strconv.Atoi(match[2])
		fromEnd, _ := strconv.Atoi(strings.Replace(match[2]+match[3], "L", "1", 1))
		word, n = match[1], cmp.Or(fromStart, -fromEnd)
		if n == 0 || model.SetOf(n) == 0 {
			return model.Days{}, false
		}
	}
	var which model.Set
	if n != 0 {
		which = model.SetOf(n)
	}
	weekday, month := slices.Index(model.WeekdayNames, strings.ToLower(word)), slices.Index(model.MonthNames, word)+1
	switch {
	case word == "DAILY" || word == "MNTHD" && n != 0:
		return model.DaysOf(model.Rule{MonthDays: which}), true
	case word == "WEEKDAYS":
		return p.Both(model.DaysOf(model.Rule{Weekdays: model.Range(1, 5)}), p.workdays), true
	case word == "WORKDAYS":
		return p.workdays, true
	case word == "WORKD" && n != 0:
		return model.NthOpenDays(which, p.CalendarOf(p.workdays)), true
	case weekday >= 0 && n >= -5 && n <= 5:
		return model.DaysOf(model.Rule{Weekdays: model.SetOf(weekday), MonthDays: model.NthWeek(n)}), true
	case month > 0:
		return model.DaysOf(model.Rule{Months: model.SetOf(month), MonthDays: which}), true
	}
	return model.Days{}, false
}
