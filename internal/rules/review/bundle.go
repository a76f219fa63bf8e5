package review

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/tejun-scheduler/tejun/server/spec"
)

const bundleType = "tejun_bundle"

// unbundle rewrites a plan as if each definition of a bundle were a resource of its own, with an address
// such as tejun_bundle.night.jobs["extract"]. What reads the plan then needs to know next to nothing of bundles.
func (p *Plan) unbundle() {
	p.bundled = map[string]bool{}
	planned := map[string]bool{}
	var changes []*tfjson.ResourceChange
	for _, change := range p.Changes {
		if change == nil || change.Change == nil {
			continue
		}
		if change.Type != bundleType {
			changes = append(changes, change)
			continue
		}
		planned[change.Address], planned[change.PreviousAddress] = true, true
		for _, part := range splitBundle(change) {
			changes, p.bundled[part.Address] = append(changes, part), true
		}
	}
	p.Changes = changes
	if len(p.bundled) > 0 {
		p.joinMoves()
	}
	p.PriorState.Values.RootModule.unbundle(planned)
}

// unbundle adds the definitions of the bundles that a partial plan leaves out.
func (m *module) unbundle(planned map[string]bool) {
	for _, resource := range m.Resources {
		if resource.Type != bundleType || planned[resource.Address] {
			continue
		}
		state := &tfjson.Change{Before: decoded(resource.Values), BeforeSensitive: decoded(resource.Sensitive)}
		for _, part := range splitBundle(&tfjson.ResourceChange{Address: resource.Address, Change: state}) {
			resource.Address, resource.Type = part.Address, part.Type
			resource.Values, _ = json.Marshal(part.Change.Before) // both came from JSON
			resource.Sensitive, _ = json.Marshal(part.Change.BeforeSensitive)
			m.Resources = append(m.Resources, resource)
		}
	}
	for i := range m.Children {
		m.Children[i].unbundle(planned)
	}
}

// splitBundle gives the change to each definition of a bundle.
func splitBundle(bundle *tfjson.ResourceChange) (parts []*tfjson.ResourceChange) {
	for _, kind := range spec.BundleKinds {
		all := changeAt(bundle.Change, kind.Plural())
		add := func(suffix string, change *tfjson.Change) {
			part := *bundle
			part.Type, part.Address, part.Change = "tejun_"+kind.Singular(), bundle.Address+"."+kind.Plural()+suffix, change
			if part.PreviousAddress != "" {
				part.PreviousAddress += "." + kind.Plural() + suffix
			}
			parts = append(parts, &part)
		}
		if all.AfterUnknown == true {
			// Any of them may change. They are taken to stay as they are, beside one of which nothing is known.
			add("", &tfjson.Change{Actions: tfjson.Actions{tfjson.ActionCreate}, After: document{}, AfterUnknown: true})
			all.After, all.AfterUnknown = all.Before, nil
		}
		names := document{}
		for _, side := range []any{all.Before, all.After, all.AfterUnknown} {
			definitions, _ := side.(document)
			maps.Copy(names, definitions)
		}
		for i, name := range sortedKeys(names) {
			suffix := fmt.Sprintf("[%q]", name)
			if all.BeforeSensitive == true || all.AfterSensitive == true {
				suffix = spec.ItemAt("", i) // its name is sensitive too
			}
			if change := asResource(kind, name, changeAt(all, name)); change != nil {
				add(suffix, change)
			}
		}
	}
	return parts
}

// changeAt is the part of a change that is under a key. A mark on the whole is one on the part.
func changeAt(whole *tfjson.Change, key string) *tfjson.Change {
	part := *whole
	for _, tree := range []*any{&part.Before, &part.After, &part.AfterUnknown, &part.BeforeSensitive, &part.AfterSensitive} {
		if *tree != true {
			*tree = member(*tree, key)
		}
	}
	return &part
}

