package console

import (
	"net/url"
	"strings"
	"time"

	"github.com/a-h/templ"

	"github.com/tejun-scheduler/tejun/internal/rules/access"
	"github.com/tejun-scheduler/tejun/server/wire"
)

func dayURL(date string) string { return "/days/" + url.PathEscape(date) }

// dateAfter is the date some days from one that the service has written.
func dateAfter(date string, days int) string {
	at, _ := time.Parse(time.DateOnly, date)
	return at.AddDate(0, 0, days).Format(time.DateOnly)
}

func showDay(v *visit) error {
	day, err := v.services.Days.Day(v.ctx, v.caller, v.Param("date"))
	if err != nil {
		return err
	}
	chart, next := newDayChart(day, v.field("flow")), ""
	from := min(int(max(v.numberField("cursor"), 0)), len(chart.rows))
	if len(chart.rows)-from > dayRowsListed {
		next = digits(from + dayRowsListed)
	}
	chart.rows = head(chart.rows[from:], dayRowsListed)
	return v.show(dayPage(v, day, chart, next))
}

// dayRowLink leads to a step's run or, if that is still to be made and the viewer may, to ordering it.
func (v *visit) dayRowLink(day wire.Day, row dayRow) templ.Attributes {
	run := row.run
	switch {
	case row.RequestID != 0:
		return templ.Attributes{"href": requestURL(row.RequestID)}
	case run.RunID != 0:
		return templ.Attributes{"href": link(requestURL(run.RunID), "path", row.Path)}
	case v.ordersRun(run):
		query := []string{"business_date", day.BusinessDate, "path", row.Path, "time", digits(run.ScheduledTime.Unix())}
		return templ.Attributes{"href": link(triggerURL(run.Trigger)+"/order", query...), "data-dialog": true}
	case v.may(access.Read, run.Ref()):
		return templ.Attributes{"href": definitionURL(run.Ref())}
	}
	return nil
}

// dayRowNote says why a step cannot run, or else which run a root is, or what a step needs in other flows.
func (v *visit) dayRowNote(row dayRow) string {
	switch {
	case row.WhyNever != nil:
		return clip(v.wording().Reason(row.WhyNever), 2*lineLength)
	case row.Path == "" && row.run.RunID != 0:
		return "#" + digits(row.run.RunID)
	case len(row.Needs) > 0:
		return v.T("needs %s", clip(strings.Join(row.Needs, ", "), lineLength))
	}
	return ""
}

func (v *visit) ordersRun(run *wire.DayRun) bool {
	return run.ScheduledTime.After(v.now) && v.mayOrder(run.Trigger)
}

func (v *visit) mayOrder(trigger string) bool {
	return v.may(access.Execute, triggerRef(trigger)) && v.may(access.Operate, triggerRef(trigger))
}

func confirmOrder(v *visit, problem *wire.Problem) error {
	status, err := v.services.Triggers.Status(v.ctx, v.caller, v.Param("name"))
	if err != nil {
		return err
	}
	return v.showRefusal(problem, orderPage(v, status.Name, problem))
}

// order makes a date's runs, and goes on to the step that was chosen on the day's page.
func order(v *visit) error {
	date := v.field("business_date")
	runs, err := v.services.Triggers.Order(v.ctx, v.caller, v.Param("name"), wire.Order{BusinessDate: date})
	if problem := wire.Refusal(err); problem != nil {
		return confirmOrder(v, problem)
	} else if err != nil {
		return err
	}
	for _, run := range runs.Items {
		if run.ScheduledTime.Unix() == v.numberField("time") {
			return v.goTo(link(requestURL(run.ID), "path", v.field("path")))
		}
	}
	return v.goTo(dayURL(date))
}

// hourAndMinute is a time in a place that shows its day otherwise, or in a title.
func (v *visit) hourAndMinute(t time.Time) string { return t.In(v.zone).Format("15:04") }

func (v *visit) slackText(slack time.Duration) string {
	length := v.length(slack.Abs())
	if slack.Abs() >= time.Minute && slack.Abs() < time.Hour {
		length = v.T("%dm", int(slack.Abs().Minutes()))
	}
	if slack < 0 {
		return v.T("%s late", length)
	}
	return v.T("%s to spare", length)
}
