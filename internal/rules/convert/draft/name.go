package draft

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/tejun-scheduler/tejun/server/spec"
)

var (
	notInName = regexp.MustCompile(`[^A-Za-z0-9_.@+-]+`)
	accents   = regexp.MustCompile(`[\x{300}-\x{36f}]`)
)

// Name makes a valid name of a text, with room for a number after it. Letters that a name cannot hold give way
// to a digest of the text, so that two such texts get two names, and the same ones in any order.
func Name(text, fallback string) string {
	const longest = 100
	name := notInName.ReplaceAllString(unaccented(text), "-")
	name = cmp.Or(strings.Trim(name[:min(len(name), longest)], "-."), fallback)
	if NeedsDigest(text) {
		digest := sha256.Sum256([]byte(norm.NFC.String(text)))
		return fmt.Sprintf("%s-%x", name, digest[:3])
	}
	return name
}

// NeedsDigest reports whether a text has letters that a name cannot hold, even without their accents.
func NeedsDigest(text string) bool {
	return strings.ContainsFunc(unaccented(text), func(r rune) bool { return r > unicode.MaxASCII && unicode.IsLetter(r) })
}

// unaccented also folds full-width letters and digits.
func unaccented(text string) string { return accents.ReplaceAllString(norm.NFKD.String(text), "") }

// Names are those in use, in any case, each with the last number that was put after it.
type Names map[string]int

// StepIDs returns the ids that no step may take, as the start of those in use among some siblings.
func StepIDs() Names { return Names{spec.LinkNext: 1, spec.LinkStop: 1} }

// Take returns the name wanted or, if that is in use, the name with a number.
func (n Names) Take(wanted string) string {
	name, key := wanted, strings.ToLower(wanted)
	for n[strings.ToLower(name)] > 0 {
		n[key]++
		name = fmt.Sprintf("%s-%d", wanted, n[key])
	}
	n[strings.ToLower(name)] = 1
	return name
}
