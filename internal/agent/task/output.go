package task

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"

	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// readOutput adds the lines of the file TEJUN_OUTPUT to the result.
func (t *run) readOutput(path, dir string, charset encoding.Encoding) error {
	if info, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) || (err == nil && info.Size() == 0) {
		return nil
	}
	file, _, err := openRegular(path)
	if err != nil {
		return aborted("cannot read TEJUN_OUTPUT: %v", err)
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, spec.MaxOutputBytes+1))
	if err != nil {
		return aborted("cannot read TEJUN_OUTPUT: %v", err)
	}
	var badName error
	if len(text) <= spec.MaxOutputBytes && !utf8.Valid(text) {
		badName = t.user.Do(func() error { return findBadName(string(text), dir) })
	}
	return cmp.Or(t.takeOutput(text, charset), badName)
}

// takeOutput adds the lines of TEJUN_OUTPUT's content to the result.
func (t *run) takeOutput(text []byte, charset encoding.Encoding) (err error) {
	if len(text) > spec.MaxOutputBytes {
		return aborted("TEJUN_OUTPUT holds more than the limit of %d MiB", spec.MaxOutputBytes>>20)
	}
	// A script around a Shift_JIS program may well write its own lines in UTF-8.
	if charset != nil && !utf8.Valid(text) {
		text, err = charset.NewDecoder().Bytes(text)
	}
	if err != nil {
		return aborted("cannot read TEJUN_OUTPUT: %v", err)
	}
	return parseOutput(string(text), &t.result)
}

// findBadName refuses a line that passes on the path of a file whose name is not UTF-8. Other bytes are
// converted or replaced, but that would leave later steps with a path that does not exist.
func findBadName(text, dir string) error {
	number := 0
	for line := range strings.Lines(text) {
		number++
		key, value, _ := strings.Cut(strings.TrimRight(line, "\r\n"), "=")
		if utf8.ValidString(value) || (key != "output" && !strings.HasPrefix(key, "set.")) {
			continue
		}
		if _, err := os.Lstat(resolve(dir, value)); err == nil {
			return fmt.Errorf("line %d of TEJUN_OUTPUT: %w", number, wire.CheckPath(value))
		}
	}
	return nil
}

// parseOutput reads every good line, and reports the first bad one.
func parseOutput(text string, result *wire.Result) (fault error) {
	number := 0
	for line := range strings.Lines(unixText(text)) {
		number++
		// Each program that appends may begin with a byte order mark.
		line = strings.TrimPrefix(strings.TrimRight(line, "\r\n"), byteOrderMark)
		if strings.TrimSpace(line) == "" {
			continue
		}
		err := parseLine(line, result)
		if stateOf(err) == spec.Aborted {
			result.Output, result.Set, result.Subrequests = nil, nil, nil
			return err
		}
		if err != nil && fault == nil {
			fault = fmt.Errorf("line %d of TEJUN_OUTPUT: %w", number, err)
		}
	}
	return fault
}

// parseLine never quotes a line, which may be part of a secret.
func parseLine(line string, result *wire.Result) error {
	key, value, found := strings.Cut(line, "=")
	name, isSet := strings.CutPrefix(key, "set.")
	switch {
	case !found:
	case key == "output":
		result.Output = append(result.Output, value)
		return limit(len(result.Output), spec.MaxListItems, "TEJUN_OUTPUT has more than the limit of %d output lines")
	case key == "message":
		result.Message = value
		return nil
	case key == "hold":
		result.Hold = &value
		return nil
	case key == "submit":
		var sub wire.Subrequest
		if faults := spec.Decode([]byte(value), &sub); len(faults) > 0 {
			return fmt.Errorf("submit: %w", faults[0])
		}
		result.Subrequests = append(result.Subrequests, sub)
		return limit(len(result.Subrequests), spec.MaxListItems, "TEJUN_OUTPUT has more than the limit of %d submit lines")
	case isSet && spec.IsName(name):
		if result.Set == nil {
			result.Set = map[string][]string{}
		}
		result.Set[name] = append(result.Set[name], value)
		return cmp.Or(
			limit(len(result.Set), spec.MaxListItems, "TEJUN_OUTPUT sets more than the limit of %d parameters"),
			limit(len(result.Set[name]), spec.MaxListItems, "TEJUN_OUTPUT sets a list of more than the limit of %d items"))
	}
	return errors.New("it must start with output=, message=, set.NAME=, submit= or hold=, and a value cannot span lines")
}

// An outputList collects a task's output within the limits.
type outputList struct {
	items []string
	size  int
}

func (l *outputList) add(items ...string) error {
	for _, item := range items {
		l.items, l.size = append(l.items, item), l.size+len(item)
	}
	return cmp.Or(
		limit(len(l.items), spec.MaxListItems, "the output list has more than the limit of %d items"),
		limit(l.size, spec.MaxOutputBytes, "the output list has more than the limit of %d bytes"))
}

func limit(n, most int, format string) error {
	if n > most {
		return aborted(format, most)
	}
	return nil
}
