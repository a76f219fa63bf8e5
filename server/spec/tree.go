package spec

import (
	"maps"
	"slices"
)

// A Tree is a job or a job set with all that it can run, checked as a whole. It never changes, and
// is safe for concurrent use.
type Tree struct {
	root        Ref
	top         *node
	defs        Resolver
	definitions []Ref
	targets     map[string]bool
}

// NewTree checks what only the whole of a tree can show: placeholders in stepsets and job sets,
// bindings against declarations, values that nothing can give, and the limits. The definitions must
// have passed Parse. With faults there is no tree; see Fault.Place for their locations.
func NewTree(root Ref, defs Resolver) (*Tree, []Fault) {
	b := &builder{nesting: newNesting(defs), isList: map[string]bool{}}
	if _, isFlow := b.node(root).def.(Flow); !isFlow {
		return nil, []Fault{{root.Kind.Singular(), "there is no " + root.Kind.Noun() + " " + root.Name}}
	}
	tree := &Tree{root: root, top: b.node(root), defs: defs, targets: map[string]bool{}}
	b.gather(tree)
	order, at, cycle := b.order(tree.definitions)
	if cycle != "" {
		b.failf(at, "%s", cycle)
	}
	for _, ref := range order {
		b.measure(ref)
		b.checkRemoteTasks(ref)
	}
	if len(b.faults) > 0 {
		return nil, b.faults
	}
	for _, ref := range order {
		b.summarise(ref)
	}
	b.finish(root)
	if len(b.faults) > 0 {
		return nil, b.faults
	}
	return tree, nil
}

// Definitions lists every job, job set and stepset that a run can reach, the root first.
func (t *Tree) Definitions() []Ref { return slices.Clone(t.definitions) }

// LiteralTargets lists the targets that the tree's definitions name outright. Their authors were
// allowed to use them, so a submitter need not be.
func (t *Tree) LiteralTargets() []string { return sortedKeys(t.targets) }

// NamesTarget reports whether a target is one of LiteralTargets.
func (t *Tree) NamesTarget(name string) bool { return t.targets[name] }

// Opaque returns a definition of which nothing but the name is known. A Resolver gives one where it
// cannot see the real one, and then nothing that depends on it is checked.
func Opaque(ref Ref) Definition {
	def := ref.Kind.New()
	*def.Metadata() = Meta{Name: ref.Name, unknown: unknowns{"": true}}
	return def
}

// A builder checks a tree from the leaves up. It sums each definition up once, as what it demands
// of whatever runs it, so one that is reached by many paths costs no more than any other.
type builder struct {
	nesting
	faultList
	isList       map[string]bool // by the name of each parameter, anywhere in the tree
	namesUnknown bool            // some are not known yet

}

// gather looks up all that the root can run.
func (b *builder) gather(tree *Tree) {
	tree.definitions = []Ref{tree.root}
	for i := 0; i < len(tree.definitions); i++ {
		ref := tree.definitions[i]
		for _, reference := range b.node(ref).references {
			switch met := b.nodes[reference.Ref] != nil; {
			case reference.Kind == Targets:
				tree.targets[reference.Name] = true
			case !reference.Runs():
			case b.node(reference.Ref).def == nil:
				b.failf(place{ref, reference.Location}, "there is no %s %s", reference.Kind.Noun(), reference.Name)
			case !met:
				tree.definitions = append(tree.definitions, reference.Ref)
			}
		}
		if flow, isFlow := b.node(ref).def.(Flow); isFlow {
			for _, parameter := range flow.Options().Parameters {
				b.isList[parameter.Name] = b.isList[parameter.Name] || parameter.IsList()
			}
			b.namesUnknown = b.namesUnknown || flow.Metadata().unknown.touches("parameters")
		}
	}
}

// scope is how a template is read before the job that it runs in is known: with every parameter
// of the tree, all empty.
func (b *builder) scope(name string) (Value, bool) {
	isList, declared := b.isList[name]
	return Value{IsList: isList || BuiltIns[name]}, declared || b.namesUnknown
}

// measure checks the depth below a definition, once those nested in it have been measured.
func (b *builder) measure(ref Ref) {
	n, deepest := b.node(ref), ""
	for _, reference := range n.references {
		if !reference.nests() {
			continue
		}
		height := b.node(reference.Ref).height + 1
		if ref.Kind == Jobs && reference.Kind == Stepsets {
			height-- // a job and its body are one request
		}
		if height > n.height {
			n.height, deepest = height, reference.Location
		}
	}
	if n.height > MaxDepth && len(b.faults) == 0 {
		b.failf(place{ref, deepest}, "the nesting below is over the limit of %d deep", MaxDepth)
	}
}

// finish refuses what the root still demands, and no submission can give.
func (b *builder) finish(root Ref) {
	top := b.node(root)
	for u, at := range top.uses.all() {
		if b.full() {
			return
		}
		if u.needsIteration() {
			b.failf(at, `%%%s%% has no value here: `+
				`it needs an iterative stepset, or a job with target_mode = "each", around it`, u.name)
		} else if fault := u.undeclared("this job set or of one around it", b.declaredIn(at.in, top)); fault != "" {
			b.failf(at, "%s", fault)
		}
	}
	if top.requests > MaxRunRequests {
		b.failf(place{in: root}, "a run would be over the limit of %d requests", MaxRunRequests)
	}
}

// declaredIn gives the parameters that a misspelt name in a job set is likely to be one of.
func (b *builder) declaredIn(ref Ref, top *node) declarations {
	named := map[string]*declaration{}
	maps.Copy(named, top.own.named)
	maps.Copy(named, b.node(ref).own.named)
	return declarations{named: named}
}
