package wire

import (
	"encoding/csv"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode"
)

// Result is met or missed.
func (d ReportDeadline) Result() string {
	if d.Met {
		return "met"
	}
	return "missed"
}

// WriteCSV writes a row for each finding. It starts with a byte order mark, without which Excel does not read UTF-8.
func (r Report) WriteCSV(w io.Writer) error {
	rows := [][]string{{"kind", "business_date", "category", "step", "run", "result", "time", "seconds", "by", "detail"}}
	add := func(kind string, place ReportPlace, step string, run int64, result string, at time.Time, count *int64, by, detail string) {
		row := []string{kind, place.BusinessDate, asText(place.Category), asText(step), "", result, "", "", asText(by), asText(detail)}
		if run != 0 {
			row[4] = fmt.Sprint(run)
		}
		if !at.IsZero() {
			row[6] = at.Format(time.RFC3339)
		}
		if count != nil {
			row[7] = fmt.Sprint(*count)
		}
		rows = append(rows, row)
	}
	for _, d := range r.Days {
		counts := fmt.Sprintf("runs %d, met %d, missed %d, failures %d, operations %d",
			d.Runs, d.Met, d.Missed, d.Failures, d.Operations)
		add("day", d.ReportPlace, "", 0, "", time.Time{}, d.LeastSlack, "", counts)
	}
	for _, d := range r.Deadlines {
		add("deadline", d.ReportPlace, d.Step, d.RunID, d.Result(), d.Deadline, d.Slack, "", d.Reason)
	}
	for _, f := range r.Failures {
		add("failure", f.ReportPlace, f.Step, f.RunID, string(f.State), f.EndedAt, nil, "", f.Reason)
	}
	for _, o := range r.Operations {
		add("operation", o.ReportPlace, o.Name, o.RunID, o.Operation, o.At, nil, o.By, o.Detail)
	}
	for _, g := range r.Growing {
		before := fmt.Sprintf("it took %d seconds before", g.Before)
		add("growing", ReportPlace{Category: g.Category}, g.Step, 0, "", time.Time{}, &g.Lately, "", before)
	}
	if _, err := io.WriteString(w, "\ufeff"); err != nil {
		return err
	}
	return csv.NewWriter(w).WriteAll(rows)
}

// asText keeps a spreadsheet from taking a user's words for a formula.
func asText(text string) string {
	text = Visible(text)
	if strings.IndexAny(strings.TrimLeftFunc(text, unicode.IsSpace), "=+-@＝＋－＠") == 0 {
		return "'" + text
	}
	return text
}
