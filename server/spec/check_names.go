package spec

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/language"
)

const (
	maxNameLength     = 128
	maxCategoryLength = 512
)

// IsName reports whether a text can be the name of a definition, a step or a pool. Dots alone are
// not one, since they cannot be a part of a URL's path.
func IsName(text string) bool {
	return len(text) <= maxNameLength && strings.Trim(text, ".") != "" && madeOf(text, "_.@+-")
}

// madeOf reports whether a text has only ASCII letters, digits and some marks.
func madeOf(text, marks string) bool {
	for i := range len(text) {
		if c := text[i]; !isLetter(c) && (c < '0' || c > '9') && strings.IndexByte(marks, c) < 0 {
			return false
		}
	}
	return true
}

func isLetter(c byte) bool { return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' }

func (c *checker) name(at, name string) {
	if !IsName(name) {
		c.failf(at, "%.80q is not a name: use 1-%d letters, digits and _.@+-", name, maxNameLength)
	}
}

func (c *checker) meta(m *Meta) {
	c.name("name", m.Name)
	if m.Category != "" {
		c.category("category", m.Category)
	}
	for _, tag := range sortedKeys(m.DisplayNames) {
		c.languageTag(Within("display_names", tag), tag)
	}
	for _, tag := range sortedKeys(m.Descriptions) {
		c.languageTag(Within("descriptions", tag), tag)
	}
}

func (c *checker) category(at, category string) {
	badPart := func(part string) bool {
		return strings.Trim(part, ".") == "" || part != strings.TrimSpace(part) ||
			strings.Contains(part, "*") || strings.ContainsFunc(part, unicode.IsControl)
	}
	if len(category) > maxCategoryLength {
		c.failf(at, "a category is at most %d bytes long", maxCategoryLength)
	} else if slices.ContainsFunc(strings.Split(category, "/"), badPart) {
		c.failf(at, "%.80q is not a category: write a path such as finance/month-end, with no empty part and no *", category)
	}
}

func (c *checker) languageTag(at, tag string) {
	if _, err := language.Parse(tag); err != nil {
		c.failf(at, "%.80q is not a language tag, such as en, ja or zh-CN", tag)
	}
}

// selectors checks a list such as a grant's on.
func (c *checker) selectors(at string, selectors []string) {
	for i, selector := range selectors {
		kind, name, cut := strings.Cut(selector, "/")
		switch {
		case selector == "*":
		case cut && kind == "category":
			c.category(ItemAt(at, i), name)
		case !cut || !Kind(kind).Known():
			c.failf(ItemAt(at, i), "%.80q is not a selector: write *, jobs/*, targets/db1 or category/finance%s",
				selector, didYouMean(kind, selectorPrefixes))
		case name != "*":
			c.name(ItemAt(at, i), name)
		}
	}
}

func selectorPrefixes(yield func(string) bool) {
	for _, kind := range Kinds {
		if !yield(string(kind)) {
			return
		}
	}
	yield("category")
}
