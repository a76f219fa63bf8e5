package spec

import (
	"fmt"
	"iter"
	"strings"

	"github.com/agext/levenshtein"
)

// didYouMean returns a hint that names the candidate nearest to a misspelt word, or "" if none is near.
func didYouMean(word string, candidates iter.Seq[string]) string {
	if len(word) > maxNameLength {
		return ""
	}
	lower := strings.ToLower(word)
	best, bestDistance := "", min(2, len(word)/2)+1
	for candidate := range candidates {
		if candidate == word || max(len(candidate)-len(word), len(word)-len(candidate)) > bestDistance {
			continue
		}
		distance := levenshtein.Distance(lower, strings.ToLower(candidate), nil)
		if distance < bestDistance || (distance == bestDistance && candidate < best) {
			best, bestDistance = candidate, distance
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", best)
}

// either joins choices as a sentence does: a, b or c.
func either(choices []string) string {
	last := len(choices) - 1
	if last < 1 {
		return strings.Join(choices, "")
	}
	return strings.Join(choices[:last], ", ") + " or " + choices[last]
}
