// Package draft collects what an importer makes, definitions and notes, and writes it as HCL.
package draft

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tejun-scheduler/tejun/internal/rules/schedule"
	"github.com/tejun-scheduler/tejun/server/spec"
)

// Options are what the files themselves do not say.
type Options struct {
	TimeZone string // of the host that the scheduler ran on
	Target   string
	OSUser   string
	// Enterprise Manager's SQL runs in its repository. These name the connection that stands for it.
	Connection, Driver string

	NewDay string        // the time at which Control-M's order date turns
	Today  schedule.Date // which stands for the day of a jobnet's registration, and from which days are listed
}

// A Place is a line of a file.
type Place struct {
	File string
	Line int
}

// Errorf returns an error that starts with the place.
func (p Place) Errorf(format string, args ...any) error {
	return fmt.Errorf("%s:%d: %w", p.File, p.Line, fmt.Errorf(format, args...))
}

// A Summary accounts for the jobs and the dependencies of an export. A dependency is a pair of predecessor and successor.
type Summary struct {
	Jobs         Count `json:"jobs"`
	Dependencies Count `json:"dependencies"`
}

// A Count says what became of the things that were read.
type Count struct {
	Read        int `json:"read"`
	CarriedOver int `json:"carried_over"`
	ToDo        int `json:"to_do"`
}

// Add counts one more.
func (c *Count) Add(carriedOver bool) {
	c.Read++
	if carriedOver {
		c.CarriedOver++
	} else {
		c.ToDo++
	}
}

func (c Count) String() string {
	return fmt.Sprintf("%d read, %d carried over, %d to do", c.Read, c.CarriedOver, c.ToDo)
}

// A Note says how the result differs from the original. It never quotes a password.
type Note struct {
	File    string `json:"file"`
	Lines   []int  `json:"lines"`
	Lost    bool   `json:"lost"` // something was not carried over, and a person must act
	Message string `json:"message"`

	above map[*Item]*Note // as it is written above each item, with only that item's lines
}

// Where is the note's file and lines: backup.xml:12,40.
func (n *Note) Where() string {
	const most = 8
	lines := strings.Trim(strings.ReplaceAll(fmt.Sprint(n.Lines[:min(len(n.Lines), most)]), " ", ","), "[]")
	if len(n.Lines) > most {
		lines += fmt.Sprintf(" and %d more", len(n.Lines)-most)
	}
	return n.File + ":" + lines
}

// An Item is one resource, under its comments; or, with no definition, the comments alone.
type Item struct {
	Comments   []string
	Kind       spec.Kind
	Definition spec.Definition
	Place      Place
	losses     []*Note
}

func (i *Item) ref() spec.Ref { return spec.Ref{Kind: i.Kind, Name: i.Definition.Metadata().Name} }

// A Draft is the work so far.
type Draft struct {
	Options
	Items   []*Item
	Summary *Summary // nil if no file was an export of AutoSys, Control-M or JP1

	notes     []*Note
	noteByKey map[[2]string]*Note
	byRef     map[spec.Ref]*Item
	names     map[spec.Kind]Names
}

// New returns an empty draft.
func New(options Options) *Draft {
	return &Draft{Options: options, noteByKey: map[[2]string]*Note{}, byRef: map[spec.Ref]*Item{}, names: map[spec.Kind]Names{}}
}

// Add appends a definition, under a name as near to the one wanted as is valid and free.
func (d *Draft) Add(at Place, kind spec.Kind, wanted string, definition spec.Definition) *Item {
	definition.Metadata().Name = d.Reserve(kind, wanted)
	return d.Put(at, kind, definition)
}

// Reserve takes a name as near to the one wanted as is valid and free.
func (d *Draft) Reserve(kind spec.Kind, wanted string) string {
	if d.names[kind] == nil {
		d.names[kind] = Names{}
	}
	return d.names[kind].Take(Name(wanted, kind.Singular()))
}

// Put appends a definition whose name has been reserved.
func (d *Draft) Put(at Place, kind spec.Kind, definition spec.Definition) *Item {
	item := &Item{Kind: kind, Definition: definition, Place: at}
	d.Items = append(d.Items, item)
	d.byRef[item.ref()] = item
	return item
}

// Comment appends comments that belong to no resource.
func (d *Draft) Comment(lines ...string) *Item {
	item := &Item{Comments: lines}
	d.Items = append(d.Items, item)
	return item
}

// Lookup implements spec.Resolver.
func (d *Draft) Lookup(kind spec.Kind, name string) spec.Definition {
	if item := d.byRef[spec.Ref{Kind: kind, Name: name}]; item != nil {
		return item.Definition
	}
	return nil
}

// Remark notes a difference that needs no action.
func (d *Draft) Remark(at Place, format string, args ...any) {
	d.note(at, fmt.Sprintf(format, args...))
}

// Lose notes something that was not carried over. It is also written above the item.
func (d *Draft) Lose(item *Item, at Place, format string, args ...any) {
	note := d.note(at, fmt.Sprintf(format, args...))
	first := !note.Lost
	note.Lost = true
	if item.Definition == nil { // one comment serves all the lines that belong to no resource
		if first {
			item.losses = append(item.losses, note)
		}
		return
	}
	if note.above[item] == nil {
		note.above[item] = &Note{File: note.File, Message: note.Message}
		item.losses = append(item.losses, note.above[item])
	}
	note.above[item].addLine(at.Line)
}

// Todo notes something that was not carried over, and belongs to no resource.
func (d *Draft) Todo(at Place, format string, args ...any) { d.Lose(d.Comment(), at, format, args...) }

// note gathers the lines of a file that have the same thing said of them.
func (d *Draft) note(at Place, message string) *Note {
	key := [2]string{at.File, message}
	note := d.noteByKey[key]
	if note == nil {
		note = &Note{File: at.File, Message: message, above: map[*Item]*Note{}}
		d.noteByKey[key] = note
		d.notes = append(d.notes, note)
	}
	note.addLine(at.Line)
	return note
}

func (n *Note) addLine(line int) {
	if i, found := slices.BinarySearch(n.Lines, line); !found {
		n.Lines = slices.Insert(n.Lines, i, line)
	}
}

// Notes lists the notes by file and line.
func (d *Draft) Notes() []*Note {
	return slices.SortedStableFunc(slices.Values(d.notes), func(a, b *Note) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Lines[0], b.Lines[0]))
	})
}
