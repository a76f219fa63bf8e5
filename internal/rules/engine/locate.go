package engine

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/agext/levenshtein"

	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// locate finds the request at a path, or foresees the one that will be there.
func (r *Run) locate(path string) (*Node, error) {
	n := r.Root()
	if path == "" {
		return n, nil
	}
	for key := range strings.SplitSeq(path, "/") {
		kid := n.kidByKey(key)
		if kid == nil {
			var err error
			if kid, err = r.foreseeKid(n, key); err != nil {
				return nil, err
			}
		}
		if kid == nil {
			return nil, wire.Absentf("run %d has no step %.200q%s", r.ID(), path, r.nearestHint(path))
		}
		n = kid
	}
	return n, nil
}

func (n *Node) kidByKey(key string) *Node {
	path := JoinPath(n.Path, key)
	for _, kid := range slices.Backward(n.kids) {
		if kid.Path == path {
			return kid
		}
	}
	return nil
}

// foreseeKid imagines the child that an element of a path names, or returns nil.
func (r *Run) foreseeKid(n *Node, key string) (*Node, error) {
	u := n.unit
	if u == nil || n.marked(MarkKept) || u.child(key) == nil {
		return nil, nil
	}
	var kid *Node
	switch child := u.child(key); child {
	case u.post:
		kid = r.newChild(n, RolePost, 0, key)
	case u.perTarget:
		slot := slices.Index(n.detail().Targets, key)
		if slot < 0 {
			return nil, nil
		}
		kid = r.newChild(n, RoleTarget, slot, key)
		kid.takeTarget()
	case u.body.iteration:
		items, known := r.foreseeItems(n)
		number, err := strconv.Atoi(key)
		if err == nil && !known {
			return nil, wire.Conflictf("the list of %s is not known yet, so no step inside its iterations can be named",
				cmp.Or(n.Path, "the run"))
		} else if number < 1 || number > len(items) || key != strconv.Itoa(number) {
			return nil, nil
		}
		kid = r.newChild(n, RoleIteration, number-1, key)
	default:
		kid = r.newChild(n, RoleStep, u.body.index[key], key)
	}
	_ = r.receive(kid, nil) // it lacks what rests on a value that is not there yet
	return kid, nil
}

// foreseeItems returns the list that a request iterates over, unless a step or a source may yet give it another.
func (r *Run) foreseeItems(n *Node) (items []string, known bool) {
	if n.hasStarted() {
		return n.detail().Items, true
	}
	name, job := n.unit.body.stepset.IterateOver, n.holder()
	value, _ := n.value(name)
	_, builtIn := spec.BuiltIns[name]
	settled := builtIn || (!job.unit.sourcesReplace(value) && (value.Given || !n.IsForeseen()))
	list, err := r.plainValue(n, name)
	return list.Items(), settled && err == nil
}

// nearestHint names the step whose path is most like one that does not exist.
func (r *Run) nearestHint(path string) string {
	var paths []string
	for todo := []*Node{r.Root()}; len(todo) > 0 && len(paths) < hintsCompared; todo = todo[1:] {
		n := todo[0]
		paths = append(paths, n.Path)
		todo = append(todo, n.kids[:min(len(n.kids), hintsCompared)]...)
		if n.unit == nil || n.marked(MarkKept) || len(n.kids) > hintsCompared {
			continue
		}
		for kid := range r.foreseeKids(n) {
			if kid.Role != RoleIteration && len(todo) < hintsCompared && n.kidByKey(strings.TrimPrefix(kid.key(), "/")) == nil {
				todo = append(todo, kid)
			}
		}
	}
	return nearest(path, paths[1:])
}

// hintsCompared bounds the search for a step that was meant.
const hintsCompared = 2000

// nearest returns a hint that names the most alike of some paths. A step's id alone stands for its path.
func nearest(path string, paths []string) string {
	if len(paths) == 0 {
		return ""
	}
	path = strings.ToLower(path[:min(len(path), 200)])
	best, least := "", math.MaxInt
	for _, other := range paths {
		lower := strings.ToLower(other)
		id := lower[strings.LastIndexByte(lower, '/')+1:]
		distance := min(2*levenshtein.Distance(path, lower, nil), 2*levenshtein.Distance(path, id, nil)+1)
		if distance < least {
			best, least = other, distance
		}
	}
	return fmt.Sprintf("; the nearest is %q", best)
}
