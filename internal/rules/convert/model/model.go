// Package model holds what the importers of AutoSys, Control-M and JP1 have read, in terms that belong to none of them.
// Package writer turns it into definitions.
package model

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/tejun-scheduler/tejun/internal/rules/convert/draft"
	"github.com/tejun-scheduler/tejun/internal/rules/schedule"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// MaxDepth is how deep groups may nest. It leaves room under spec.MaxDepth for a job, and for a set that the writer adds.
const MaxDepth = spec.MaxDepth - 2

// An Estate is all that the files define.
type Estate struct {
	*draft.Draft
	Roots      []*Unit
	Capacities map[string]int // of the resources whose size the files give

	derived map[string]*Calendar // by how they were made
	never   map[string]bool
}

// New returns an empty estate, whose notes go to a draft.
func New(d *draft.Draft) *Estate {
	return &Estate{Draft: d, Capacities: map[string]int{}, derived: map[string]*Calendar{}, never: map[string]bool{}}
}

// Add puts a unit in a group or, with none, among the roots.
func (e *Estate) Add(group, u *Unit) {
	u.Parent = group
	if group == nil {
		e.Roots = append(e.Roots, u)
	} else {
		group.Members = append(group.Members, u)
	}
}

// A Unit is a job, or a group of units: a box, a folder or a jobnet.
type Unit struct {
	Name, Description string
	Language          string   // of a name that is not in Latin letters, if the format tells
	Category          []string // a path
	At                draft.Place

	Group   bool
	Parent  *Unit
	Members []*Unit
	Work

	Condition *Condition // what must have happened before it starts; nil if nothing
	Days      Days       // the business dates on which it is scheduled, if its parent is
	Zone      string     // of its times; empty for its parent's, or the scheduler's own
	Timing

	// These are for roots.
	Starts            []Start
	StartsOnCondition bool   // it starts whenever its condition comes true
	StartsOnFile      string // or whenever a file of this pattern arrives on Host
	Overlap           schedule.Overlap
	HoldsAfterFailure bool

	Resources []Resource
	MailTo    []string // who is told if it fails
	Todos     []Todo
}

// Work is what a job does. A job with no Command, File or Nothing has not been carried over.
type Work struct {
	Command *Command
	File    *spec.Wait // it waits for a file
	Nothing bool       // it only joins other jobs

	Host, User string
	Retries    int
	RetryDelay time.Duration
	// Decides is true of a job whose failure chooses a branch, and does not fail its group.
	Decides bool
}

// Timing holds a unit's times and limits. The zero value of each is none.
type Timing struct {
	NotBefore, NotAfter, Deadline Clock

	Timeout, LateAfter, OverdueAfter, Expected time.Duration
}

// A Clock is a time of a business date, in minutes from its midnight. It is under two days.
type Clock int

// Day is the length of a day on a Clock.
const Day Clock = 24 * 60

var clockForm = regexp.MustCompile(`^(\d\d?):([0-5]?\d)(:\d\d)?$`)

// ParseClock reads a time such as 9:30 or 25:00. It drops any seconds.
func ParseClock(text string) (c Clock, valid bool) {
	match := clockForm.FindStringSubmatch(strings.TrimSpace(text))
	if match == nil {
		return 0, false
	}
	hours, _ := strconv.Atoi(match[1])
	minutes, _ := strconv.Atoi(match[2])
	return Clock(hours*60 + minutes), hours < 48
}

func (c Clock) String() string { return fmt.Sprintf("%02d:%02d", c/60, c%60) }

// Duration is the time since midnight, or between two clocks.
func (c Clock) Duration() time.Duration { return time.Duration(c) * time.Minute }

// From returns the time as it next comes round from another: 02:00 from 22:00 is 26:00.
func (c Clock) From(start Clock) Clock {
	if c < start && c < Day {
		return c + Day
	}
	return c
}

// A Start is some times on some days.
type Start struct {
	Days  Days
	Times []Clock       // in order
	From  schedule.Date // the first date, or 0
}

// A Resource is something that a unit holds while it runs.
type Resource struct {
	Name  string
	Use   Use
	Units int // with Counted
	At    draft.Place
}

// A Use is a way to hold a resource.
type Use int

// The uses.
const (
	Counted Use = iota
	Shared
	Exclusive
)

// A Todo is a part of a unit that was not carried over.
type Todo struct {
	At      draft.Place
	Message string
	Stops   bool
}

// Stop records something without which the unit could do the wrong work, or start when it should not.
// The flow will wait there for a person.
func (u *Unit) Stop(at draft.Place, format string, args ...any) {
	u.Todos = append(u.Todos, Todo{At: at, Message: fmt.Sprintf(format, args...), Stops: true})
}

// Lose records something that the unit can safely run without.
func (u *Unit) Lose(at draft.Place, format string, args ...any) {
	u.Todos = append(u.Todos, Todo{At: at, Message: fmt.Sprintf(format, args...)})
}

// SetZone sets the zone of the unit's times. A short name such as EST stops the unit, since the schedulers
// keep tables of their own for those, which may or may not have daylight saving.
func (u *Unit) SetZone(at draft.Place, name string) {
	_, err := schedule.Zone(name)
	if err != nil || !strings.Contains(name, "/") && name != "UTC" && name != "GMT" {
		u.Stop(at, "the zone %.40q is left out: give time_zone an IANA name, such as America/New_York", name)
		return
	}
	u.Zone = name
}

// Root is the outermost group around the unit, or the unit itself.
func (u *Unit) Root() *Unit {
	for u.Parent != nil {
		u = u.Parent
	}
	return u
}

// Walk visits the unit, and then all below it.
func (u *Unit) Walk(visit func(*Unit)) {
	visit(u)
	for _, member := range u.Members {
		member.Walk(visit)
	}
}

// OnlyTime returns the time of day at which a root starts, if it has just one.
func (u *Unit) OnlyTime() (Clock, bool) {
	for _, start := range u.Starts {
		if len(start.Times) != 1 || start.Times[0] != u.Starts[0].Times[0] {
			return 0, false
		}
	}
	if len(u.Starts) == 0 {
		return 0, false
	}
	return u.Starts[0].Times[0], true
}
