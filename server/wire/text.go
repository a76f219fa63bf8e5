package wire

import (
	"strconv"
	"strings"
	"unicode"
)

// Storable makes any string fit for a text column, which takes neither NUL nor invalid UTF-8.
func Storable(text string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", "\uFFFD"), "\uFFFD")
}

// Visible spells out whatever in a user's text a terminal or a page would obey, line breaks too: \x1b, \n, \u202e.
func Visible(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
