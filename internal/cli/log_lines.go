package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"github.com/tejun-scheduler/tejun/server/client"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// Logs have lines of any length. These many bytes are taken for one at most.
const longestLogLine = 64 << 10

func hasLog(r wire.Request) bool {
	return r.Task != "" && r.Task != "noop" && r.Task != approvalTask && (r.Attempt > 0 || r.Reused)
}

// logEnd returns the last lines of a log, and fetches little more than those.
func logEnd(ctx context.Context, c *client.Client, id int64, attempt, lines int) (string, error) {
	const likelyLine, mostFetched = 512, 256 << 20
	lines = min(lines, mostFetched)
	for size := int64(lines) * likelyLine; ; size *= 8 {
		var end strings.Builder
		if _, err := c.Log(ctx, id, wire.LogQuery{Attempt: attempt, Tail: size}, &end); err != nil {
			return "", err
		}
		found := slices.Collect(strings.Lines(end.String()))
		if len(found) > lines || int64(end.Len()) < size || size >= min(int64(lines)*longestLogLine, mostFetched) {
			return strings.Join(found[max(len(found)-lines, 0):], ""), nil
		}
	}
}

// legible is a line of a log without its colours, and without what a progress bar wrote over.
func legible(line string) string {
	line = strings.TrimRight(line, "\r\n")
	line = line[strings.LastIndexByte(line, '\r')+1:]
	return strings.ReplaceAll(ansi.Strip(line), "\t", "    ")
}

// A headedWriter puts a heading before a log, unless the log is empty.
type headedWriter struct {
	to      io.Writer
	heading string
	midLine bool
}

func (w *headedWriter) Write(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	if w.heading != "" {
		if _, err := io.WriteString(w.to, w.heading+"\n"); err != nil {
			return 0, err
		}
		w.heading = ""
	}
	w.midLine = p[len(p)-1] != '\n'
	return w.to.Write(p)
}

func (w *headedWriter) endLine() (err error) {
	if w.midLine {
		_, err = io.WriteString(w.to, "\n")
	}
	return err
}

// jsonLines writes each line of a log as a JSON object.
type jsonLines struct {
	to   io.Writer
	task wire.Request
	line []byte
}

func (w *jsonLines) Write(p []byte) (int, error) {
	for part := range bytes.Lines(p) {
		w.line = append(w.line, part...)
		var err error
		if part[len(part)-1] == '\n' {
			err = w.flush()
		} else if len(w.line) >= longestLogLine {
			err = w.emit(lastCharacterStart(w.line)) // the rest of that may be yet to come
		}
		if err != nil {
			return 0, err
		}
	}
	return len(p), nil
}

func lastCharacterStart(text []byte) int {
	start := len(text) - 1
	for start > len(text)-utf8.UTFMax && !utf8.RuneStart(text[start]) {
		start--
	}
	return start
}

func (w *jsonLines) flush() error { return w.emit(len(w.line)) }

// emit writes the first n bytes of the line.
func (w *jsonLines) emit(n int) error {
	if n == 0 {
		return nil
	}
	text := strings.TrimSuffix(string(w.line[:n]), "\n")
	w.line = slices.Delete(w.line, 0, n)
	return json.NewEncoder(w.to).Encode(map[string]any{"request": w.task.ID, "path": w.task.Path, "text": text})
}
