package console

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/tejun-scheduler/tejun/server/wire"
)

const (
	diffContext = 3
	diffLines   = 2000
	diffWidth   = 2 * lineLength
)

type versionsData struct {
	wire.Page[wire.Version]
	chosen, previous wire.Version // previous is zero for the oldest
	diff             []diffLine
	deletions        []wire.AuditRecord
}

// deletionOf returns the record of a version's deletion, or nil.
func (d versionsData) deletionOf(version int64) *wire.AuditRecord {
	if at := slices.IndexFunc(d.deletions, func(record wire.AuditRecord) bool { return record.Version == version }); at >= 0 {
		return &d.deletions[at]
	}
	return nil
}

type diffLine struct{ kind, text string }

func showVersions(v *visit) error {
	ref, err := v.ref()
	if err != nil {
		return err
	}
	var d versionsData
	// The audit log links to a version by its number, which may be on any page.
	wanted, paging := v.numberField("version"), v.paging()
	for {
		d.Page, err = v.services.Definitions.Versions(v.ctx, v.caller, ref, paging)
		if err != nil {
			return err
		}
		reached := len(d.Items) > 0 && (wanted < 0 || d.Items[len(d.Items)-1].Version <= wanted)
		paging.Cursor = d.NextCursor
		if reached || paging.Cursor == "" {
			break
		}
	}
	if len(d.Items) == 0 {
		return wire.NotFound("version of", ref)
	}
	at := max(slices.IndexFunc(d.Items, func(version wire.Version) bool { return version.Version == wanted }), 0)
	older := d.Items[at+1:]
	if len(older) == 0 && d.NextCursor != "" {
		page, err := v.services.Definitions.Versions(v.ctx, v.caller, ref, wire.Paging{Limit: 1, Cursor: d.NextCursor})
		if err != nil {
			return err
		}
		older = page.Items
	}
	d.chosen = d.Items[at]
	if len(older) > 0 {
		d.previous = older[0]
	}
	d.diff, err = difference(d.previous.Definition, d.chosen.Definition)
	if err != nil {
		return err
	}
	d.deletions, err = v.views.Deletions(v.ctx, ref)
	if err != nil {
		return err
	}
	return v.show(versionsPage(v, ref, d))
}

func difference(before, after json.RawMessage) (lines []diffLine, err error) {
	old := comparableText(before)
	unified, err := udiff.ToUnifiedDiff("", "", old, udiff.Lines(old, comparableText(after)), diffContext)
	for i, hunk := range unified.Hunks {
		if i > 0 {
			lines = append(lines, diffLine{kind: "gap"})
		}
		for _, line := range hunk.Lines {
			lines = append(lines, diffLine{line.Kind.String(), strings.TrimSuffix(line.Content, "\n")})
		}
	}
	return lines, err
}

// comparableText writes a definition with its keys in order, and breaks a script after each of its lines.
func comparableText(raw json.RawMessage) string {
	var value any
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	if decoder.Decode(&value) != nil {
		return "" // there is no version before the first
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(value) // it has just been decoded
	return wrapped(scriptBreaks.Replace(text.String()))
}

// wrapped breaks long lines, so that a change anywhere in one is in a line that is shown.
func wrapped(text string) string {
	var out strings.Builder
	width := 0
	for _, r := range text {
		if r == '\n' {
			width = -1
		} else if width == diffWidth {
			out.WriteByte('\n')
			width = 0
		}
		out.WriteRune(r)
		width++
	}
	return out.String()
}
