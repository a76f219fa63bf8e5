package service

import (
	"cmp"
	"time"

	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// The longest texts that a call may have, in bytes.
const (
	maxKeyBytes         = 255
	maxRunNameBytes     = 256
	maxDescriptionBytes = 1000
	maxReasonBytes      = 4096
)

func checkLength(location, text string, limit int) error {
	if len(text) > limit {
		return wire.Invalidf(location, "is over the limit of %d bytes", limit)
	}
	return nil
}

func checkKey(key string) error { return checkLength("Idempotency-Key", key, maxKeyBytes) }

func checkList(location string, list []string) error {
	if len(list) > spec.MaxListItems {
		return wire.Invalidf(location, "has %d items, over the limit of %d in a list", len(list), spec.MaxListItems)
	}
	return nil
}

// earliestYear catches a year that was typed with two digits.
const earliestYear = 1900

func checkDate(location, date string) error {
	if day, err := time.Parse(time.DateOnly, date); date != "" && (err != nil || day.Year() < earliestYear) {
		return wire.Invalidf(location, "%.40q is not a date; write one like 2027-03-31", date)
	}
	return nil
}

// parseInstant is the zero time for an instant that is not given.
func parseInstant(location string, instant spec.Instant) (time.Time, error) {
	at, err := instant.Parse()
	if err != nil {
		return at, wire.Invalidf(location, "%v", err)
	}
	return at, nil
}

func parseSpan(since, until spec.Instant) (from, to time.Time, err error) {
	from, sinceErr := parseInstant("since", since)
	to, untilErr := parseInstant("until", until)
	return from, to, cmp.Or(sinceErr, untilErr)
}
