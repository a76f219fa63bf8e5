package need

import "github.com/tejun-scheduler/tejun/server/spec"

// A Step is how a job set's request, or one below it, stands. The zero one is none.
type Step struct {
	Request, Parent int64
	State           spec.State
}

// Reach finds the request that answers for a step of a job set: the step's own or, since all below a skipped step
// is skipped, that of a skipped one above it. It returns that one's path from the set, which is empty for the set
// itself, and false if the set has not reached the step. latestAt gives the last request that has held a path.
func Reach(set Step, path string, latestAt func(path string) Step) (answers string, reached bool) {
	at := set
	for _, prefix := range PathsDownTo(path) {
		next := latestAt(prefix)
		if next.Request == 0 || next.Parent != at.Request { // the latter is left from before a retry
			return answers, at.State == spec.Skipped
		}
		at, answers = next, prefix
	}
	return answers, true
}

// PathsDownTo gives a, a/b and a/b/c for a/b/c.
func PathsDownTo(path string) (paths []string) {
	for i, c := range path {
		if c == '/' {
			paths = append(paths, path[:i])
		}
	}
	return append(paths, path)
}
