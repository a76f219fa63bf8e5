package spec

import (
	"slices"
	"strings"
)

// depthFirst walks a graph from some roots. It returns the nodes reached, each after all that it
// leads to; or, if it meets a loop, that loop, whose last node leads back to its first.
func depthFirst[N comparable](roots []N, next func(N) []N) (reached, loop []N) {
	finished := make(map[N]bool, len(roots))
	var path []N
	var visit func(node N) bool
	visit = func(node N) bool {
		if done, met := finished[node]; met {
			if !done {
				loop = path[slices.Index(path, node):]
			}
			return done
		}
		finished[node], path = false, append(path, node)
		for _, other := range next(node) {
			if !visit(other) {
				return false
			}
		}
		finished[node], path = true, path[:len(path)-1]
		reached = append(reached, node)
		return true
	}
	for _, root := range roots {
		if !visit(root) {
			return nil, loop
		}
	}
	return reached, nil
}

// describeLoop writes a loop as a → b → a, without the middle of a long one.
func describeLoop[N any](loop []N, name func(N) string) string {
	const shown = 4 // at each end
	var names []string
	for i, node := range loop {
		if i < shown || i >= len(loop)-shown {
			names = append(names, name(node))
		} else if i == shown {
			names = append(names, "…")
		}
	}
	return strings.Join(append(names, names[0]), " → ")
}
