package secret

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"io"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/tejun-scheduler/tejun/server/wire"
)

// shortestLine is the shortest line of a secret that is masked on its own: a lone brace tells nothing.
const shortestLine = 4

// shortestBase64 keeps the encoding of a very short secret from matching other text by chance.
// A secret of 6 bytes always reaches it.
const shortestBase64 = 7

// A Mask hides secrets in text. The zero Mask hides nothing.
type Mask struct{ needles [][]byte }

// NewMask hides each secret as it is, as a URL, a quoted string or base64 spells it, and line by line.
func NewMask(secrets []string) Mask {
	var forms []string
	for _, secret := range secrets {
		quoted := strconv.Quote(secret)
		encoded, _ := json.Marshal(secret)
		escaped := url.QueryEscape(secret)
		forms = append(forms, secret, strings.TrimSpace(secret), escaped, strings.ReplaceAll(escaped, "+", "%20"),
			quoted[1:len(quoted)-1], string(encoded[1:len(encoded)-1]))
		forms = append(forms, strings.ReplaceAll(secret, "'", `'\''`), strings.ReplaceAll(secret, "'", "''")) // set -x, and SQL
		forms = append(forms, base64Forms(secret)...)
		for line := range strings.Lines(secret) {
			line = strings.TrimSpace(line)
			if len(line) >= shortestLine {
				forms = append(forms, line)
			}
		}
	}
	slices.Sort(forms)
	var mask Mask
	for _, form := range slices.Compact(forms) {
		if form != "" {
			mask.needles = append(mask.needles, []byte(form))
		}
	}
	return mask
}

// base64Forms gives what a secret leaves in base64 wherever it stands in a longer text, as in the
// Authorization header that curl -v prints. Its spelling depends on its offset modulo 3.
func base64Forms(secret string) (forms []string) {
	for offset := range 3 {
		// A character has 6 bits. Those at the edges share theirs with the bytes around the secret.
		first, end := (8*offset+5)/6, 8*(offset+len(secret))/6
		if end-first < shortestBase64 {
			continue
		}
		padded := append(make([]byte, offset), secret...)
		for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
			forms = append(forms, encoding.EncodeToString(padded)[first:end])
		}
	}
	return forms
}

// Text returns text with its secrets hidden.
func (m Mask) Text(text string) string {
	if len(m.needles) == 0 || text == "" {
		return text
	}
	w := MaskWriter{mask: m, held: []byte(text)}
	return string(w.release(len(text)))
}

// Matches reports whether a text holds a secret.
func (m Mask) Matches(text string) bool { return m.Text(text) != text }

// Writer hides the secrets in a stream, however it is cut into writes.
func (m Mask) Writer(to io.Writer) *MaskWriter { return &MaskWriter{mask: m, to: to} }

// A MaskWriter holds back only bytes that may be the start of a secret. Secrets that touch or
// overlap become one mark.
type MaskWriter struct {
	mask    Mask
	to      io.Writer
	held    []byte
	covered int  // how many held bytes belong to a secret that is already marked
	marked  bool // the last thing released was a mark
	out     []byte
}

func (w *MaskWriter) Write(p []byte) (int, error) {
	if len(w.mask.needles) == 0 {
		return w.to.Write(p)
	}
	w.held = append(w.held, p...)
	if _, err := w.to.Write(w.release(w.mask.undecided(w.held))); err != nil {
		return 0, err
	}
	return len(p), nil
}

// Close writes what was held back.
func (w *MaskWriter) Close() error {
	if len(w.held) == 0 {
		return nil
	}
	_, err := w.to.Write(w.release(len(w.held)))
	return err
}

// release returns the first n held bytes, masked.
func (w *MaskWriter) release(n int) []byte {
	out, done := w.out[:0], w.covered
	for _, found := range w.mask.find(w.held) {
		if found.start >= n {
			break
		}
		if found.start > done {
			out, w.marked = append(out, w.held[done:found.start]...), false
		}
		if !w.marked {
			out, w.marked = append(out, wire.Masked...), true
		}
		done = max(done, found.end)
	}
	if done < n {
		out, w.marked = append(out, w.held[done:n]...), false
	}
	w.out, w.covered, w.held = out, max(done-n, 0), append(w.held[:0], w.held[n:]...)
	return out
}

type span struct{ start, end int }

// find returns every occurrence of every secret, in order.
func (m Mask) find(text []byte) []span {
	var spans []span
	for _, needle := range m.needles {
		for from := 0; ; from++ {
			i := bytes.Index(text[from:], needle)
			if i < 0 {
				break
			}
			from += i
			spans = append(spans, span{from, from + len(needle)})
		}
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	return spans
}

// undecided returns where the longest ending of text starts that more bytes could make a secret.
func (m Mask) undecided(text []byte) int {
	first := len(text)
	for _, needle := range m.needles {
		for i := max(len(text)-len(needle)+1, 0); i < first; i++ {
			if text[i] == needle[0] && bytes.HasPrefix(needle, text[i:]) {
				first = i
			}
		}
	}
	return first
}
