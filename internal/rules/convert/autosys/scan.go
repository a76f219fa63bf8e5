package autosys

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tejun-scheduler/tejun/internal/rules/convert/draft"
)

// An attribute is a keyword, a colon and a value.
type attribute struct {
	key, value string
	at         draft.Place
}

// A statement is a subcommand, such as insert_job, and what follows it.
type statement struct {
	attribute
	attributes []attribute
	rows       []attribute // a calendar's dates, which have no key
}

var (
	subcommand = regexp.MustCompile(`^((insert|update|delete|override|rename)_\w+|calendar|extended_calendar|ext_calendar|cycle)$`)
	// Signature matches a line that only JIL and its calendars have.
	Signature = regexp.MustCompile(`(?im)^[ \t]*(/\*.*\*/[ \t]*)?` +
		`((insert|update|delete)_[a-z_]+|(extended_|ext_)?calendar|cycle)[ \t]*:`)

	// The values of these may go on over several lines.
	lists = []string{"start_times", "start_mins", "days_of_week", "must_start_times", "must_complete_times", "condition", "resources"}
	// These keywords have no underscore, and still end a command on their line. Others are likelier to be words of the command.
	endCommand = []string{"machine", "owner", "permission", "condition", "description"}
)

type scanner struct {
	file       string
	rest       string
	line       int
	statements []*statement
}

func (s *scanner) at() draft.Place { return draft.Place{File: s.file, Line: s.line} }

func (s *scanner) advance(n int) {
	s.line += strings.Count(s.rest[:n], "\n")
	s.rest = s.rest[n:]
}

func (s *scanner) restOfLine() string {
	line, _, _ := strings.Cut(s.rest, "\n")
	return line
}

func scan(file, text string) ([]*statement, error) {
	s := &scanner{file: file, rest: text, line: 1}
	for {
		s.advance(len(s.rest) - len(strings.TrimLeft(s.rest, " \t\n\u00a0")))
		var err error
		switch key, length := leadingKey(s.rest); {
		case s.rest == "":
			return s.statements, nil
		case strings.HasPrefix(s.rest, "#"):
			s.advance(len(s.restOfLine()))
		case strings.HasPrefix(s.rest, "/*"):
			err = s.skipPast("*/", "a comment")
		case key != "":
			s.advance(length)
			err = s.attribute(key)
		default:
			err = s.continuation()
		}
		if err != nil {
			return nil, err
		}
	}
}

func (s *scanner) skipPast(end, what string) error {
	i := strings.Index(s.rest[1:], end)
	if i < 0 {
		return s.at().Errorf("%s starts here and never ends: the file may be cut short", what)
	}
	s.advance(1 + i + len(end))
	return nil
}

// leadingKey returns the keyword that a text starts with, and its length with the colon.
func leadingKey(text string) (key string, length int) {
	end := strings.IndexFunc(text, func(r rune) bool {
		return r != '_' && (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
	})
	if end < 2 || text[0] <= '9' { // one letter is a drive
		return "", 0
	}
	after := strings.TrimLeft(text[end:], " \t")
	if !strings.HasPrefix(after, ":") {
		return "", 0
	}
	return strings.ToLower(text[:end]), len(text) - len(after) + 1
}

func (s *scanner) attribute(key string) error {
	at := s.at()
	value, err := s.value(key)
	if err != nil {
		return err
	}
	a := attribute{key, value, at}
	switch {
	case key != "description" && strings.Contains(a.value, "\u00a0"):
		return a.at.Errorf("%s has a no-break space, as text from a web page may: put a plain space there", key)
	case subcommand.MatchString(key) && a.value == "":
		return a.at.Errorf("%s has no name after it: the file may be cut short", key)
	case subcommand.MatchString(key):
		s.statements = append(s.statements, &statement{attribute: a})
	case len(s.statements) == 0:
		return a.at.Errorf("%s comes before any insert_job: the start of the file may be missing", key)
	default:
		last := s.statements[len(s.statements)-1]
		last.attributes = append(last.attributes, a)
	}
	return nil
}

// value reads up to the end of the line, a comment or the next keyword.
func (s *scanner) value(key string) (string, error) {
	start := strings.TrimLeft(s.rest, " \t")
	s.advance(len(s.rest) - len(start))
	var err error
	switch {
	case strings.HasPrefix(start, "<auto_blobt>"):
		err = s.skipPast("</auto_blobt>", "a blob")
	case strings.HasPrefix(start, `"`) && !strings.Contains(s.restOfLine()[1:], `"`):
		err = s.skipPast(`"`, "a quoted value")
	}
	if err != nil {
		return "", err
	}
	s.advance(valueLength(key, s.restOfLine()))
	return unquote(strings.TrimSpace(start[:len(start)-len(s.rest)])), nil
}

func valueLength(key, line string) int {
	quoted := false
	for i := 0; i < len(line); i++ {
		switch {
		case strings.HasPrefix(line[i:], `\"`):
			i++
		case line[i] == '"':
			quoted = !quoted
		case quoted || i > 0 && line[i-1] != ' ' && line[i-1] != '\t':
		case strings.HasPrefix(line[i:], "/*"):
			// In a command it may be a pattern of files.
			if key != "command" || strings.HasPrefix(line[i:], "/* ") && strings.Contains(line[i:], "*/") {
				return i
			}
		default:
			next, _ := leadingKey(line[i:])
			if startsAttribute(next, key) && (i > 0 || key != "command") {
				return i
			}
		}
	}
	return len(line)
}

// startsAttribute reports whether a keyword in the middle of a line ends the value of another.
func startsAttribute(next, key string) bool {
	switch {
	case next == "":
		return false
	case key == "command" || key == "description":
		return known[next] && (strings.Contains(next, "_") || slices.Contains(endCommand, next)) || next == "insert_job"
	}
	return known[next] || subcommand.MatchString(next) || subcommand.MatchString(key)
}

var unescape = strings.NewReplacer(`\:`, `:`)

func unquote(value string) string {
	if len(value) > 1 && value[0] == '"' && value[len(value)-1] == '"' {
		inside := value[1 : len(value)-1]
		if !strings.Contains(strings.ReplaceAll(inside, `\"`, ""), `"`) {
			value = strings.ReplaceAll(inside, `\"`, `"`)
		}
	}
	return unescape.Replace(value)
}

// continuation reads a line that has no keyword: a calendar's date, or more of a list.
func (s *scanner) continuation() error {
	at := s.at()
	if len(s.statements) > 0 {
		last := s.statements[len(s.statements)-1]
		count := len(last.attributes)
		if last.key == "calendar" || count > 0 && slices.Contains(lists, last.attributes[count-1].key) && s.continuesList() {
			text, err := s.value("")
			if last.key == "calendar" {
				last.rows = append(last.rows, attribute{value: text, at: at})
			} else {
				last.attributes[count-1].value += " " + text
			}
			return err
		}
	}
	cause := "a line of JIL is a keyword, a colon and a value"
	if s.restOfLine() == strings.TrimSuffix(s.rest, "\n") {
		cause += "; the file may be cut short"
	}
	return at.Errorf("%s cannot be read: %s", shown(s.restOfLine()), cause)
}

var listItem = regexp.MustCompile(`(?i)^([\d"(),&|+]|\w+\s*\(|(and|or|mo|tu|we|th|fr|sa|su)\b)`)

func (s *scanner) continuesList() bool { return listItem.MatchString(s.restOfLine()) }

// shown quotes the first word of a line. The rest may hold a password.
func shown(line string) string {
	word, _, _ := strings.Cut(line, " ")
	return fmt.Sprintf("the line that starts with %.30q", word)
}
