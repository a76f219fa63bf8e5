package console

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/tejun-scheduler/tejun/internal/rules/access"
	"github.com/tejun-scheduler/tejun/internal/rules/flowchart"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

const (
	definitionsListed = 500
	runsPlotted       = 40
	sourceLength      = 100_000
)

type listed struct {
	spec.Ref
	*spec.Meta
}

type definitionList struct {
	groups     [][]listed // by category
	categories []string   // every one in use, with those above it
	more       int
}

func listDefinitions(v *visit) error {
	kinds := []spec.Kind{spec.JobSets, spec.Jobs}
	if kind := spec.Kind(v.field("kind")); kind.Known() {
		kinds = []spec.Kind{kind}
	}
	var all []listed
	for _, kind := range kinds {
		definitions, err := v.services.Definitions.AllReadable(v.ctx, v.caller, kind)
		if err != nil {
			return err
		}
		for _, d := range definitions {
			all = append(all, listed{spec.Ref{Kind: kind, Name: d.Metadata().Name}, d.Metadata()})
		}
	}
	list := definitionList{categories: categoriesOf(all)}
	category, words := v.field("category"), strings.Fields(folded(v.field("q")))
	all = slices.DeleteFunc(all, func(l listed) bool {
		return category != "" && !access.Within(l.Category, category) || !mentions(l.Meta, words)
	})
	slices.SortStableFunc(all, func(a, b listed) int { return compareCategories(a.Category, b.Category) })
	for i, l := range head(all, definitionsListed) {
		if i == 0 || l.Category != all[i-1].Category {
			list.groups = append(list.groups, nil)
		}
		list.groups[len(list.groups)-1] = append(list.groups[len(list.groups)-1], l)
	}
	list.more = max(0, len(all)-definitionsListed)
	return v.show(definitionsPage(v, list))
}

// mentions reports whether each word is in one of a definition's names or descriptions, in any language.
func mentions(meta *spec.Meta, words []string) bool {
	if len(words) == 0 {
		return true
	}
	texts := slices.AppendSeq([]string{meta.Name, meta.Description}, maps.Values(meta.DisplayNames))
	text := folded(strings.Join(slices.AppendSeq(texts, maps.Values(meta.Descriptions)), "\n"))
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
}

// folded makes case and width no matter.
func folded(text string) string { return strings.ToLower(norm.NFKC.String(text)) }

// compareCategories keeps those below a category right after it.
func compareCategories(a, b string) int {
	return slices.Compare(strings.Split(a, "/"), strings.Split(b, "/"))
}

func categoriesOf(all []listed) (categories []string) {
	seen := map[string]bool{"": true}
	for _, l := range all {
		for category := l.Category; !seen[category]; category = category[:max(strings.LastIndex(category, "/"), 0)] {
			seen[category] = true
			categories = append(categories, category)
		}
	}
	slices.SortFunc(categories, compareCategories)
	return head(categories, definitionsListed)
}

func (v *visit) ref() (spec.Ref, error) {
	ref := spec.Ref{Kind: spec.Kind(v.Param("kind")), Name: v.Param("name")}
	if !ref.Kind.Known() {
		return ref, wire.Problemf(http.StatusNotFound, "%s", v.T("There is no page at this address."))
	}
	return ref, nil
}

type definitionData struct {
	listed
	options *spec.RunOptions // nil for what cannot run
	chart   *flowchart.Chart
	runs    []wire.Request
	source  string
}

func showDefinition(v *visit) error {
	ref, err := v.ref()
	if err != nil {
		return err
	}
	definition, err := v.services.Definitions.Parsed(v.ctx, v.caller, ref)
	if err != nil {
		return err
	}
	stored, err := v.services.Definitions.Get(v.ctx, v.caller, ref)
	if err != nil {
		return err
	}
	d := definitionData{listed: listed{ref, definition.Metadata()}, chart: flowchart.Of(definition), source: indented(stored.JSON)}
	filter := wire.StepFilter{Paging: wire.Paging{Limit: runsPlotted}, JobSet: ref.Name}
	if job, isJob := definition.(*spec.Job); isJob {
		filter.Job, filter.JobSet = ref.Name, ""
		d.chart = flowchart.Of(v.services.Definitions.Readable(v.caller, spec.Ref{Kind: spec.Stepsets, Name: job.Stepset}))
	}
	if flow, runs := definition.(spec.Flow); runs {
		page, err := v.services.Runs.Steps(v.ctx, v.caller, filter)
		if err != nil {
			return err
		}
		d.options, d.runs = flow.Options(), page.Items
	}
	return v.show(definitionPage(v, d))
}

// indented lays out JSON that the server has checked.
func indented(raw json.RawMessage) string {
	var text bytes.Buffer
	_ = json.Indent(&text, raw, "", "  ")
	return scriptBreaks.Replace(text.String())
}

// scriptBreaks break a JSON string after each of its lines.
var scriptBreaks = strings.NewReplacer(`\\`, `\\`, `\n`, "\\n\n        ")

func (v *visit) definitionBoxes(chart *flowchart.Chart) []chartBox {
	boxes := make([]chartBox, len(chart.Boxes))
	for i, box := range chart.Boxes {
		boxes[i] = v.boxOf(box)
		if v.may(access.Read, box.Runs) {
			boxes[i].url = definitionURL(box.Runs)
		}
	}
	return boxes
}

func defaultOf(p spec.Parameter) string {
	if p.Default != nil {
		return *p.Default
	}
	return strings.Join(head(p.DefaultList, itemsListed), "\n")
}

func typeOf(p spec.Parameter) string { return cmp.Or(p.Type, "string") }