// asResource makes a change to a definition in a bundle one to a resource. It is nil for a definition that is null.
func asResource(kind spec.Kind, name string, change *tfjson.Change) *tfjson.Change {
	if change.AfterUnknown == true { // all but its name
		unknown := document{}
		for _, field := range fieldsOf(kind.Type()) {
			unknown[field.Name] = field.Name != "name"
		}
		change.After, change.AfterUnknown = document{}, unknown
	}
	for _, tree := range []*any{&change.Before, &change.After, &change.AfterUnknown, &change.BeforeSensitive, &change.AfterSensitive} {
		*tree = withHCLNames(kind.Type(), *tree)
	}
	for _, side := range []any{change.Before, change.After} {
		if definition, given := side.(document); given {
			definition["name"] = name
		}
	}
	switch {
	case change.Before == nil && change.After == nil:
		return nil
	case change.Actions.Forget():
	case change.Before == nil:
		change.Actions = tfjson.Actions{tfjson.ActionCreate}
	case change.After == nil:
		change.Actions = tfjson.Actions{tfjson.ActionDelete}
	case change.Actions.DestroyBeforeCreate():
	case reflect.DeepEqual(change.Before, change.After) && !marksAny(change.AfterUnknown):
		change.Actions = tfjson.Actions{tfjson.ActionNoop}
	default:
		change.Actions = tfjson.Actions{tfjson.ActionUpdate}
	}
	return change
}

// withHCLNames copies a value, or its marks, with a resource's names for the attributes, and without those that are null.
func withHCLNames(t reflect.Type, value any) any {
	switch value := value.(type) {
	case []any:
		if t.Kind() == reflect.Slice {
			return mapped(value, func(item any) any { return withHCLNames(t.Elem(), item) })
		}
	case document:
		if t.Kind() == reflect.Struct {
			renamed := make(document, len(value))
			for _, field := range fieldsOf(t) {
				if inner := value[field.Name]; inner != nil {
					renamed[field.hclName] = withHCLNames(field.Type, inner)
				}
			}
			return renamed
		}
	}
	return value
}

func marksAny(mark any) bool {
	switch mark := mark.(type) {
	case []any:
		return slices.ContainsFunc(mark, marksAny)
	case document:
		return slices.ContainsFunc(slices.Collect(maps.Values(mark)), marksAny)
	}
	return mark == true
}

// joinMoves makes one move of a definition's leaving one place and coming to another, where either is a bundle.
// The server allows that only if the definition stays as it is, or is imported.
func (p *Plan) joinMoves() {
	key := func(change *tfjson.ResourceChange, value any) string {
		return fmt.Sprint(change.Type, "/", member(value, "name"))
	}
	leaving := map[string]*tfjson.ResourceChange{}
	for _, change := range p.Changes {
		if actions := change.Change.Actions; (actions.Delete() || actions.Forget()) && member(change.Change.Before, "name") != nil {
			leaving[key(change, change.Change.Before)] = change
		}
	}
	joined := map[*tfjson.ResourceChange]bool{}
	for _, to := range p.Changes {
		kind, ours := kindsByType[to.Type]
		from := leaving[key(to, to.Change.After)]
		if !ours || from == nil || from == to || joined[from] || !p.bundled[from.Address] && !p.bundled[to.Address] {
			continue
		}
		switch {
		case to.Change.Importing != nil:
		case to.Change.Actions.Create() && spec.Alike(newEdit(kind, from).before.def, newEdit(kind, to).after.def):
			to.Change.Actions = tfjson.Actions{tfjson.ActionNoop}
			to.Change.Before, to.Change.BeforeSensitive = from.Change.Before, from.Change.BeforeSensitive
		default:
			continue
		}
		to.PreviousAddress, joined[from] = from.Address, true
	}
	p.Changes = slices.DeleteFunc(p.Changes, func(change *tfjson.ResourceChange) bool { return joined[change] })
}
