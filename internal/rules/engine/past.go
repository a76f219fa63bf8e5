package engine

import (
	"strings"

	"github.com/tejun-scheduler/tejun/server/spec"
)

// A past is what has been done at one path and below it: by the earlier runs of a chain, and by the
// requests that a retry has superseded.
type past struct {
	latest   *Node
	kids     map[string]*past
	unread   bool // kids has yet to learn of latest's
	reopened bool // something below it is to run again, so it cannot be kept whole

	focus     []string // the keys of the kids that lead to what an operator named; see stands
	only      bool     // those were named by a restart's only, and not by a retry
	related   []bool   // by slot, the steps before and after the one that a retry named; nil until it is needed
	newValues bool     // it is retried with other values, so what its sources gave does not count
}

// recall folds a chain of runs, oldest first.
func recall(chain []*Run) *past {
	root := &past{}
	for _, run := range chain {
		if run.Header.Restart != nil {
			root.forget(run.Header.Restart.Forget)
		}
		root.learn(run.Root())
	}
	return root
}

// prepareFor makes a chain's past that of its next run.
func (p *past) prepareFor(restart *Restart) {
	if len(restart.Only) > 0 {
		// Beside those that were named, they are the steps that answered them and the approvals before them.
		for _, path := range restart.Forget {
			p.along(path, func(at *past, key string) { at.focus, at.only = append(at.focus, key), true })
		}
	}
	p.forget(restart.Forget)
}

func (p *past) learn(n *Node) {
	switch {
	case p.latest == nil || p.latest.Item != n.Item || n.didOwnWork() || n.marked(MarkRedone):
		*p = past{latest: n, unread: true}
	case n.marked(MarkKept): // a copy has nothing new below it
		p.children()
		*p = past{latest: n, kids: p.kids}
	default:
		p.children()
		*p = past{latest: n, kids: p.kids}
		p.learnKids(n.children())
	}
}

// children reads the latest request's children when they are first needed: most are kept whole, and never are.
func (p *past) children() map[string]*past {
	if p.unread {
		p.unread = false
		p.learnKids(p.latest.children())
	}
	return p.kids
}

func (p *past) learnKids(kids []*Node) {
	undoneAt := map[string]Instant{}
	for _, kid := range kids {
		// One that waited in vain for an operator's decision leaves the earlier result as it was.
		if kid.Role == RoleSender || kid.Role == RoleApproval || (kid.marked(MarkUnfit) && p.kids[kid.key()] != nil) {
			continue
		}
		if p.kids == nil {
			p.kids = make(map[string]*past, len(kids))
		}
		if p.kids[kid.key()] == nil {
			p.kids[kid.key()] = &past{}
		}
		p.kids[kid.key()].learn(kid)
		if kid.Created < undoneAt[kid.key()] { // in a graph, while the step that undoes it waited to start
			delete(p.kids, kid.key())
		}
		if kid.hasStarted() && kid.State != spec.Skipped {
			for _, id := range kid.detail().Undoes {
				delete(p.kids, id)
				undoneAt[id] = max(undoneAt[id], kid.Started)
			}
		}
	}
}

// didOwnWork reports whether a task ran, so that its subrequests are not those of an earlier run.
func (n *Node) didOwnWork() bool { return n.Task != "" && n.Attempt > 0 && n.ReusedFrom == 0 }

// key tells a request from its siblings. It is the last element of its path, but a post_process
// is kept apart from a target of that name, and from a step that had it under earlier definitions.
func (n *Node) key() string {
	if n.Role == RolePost {
		return "/" + postID
	}
	return n.Path[strings.LastIndexByte(n.Path, '/')+1:]
}

// along visits each past on the way to a path, with the next element of that path.
func (p *past) along(path string, visit func(at *past, key string)) {
	for key := range strings.SplitSeq(path, "/") {
		if p == nil {
			return
		}
		visit(p, key)
		p = p.kid(key)
	}
}

func (p *past) forget(paths []string) {
	for _, path := range paths {
		if path == "" {
			*p = past{}
			return
		}
		left := strings.Count(path, "/")
		p.along(path, func(at *past, key string) {
			at.reopened = true
			if left == 0 {
				delete(at.children(), key)
				delete(at.kids, "/"+key)
			}
			left--
		})
	}
}

// kid finds a child by an element of a path.
func (p *past) kid(key string) *past {
	if kid := p.children()[key]; kid != nil {
		return kid
	}
	return p.kids["/"+key]
}

func (p *past) clone() *past {
	clone := *p
	clone.kids = make(map[string]*past, len(p.kids))
	for key, kid := range p.kids {
		clone.kids[key] = kid.clone()
	}
	return &clone
}

// approvals adds the approvals that have been asked.
func (p *past) approvals(found []*Node) []*Node {
	if p == nil || p.latest == nil {
		return found
	} else if p.latest.Task == "approval" {
		return append(found, p.latest)
	}
	for _, kid := range p.children() {
		found = kid.approvals(found)
	}
	return found
}

// didWork reports whether a task has passed, here or below.
func (p *past) didWork() bool {
	if p == nil {
		return false
	}
	for _, kid := range p.children() {
		if kid.didWork() {
			return true
		}
	}
	return p.latest.Verdict.Passed()
}

// keptWhole reports whether the result stands as it is, with nothing below it run again.
func (p *past) keptWhole() bool {
	if p == nil || p.reopened {
		return false
	}
	old := p.latest
	post := old.postKid()
	postDone := old.detail().Body == "" || (post != nil && post.State.Passed())
	return countsAsSuccess(old.State) || (old.State == spec.Warning && old.Task != "" && postDone)
}
