package cli

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// The types here are the values of flags that pflag has no type for.

// A timeValue is an instant, a local date or time, or a duration from now.
type timeValue struct {
	instant *spec.Instant
	isPast  bool // a duration is one before now
}

func pastTime(instant *spec.Instant) timeValue   { return timeValue{instant, true} }
func futureTime(instant *spec.Instant) timeValue { return timeValue{instant, false} }

func (timeValue) Type() string     { return "time" }
func (v timeValue) String() string { return string(*v.instant) }

func (v timeValue) Set(text string) (err error) {
	*v.instant, err = parseTime(text, time.Now(), v.isPast)
	return err
}

func parseTime(text string, now time.Time, isPast bool) (spec.Instant, error) {
	if text == "" {
		return "", nil
	}
	if d, err := spec.Duration(text).Parse(); err == nil {
		if isPast {
			d = -d
		}
		return spec.Instant(now.Add(d).Format(time.RFC3339Nano)), nil
	}
	for _, layout := range []string{time.RFC3339, time.DateOnly, time.DateTime, "2006-01-02 15:04"} {
		if t, err := time.ParseInLocation(layout, text, now.Location()); err == nil {
			return spec.Instant(t.Format(time.RFC3339Nano)), nil
		}
	}
	return "", errors.New(`write a time such as 90m, 2027-03-31, "2027-03-31 22:00" or 2027-03-31T22:00:00Z`)
}

// A stateList takes states and the groups active and failed, in any case, with commas or one at a time.
type stateList []spec.State

var stateWords = append([]spec.State{wire.StateActive, wire.StateFailed}, spec.States...)

func (*stateList) Type() string     { return "states" }
func (l *stateList) String() string { return strings.Trim(fmt.Sprint(*l), "[]") }

func (l *stateList) Set(text string) error {
	for word := range strings.FieldsSeq(strings.ReplaceAll(text, ",", " ")) {
		i := slices.IndexFunc(stateWords, func(state spec.State) bool { return strings.EqualFold(string(state), word) })
		if i < 0 {
			return fmt.Errorf("%q is not one of %v", word, stateWords)
		}
		*l = append(*l, stateWords[i])
	}
	return nil
}

// A pathList takes steps' paths, with commas or one at a time. Unlike pflag's lists, it keeps an empty one, which is the root's.
type pathList []string

func (*pathList) Type() string     { return "paths" }
func (l *pathList) String() string { return strings.Join(*l, ",") }

func (l *pathList) Set(text string) error {
	*l = append(*l, strings.Split(text, ",")...)
	return nil
}

// days is a duration flag that also takes d, as definitions do.
type days time.Duration

func (d *days) Type() string { return "duration" }

// String is empty for none, so that help shows no default.
func (d *days) String() string {
	if *d == 0 {
		return ""
	}
	return time.Duration(*d).String()
}

func (d *days) Set(text string) error {
	length, err := spec.Duration(text).Parse()
	*d = days(length)
	return err
}

// A byteSize is a flag such as 256MiB.
type byteSize int64

var byteUnits = map[string]int64{
	"": 1, "b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9,
	"k": 1 << 10, "m": 1 << 20, "g": 1 << 30, "kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30,
}

func (s *byteSize) Set(text string) error {
	unitName := strings.TrimLeft(text, "0123456789.")
	count, err := strconv.ParseFloat(strings.TrimSuffix(text, unitName), 64)
	size := count * float64(byteUnits[strings.ToLower(strings.TrimSpace(unitName))])
	if err != nil || size < 1 || size > math.MaxInt64/4 {
		return errors.New("write a size like 64KiB, 256MiB or 2GiB")
	}
	*s = byteSize(size)
	return nil
}

func (s *byteSize) String() string {
	return strconv.FormatFloat(float64(*s)/(1<<20), 'f', -1, 64) + "MiB"
}

func (*byteSize) Type() string { return "size" }
