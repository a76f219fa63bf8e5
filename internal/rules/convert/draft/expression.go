package draft

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/tejun-scheduler/tejun/server/spec"
)

var bareKey = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// expression writes a value. A name of the kind refers to its resource, if the draft has one.
func (w *writer) expression(value reflect.Value, kind spec.Kind) string {
	switch value.Kind() {
	case reflect.String:
		if ref := (spec.Ref{Kind: kind, Name: value.String()}); w.labels[ref] != "" && ref != w.current {
			return w.labels[ref] + ".name"
		}
		return quote(value.String())
	case reflect.Slice:
		if numbers, ok := value.Interface().([]int); ok && isLongRun(numbers) {
			return fmt.Sprintf("range(%d, %d)", numbers[0], numbers[len(numbers)-1]+1)
		}
		var items []string
		for _, item := range value.Seq2() {
			items = append(items, w.expression(item, kind))
		}
		return list(items)
	case reflect.Map:
		var text strings.Builder
		keys := value.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return cmp.Compare(a.String(), b.String()) })
		for _, key := range keys {
			name := key.String()
			if !bareKey.MatchString(name) || name == "for" {
				name = quote(name)
			}
			text.WriteString(name + " = " + w.expression(value.MapIndex(key), kind) + "\n")
		}
		return "{\n" + text.String() + "}"
	}
	return fmt.Sprint(value.Interface())
}

// isLongRun reports whether a list counts up by one, and is too long to read as a list.
func isLongRun(numbers []int) bool {
	const longestList = 12
	for i, n := range numbers {
		if n != numbers[0]+i {
			return false
		}
	}
	return len(numbers) > longestList
}

// list writes items on one line if they fit, and otherwise one a line; or several, if they are as short as dates.
func list(items []string) string {
	const longestLine, longestShort = 80, len(`"2027-03-31"`)
	if line := strings.Join(items, ", "); len(line) <= longestLine {
		return "[" + line + "]"
	}
	perLine := 1
	if longest := len(slices.MaxFunc(items, func(a, b string) int { return len(a) - len(b) })); longest <= longestShort {
		perLine = longestLine / (longest + 1)
	}
	var text strings.Builder
	for line := range slices.Chunk(items, perLine) {
		text.WriteString(strings.Join(line, ", ") + ",\n")
	}
	return "[\n" + text.String() + "]"
}

// HCL has no way to double a sign that stands before an escaped ${ or %{, so it is written by its number.
var signBeforeEscape = regexp.MustCompile(`\$+\$\$\{|%+%%\{`)

func quote(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' || strings.ContainsRune(`"\{`, r) }) {
		return `"` + text + `"` // as most are, and far quicker
	}
	quoted := string(hclwrite.TokensForValue(cty.StringVal(text)).Bytes())
	return signBeforeEscape.ReplaceAllStringFunc(quoted, func(signs string) string {
		return strings.Repeat(fmt.Sprintf(`\u%04x`, signs[0]), len(signs)-len("$${")+1) + "{"
	})
}

// heredoc writes a text of several lines as it looks, if HCL reads that back exactly.
func heredoc(text string, depth int) (string, bool) {
	hidden := func(r rune) bool { return r != '\n' && r != '\t' && !unicode.IsPrint(r) }
	if strings.Count(text, "\n") < 2 || strings.ContainsFunc(text, hidden) {
		return "", false
	}
	indent := strings.Repeat("  ", depth)
	var document strings.Builder
	document.WriteString("<<-EOT\n")
	for line := range strings.Lines(strings.NewReplacer("${", "$${", "%{", "%%{").Replace(text)) {
		if line != "\n" {
			document.WriteString(indent + "  ")
		}
		document.WriteString(line)
	}
	document.WriteString(indent + "EOT")

	file, faults := hclsyntax.ParseConfig([]byte("text = "+document.String()+"\n"), "", hcl.InitialPos)
	if faults.HasErrors() {
		return "", false
	}
	value, faults := file.Body.(*hclsyntax.Body).Attributes["text"].Expr.Value(nil)
	return document.String(), !faults.HasErrors() && value.RawEquals(cty.StringVal(text))
}
