// Package crontab converts user and system crontabs.
package crontab

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tejun-scheduler/tejun/internal/rules/convert/draft"
)

type converter struct {
	*draft.Draft
	at   draft.Place
	kind Kind

	env      map[string]string // templates
	zone     string
	mail     *mailing
	comments []string               // since the last line of another sort
	jobs     map[string]*draft.Item // by all that they do
}

// Convert adds a job and a disabled trigger for each entry of a crontab.
func Convert(d *draft.Draft, file, text string, kind Kind) error {
	lines, err := readLines(file, text)
	if err != nil {
		return err
	}
	entries := slices.DeleteFunc(slices.Clone(lines), func(l line) bool { return !l.isEntry() })
	if len(entries) == 0 {
		at := draft.Place{File: file, Line: 1 + strings.Count(text[:len(text)-len(strings.TrimLeft(text, " \t\n"))], "\n")}
		return at.Errorf("this is of no known format: it holds no crontab entry (five time fields and a command), " +
			"AutoSys insert_job, JP1 unit, XML or JSON")
	}
	if kind == "" {
		kind, err = kindOf(file, entries)
		if err != nil {
			return err
		}
	}
	c := converter{
		Draft: d, kind: kind, zone: d.TimeZone, jobs: map[string]*draft.Item{},
		env: map[string]string{"SHELL": "/bin/sh", "PATH": "/usr/bin:/bin"},
	}
	for _, l := range lines {
		c.at = draft.Place{File: file, Line: l.number}
		c.convert(l)
	}
	c.keepComments()
	c.endMailing()
	return nil
}

// What comes along when a line is copied from a page or a terminal.
var unseen = regexp.MustCompile(`[\x{a0}\x{200b}\x{3000}\x{feff}\x1b]`)

func (c *converter) convert(l line) {
	if l.isComment() {
		if draft.HoldsSecret(l.text[1:]) { // as an entry that is commented out may
			c.lose("a comment seems to hold a secret in plain text, so it is left out")
			return
		}
		c.comments = append(c.comments, strings.TrimPrefix(l.text[1:], " "))
		return
	}
	if invisible := unseen.FindString(l.text); invisible != "" {
		c.lose("the line holds %+q, which cron and the shell take as part of a word: check that it is meant", invisible)
	}
	if l.isEntry() {
		c.addEntry(l)
		return
	}
	c.keepComments()
	if l.name != "" {
		c.set(l.name, l.value)
	} else if l.text != "" {
		c.lose("this line is no setting and no entry (five time fields and a command)")
	}
}

// lose notes a to-do about the line in hand.
func (c *converter) lose(format string, args ...any) { c.Todo(c.at, format, args...) }

func (c *converter) keepComments() {
	if len(c.comments) > 0 {
		c.Comment(c.comments...)
		c.comments = nil
	}
}

var columnHeading = regexp.MustCompile(`(?i)^\s*(m\s+h\s+dom|[|*.┌│└]|.*day of (the )?week)`)

// description takes the comments right above an entry, if they are a few words about it.
func (c *converter) description() string {
	const mostLines = 4
	if len(c.comments) > mostLines || slices.ContainsFunc(c.comments, func(comment string) bool {
		l := readLine(0, comment)
		return l.name != "" || l.isEntry() || columnHeading.MatchString(comment)
	}) {
		c.keepComments()
	}
	text := strings.Join(strings.Fields(strings.Join(c.comments, " ")), " ")
	c.comments = nil
	return text
}
