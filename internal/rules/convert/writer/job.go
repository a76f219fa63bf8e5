package writer

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tejun-scheduler/tejun/internal/rules/convert/draft"
	"github.com/tejun-scheduler/tejun/internal/rules/convert/model"
	"github.com/tejun-scheduler/tejun/server/spec"
)

func (w *writer) writeJob(u *model.Unit) *draft.Item {
	job := &spec.Job{Meta: w.meta(u), RunOptions: w.runOptions(u), ExpectedDuration: duration(u.Expected)}
	switch {
	case standsIn(u):
		job.Approval = w.approval(u, "Approve once its work has been done by other means.", stops(u))
		job.Timeout = "" // it must not fail by itself
	case u.Nothing:
		job.Noop, job.Target = &spec.Noop{}, w.target(anyHost(u), u.At)
	case u.File != nil:
		job.Wait = &spec.Wait{File: draft.Literal(u.File.File), StableFor: u.File.StableFor}
	default:
		w.setCommand(u, job)
	}
	if u.File != nil || u.Command != nil {
		job.Target, job.OSUser = w.target(u.Host, u.At), draft.Literal(cmp.Or(u.User, w.OSUser))
		if u.Retries > 0 {
			job.Retries, job.RetryDelay = new(min(u.Retries, mostRetries)), duration(u.RetryDelay)
		}
	}
	if job.OSUser != "" {
		w.RemarkOnUser(u.At, cmp.Or(u.User, w.OSUser))
	}
	item := w.Put(u.At, spec.Jobs, job)
	if standsIn(u) {
		item.Comments = forItsTask(u)
	}
	if c := u.Command; c != nil {
		w.FlagSecret(item, u.At, "the command", append(slices.Clone(c.Setup), c.Line)...)
		for _, values := range []map[string]string{c.Env, c.Parameters} {
			for _, name := range slices.Sorted(maps.Keys(values)) {
				w.FlagSecretVariable(item, u.At, name, values[name])
			}
		}
	}
	return item
}

const mostRetries = 10_000

func (w *writer) runOptions(u *model.Unit) spec.RunOptions {
	options := spec.RunOptions{
		Locks: w.locks(u), LateAfter: duration(u.LateAfter), OverdueAfter: duration(u.OverdueAfter),
		Attempts: spec.Attempts{Timeout: duration(u.Timeout)},
	}
	if u.Parent == nil {
		options.Timing = w.timing(u)
	}
	// An offset counts open days, so a need for an earlier date goes with a calendar of the days to count.
	options.Needs = append(options.Needs, w.needs(u, true)...)
	for _, d := range w.plans[u].needs {
		switch d.Date {
		case model.OwnPrevious:
			options.Calendar = w.calendar(w.CalendarOf(w.plans[u].days), u)
		case model.TheirPrevious:
			options.Calendar = w.calendar(w.CalendarOf(w.plans[d.On.Root()].days), u)
		case model.SameDate:
		}
	}
	return options
}

// duration writes 90m as 1h30m, and nothing for none.
func duration(d time.Duration) spec.Duration {
	if d <= 0 {
		return ""
	}
	text := d.String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return spec.Duration(text)
}
