package console

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"
	"strings"
	"unicode"

	"github.com/tejun-scheduler/tejun/server/wire"
)

const (
	matchesListed = 200
	longestSearch = 200 // in bytes
	matchContext  = 160 // bytes on each side
	searchBlock   = 1 << 20
)

// A logLine is a line as it is shown, with the offsets of its bytes.
type logLine struct {
	text       string
	start, end int64
}

func (l logLine) holds(offset int64) bool { return l.start <= offset && offset < l.end }

var (
	terminalCodes = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]`)
	errorWords    = regexp.MustCompile(`\b(ERROR|FATAL|SEVERE|PANIC)\b`)
	warningWords  = regexp.MustCompile(`\bWARN(ING)?\b`)
)

func (l logLine) tone() string {
	switch start := l.text[:min(len(l.text), lineLength)]; {
	case errorWords.MatchString(start):
		return "bad"
	case warningWords.MatchString(start):
		return "warn"
	}
	return ""
}

// readable drops a terminal's colours, and shows what is not text as U+FFFD.
func readable(raw []byte) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\r':
			return '\n'
		case unicode.IsControl(r) && r != '\t':
			return unicode.ReplacementChar
		}
		return r
	}, string(terminalCodes.ReplaceAll(bytes.TrimRight(raw, "\r\n"), nil)))
}

func splitLines(data []byte, offset int64) (lines []logLine) {
	for raw := range bytes.Lines(data) {
		lines = append(lines, logLine{readable(raw), offset, offset + int64(len(raw))})
		offset += int64(len(raw))
	}
	return lines
}

// A match is a text that a search has found, with some of its line.
type match struct {
	before, text, after string
	at                  int64
}

// searchResults are the first matches, one a line. If there are more, next is where the next one is.
type searchResults struct {
	matches []match
	next    int64
}

// searchLog reads a log from an offset on in constant memory. ASCII letters match in either case.
func searchLog(log io.Reader, offset int64, text string) (results searchResults, err error) {
	if len(text) > longestSearch {
		return results, wire.Invalidf("q", "is over the limit of %d bytes", longestSearch)
	}
	wanted := lowerASCII(nil, []byte(text))
	reader := bufio.NewReaderSize(log, searchBlock)
	var lower []byte
	for from := 0; ; {
		block, err := reader.Peek(searchBlock)
		ended := errors.Is(err, io.EOF)
		if err != nil && !ended {
			return results, err
		}
		lower = lowerASCII(lower[:0], block)
		// A match that starts near the end is left for the next block, where it is whole, with its context.
		limit := len(block) - longestSearch - matchContext
		for {
			at := bytes.Index(lower[from:], wanted)
			if at < 0 || !ended && from+at >= limit {
				break
			}
			if len(results.matches) == matchesListed {
				results.next = offset + int64(from)
				return results, nil
			}
			var found match
			found, from = matchAt(block, from+at, len(wanted))
			found.at += offset
			results.matches = append(results.matches, found)
		}
		if ended {
			return results, nil
		}
		passed, _ := reader.Discard(limit - matchContext) // it has been peeked at
		offset, from = offset+int64(passed), max(from, limit)-passed
	}
}

// matchAt also returns where the part of the line that it shows ends.
func matchAt(block []byte, at, length int) (match, int) {
	before := block[max(at-matchContext, 0):at]
	after, _, _ := bytes.Cut(head(block[at+length:], matchContext), []byte("\n"))
	return match{
		before: readable(before[bytes.LastIndexByte(before, '\n')+1:]), text: readable(block[at : at+length]), after: readable(after), at: int64(at),
	}, at + length + len(after)
}

// lowerASCII keeps every offset, which bytes.ToLower does not.
func lowerASCII(into, text []byte) []byte {
	into = append(into, text...)
	for i, b := range into {
		if 'A' <= b && b <= 'Z' {
			into[i] = b + 'a' - 'A'
		}
	}
	return into
}
