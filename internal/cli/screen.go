package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/charmbracelet/lipgloss"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/term"

	"github.com/tejun-scheduler/tejun/server/wire"
)

// A tone is one of the terminal's own colours, so it suits any theme, or a weight.
type tone string

const (
	plain   tone = ""
	red     tone = "1"
	green   tone = "2"
	yellow  tone = "3"
	magenta tone = "5"
	cyan    tone = "6"
	faint   tone = "faint"
	bold    tone = "bold"
)

// A screen is standard output or standard error. It has colour only if it is a terminal.
type screen struct {
	io.Writer
	renderer *lipgloss.Renderer
}

func newScreen(w io.Writer) *screen { return &screen{w, lipgloss.NewRenderer(w)} }

// size is that of the terminal; ok is false for a pipe or a file.
func (s *screen) size() (width, height int, ok bool) {
	file, isFile := s.Writer.(*os.File)
	if !isFile || os.Getenv("TERM") == "dumb" {
		return 0, 0, false
	}
	width, height, err := term.GetSize(file.Fd())
	return width, height, err == nil && width > 0 && height > 0
}

// printf writes as it is told: pass users' text through wire.Visible or paint.
func (s *screen) printf(format string, args ...any) { fmt.Fprintf(s, format, args...) }

// paint cleans a text and gives it a tone.
func (s *screen) paint(tone tone, text string) string {
	text = wire.Visible(text)
	if tone == plain || text == "" {
		return text
	}
	style := s.renderer.NewStyle()
	switch tone {
	case faint:
		style = style.Faint(true)
	case bold:
		style = style.Bold(true)
	default:
		style = style.Foreground(lipgloss.Color(tone))
	}
	return style.Render(text)
}

func (s *screen) printJSON(value any) error {
	encoder := json.NewEncoder(s)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// A cell is a text in a table.
type cell struct {
	text string
	tone tone
}

func cells(texts ...string) []cell {
	row := make([]cell, len(texts))
	for i, text := range texts {
		row[i].text = text
	}
	return row
}

// printTable aligns rows under a header. It cleans every text.
func (s *screen) printTable(header []string, rows [][]cell) {
	head := cells(header...)
	for i := range head {
		head[i].tone = faint
	}
	s.printRows(append([][]cell{head}, rows...))
}

func (s *screen) printRows(rows [][]cell) { s.printLines(s.align(rows)) }

func (s *screen) printLines(lines []string) {
	if len(lines) > 0 {
		s.printf("%s\n", strings.Join(lines, "\n"))
	}
}

// align lays rows out in columns, leaving out any that is empty. A row's last cell widens no column.
func (s *screen) align(rows [][]cell) []string {
	var widths []int
	for _, row := range rows {
		for i, cell := range row[:len(row)-1] {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], ansi.StringWidth(wire.Visible(cell.text)))
		}
	}
	lines := make([]string, len(rows))
	for n, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			text := s.paint(cell.tone, cell.text)
			line.WriteString(text)
			if i < len(row)-1 && widths[i] > 0 {
				line.WriteString(strings.Repeat(" ", widths[i]-ansi.StringWidth(text)+2))
			}
		}
		lines[n] = strings.TrimRight(line.String(), " ")
	}
	return lines
}
