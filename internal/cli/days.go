//go:build unix

package cli

import (
	"time"

	"github.com/tejun-scheduler/tejun/server/spec"
)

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
