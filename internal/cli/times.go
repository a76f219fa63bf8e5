package cli

import (
	"fmt"
	"time"

	"github.com/tejun-scheduler/tejun/server/spec"
)

// parseTime reads an instant, a local date or time, or a duration before (direction -1) or after (1) now.
func parseTime(flag, text string, now time.Time, direction int64) (spec.Instant, error) {
	if text == "" {
		return "", nil
	}
	if d, err := spec.Duration(text).Parse(); err == nil {
		return spec.Instant(now.Add(time.Duration(direction * int64(d))).Format(time.RFC3339Nano)), nil
	}
	for _, layout := range []string{time.RFC3339, time.DateOnly, time.DateTime, "2006-01-02 15:04"} {
		if t, err := time.ParseInLocation(layout, text, now.Location()); err == nil {
			return spec.Instant(t.Format(time.RFC3339Nano)), nil
		}
	}
	return "", fmt.Errorf("%s: %q is not a time such as 90m, 2027-03-31, \"2027-03-31 22:00\" or 2027-03-31T22:00:00Z", flag, text)
}

func parseSpan(sinceText, untilText string) (since, until spec.Instant, err error) {
	if since, err = parseTime("--since", sinceText, time.Now(), -1); err == nil {
		until, err = parseTime("--until", untilText, time.Now(), -1)
	}
	return since, until, err
}
