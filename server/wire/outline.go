package wire

import "github.com/tejun-scheduler/tejun/server/spec"

// An Outline is as much of the tree below a request as fits a screen: first what failed, waits or runs.
type Outline struct {
	Requests []Request `json:"requests" doc:"The request itself, then some of those below it, parents first. Their lists, which may be long, are left out."`
	Folds    []Fold    `json:"folds,omitempty" doc:"The children that are left out."`
	Leaves   Counts    `json:"leaves" doc:"Every request of the tree that has no children, by state."`
}

// A Fold stands for the children of one request that an outline leaves out.
type Fold struct {
	ParentID int64  `json:"parent_id"`
	Counts   Counts `json:"counts" doc:"By state."`
}

// Counts are numbers of requests.
type Counts map[spec.State]int

// An OutlineQuery says what to outline.
type OutlineQuery struct {
	Path  string `json:"path,omitempty" doc:"Start at this path below the request."`
	Lines int    `json:"lines,omitempty" minimum:"2" maximum:"1000" doc:"The most requests and folds. Default: 100."`
}
