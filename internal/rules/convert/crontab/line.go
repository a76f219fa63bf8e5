package crontab

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/tejun-scheduler/tejun/internal/rules/convert/draft"
)

// A line is a blank, a comment, a setting, an entry, or none of those.
type line struct {
	number int
	text   string

	name, value string // a setting
	// An entry. In a system crontab, rest begins with the user.
	schedule, rest string
}

func (l line) isComment() bool { return strings.HasPrefix(l.text, "#") }
func (l line) isEntry() bool   { return l.schedule != "" }

var (
	// A leading dash tells cronie not to log the entry.
	entry   = regexp.MustCompile(`^-?(@[A-Za-z]+|[\d*~][^ \t=]*(?:[ \t]+[^ \t]+){4})[ \t]+(.+)$`)
	setting = regexp.MustCompile(`^("[^"=]+"|'[^'=]+'|[^ \t=]+)[ \t]*=[ \t]*(.*)$`)
)

func readLines(file, text string) (lines []line, _ error) {
	for text := range strings.Lines(text) {
		at := draft.Place{File: file, Line: len(lines) + 1}
		if !utf8.ValidString(text) {
			return nil, at.Errorf("this is not UTF-8 text; if it is a crontab in another encoding, pass it through iconv")
		}
		lines = append(lines, readLine(at.Line, text))
	}
	return lines, nil
}

func readLine(number int, text string) line {
	l := line{number: number, text: strings.Trim(text, " \t\n")}
	if l.isComment() {
		return l
	}
	if parts := entry.FindStringSubmatch(l.text); parts != nil {
		l.schedule, l.rest = strings.Join(strings.Fields(parts[1]), " "), parts[2]
	} else if parts := setting.FindStringSubmatch(l.text); parts != nil {
		l.name, l.value = unquote(parts[1]), unquote(parts[2])
	}
	return l
}

// unquote removes matching quotes. Cron knows no escapes and expands nothing.
func unquote(text string) string {
	if len(text) >= 2 && (text[0] == '"' || text[0] == '\'') && text[len(text)-1] == text[0] {
		return text[1 : len(text)-1]
	}
	return text
}

func firstWord(text string) (word, rest string) {
	if i := strings.IndexAny(text, " \t"); i >= 0 {
		return text[:i], strings.TrimLeft(text[i:], " \t")
	}
	return text, ""
}

var (
	commandPart    = regexp.MustCompile(`^(?:\\.?|[^\\%])*`)
	commandEscapes = strings.NewReplacer(`\\`, `\`, `\%`, `%`)
	inputEscapes   = strings.NewReplacer(`\%`, `%`, `%`, "\n")
)

// splitInput applies the rule for %: the first ends the command, and the others end the lines of its input.
func splitInput(text string) (command, input string) {
	command = commandPart.FindString(text)
	input = inputEscapes.Replace(strings.TrimPrefix(text[len(command):], "%"))
	if input != "" && !strings.HasSuffix(input, "\n") {
		input += "\n"
	}
	return commandEscapes.Replace(command), input
}

const weekdayName = `(?:sun|mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?)(?:day)?`

var (
	timeField   = regexp.MustCompile(`(?i)^(?:[\d*?~]|` + weekdayName + `|(?-i:L))(?:[\d*?~,/#L-]|` + weekdayName + `)*$`)
	bareWeekday = regexp.MustCompile(`^` + weekdayName + `$`)
)

// extraFields splits off the time fields past the fifth, which Quartz, Spring and others have for seconds and years.
func extraFields(text string, kind Kind) (extra []string, rest string) {
	for {
		word, after := firstWord(text)
		next, _ := firstWord(after)
		isUser := kind == System && bareWeekday.MatchString(word) && isProgram(next) && !timeField.MatchString(next)
		if !timeField.MatchString(word) || isUser {
			return extra, text
		}
		extra, text = append(extra, word), after
	}
}
