package engine

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tejun-scheduler/tejun/server/reason"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

func setUp(t testing.TB, lines ...string) *player {
	t.Helper()
	p := &player{sim: newSim()}
	for _, line := range lines {
		verb, rest, _ := strings.Cut(line, " ")
		if got, want := p.do(verb, rest); got != want || p.refusal != nil {
			t.Fatalf("%s: %s %v", line, got, p.refusal)
		}
	}
	return p
}

func wantAborted(t *testing.T, p *player, limit string) {
	t.Helper()
	if cause := Causes(p.run.Root())[0]; cause.State != spec.Aborted || !strings.Contains(cause.Reason.Error(), limit) {
		t.Fatalf("%q is %s: %s", cause.Path, cause.State, cause.Reason)
	}
}

func TestSubrequestsStopAtTheDepthLimit(t *testing.T) {
	p := setUp(t, `job again {"noop":{},"subrequests":["again"]}`, "submit again")
	for tasks := p.run.find(queued); len(tasks) > 0; tasks = p.run.find(queued) {
		p.claim(p.run, tasks[0])
		p.report(p.run, tasks[0], wire.Result{State: spec.Succeeded, Subrequests: []wire.Subrequest{{Job: "again"}}})
	}
	wantAborted(t, p, "limit of 32")
}

func TestJoinedListsStopAtTheListLimit(t *testing.T) {
	for _, mode := range []string{`"parallel","steps":[`, `"graph","steps":[{"id":"join","job":"w","after":["a","b"]},`} {
		p := setUp(t, `job w {"noop":{}}`, `job_set s {"mode":`+mode+`{"id":"a","job":"w"},{"id":"b","job":"w"}]}`, "submit s")
		for _, task := range p.run.find(queued) {
			p.claim(p.run, task)
			p.report(p.run, task, wire.Result{State: spec.Succeeded, Output: make([]string, spec.MaxListItems/2+1)})
		}
		wantAborted(t, p, "limit of 100000")
	}
}

const (
	innerLoop = `stepset inner {"type":"iterative_parallel","iterate_over":"job_input_list","steps":[{"id":"do","noop":{}}]}`
	outerLoop = `stepset outer {"type":"iterative_parallel","iterate_over":"job_input_list","steps":[{"id":"in","stepset":"inner"}]}`
)

func (p *player) finishAll(result func() wire.Result) {
	for tasks := p.run.find(queued); len(tasks) > 0; tasks = p.run.find(queued) {
		p.claim(p.run, tasks[0])
		p.report(p.run, tasks[0], result())
	}
}

func outputs100k(itemBytes int) wire.Result {
	return wire.Result{State: spec.Succeeded, Output: slices.Repeat([]string{strings.Repeat("x", itemBytes)}, spec.MaxListItems)}
}

func TestARunThatWouldPassTheRequestLimitIsRefused(t *testing.T) {
	p := setUp(t, innerLoop, outerLoop, `job square {"stepset":"outer"}`, `job_set s {"mode":"serial","steps":[{"id":"a","job":"square"}]}`)
	// n items make 1 + n * (2 + 2n) requests.
	for items, refused := range map[int]bool{706: false, 707: true, 7070: true} {
		for _, root := range []spec.Runnable{{Job: "square"}, {JobSet: "s"}} {
			err := NewRun(&Header{Runnable: root, Inputs: Inputs{Input: make([]string, items)}}, p.plan(), p.sim, nil).Admit(nil)
			if refused != (err != nil) || refused && !strings.Contains(err.Error(), "limit of 1000000") {
				t.Errorf("%v with %d items: %v", root, items, err)
			}
		}
	}
}

func TestARunStopsAsSoonAsItsListShowsThatItIsTooLarge(t *testing.T) {
	p := setUp(t, innerLoop, outerLoop, `job square {"stepset":"outer"}`, `job list {"noop":{}}`,
		`job_set s {"mode":"serial","steps":[{"id":"a","job":"list"},{"id":"b","job":"square"}]}`, "submit s")
	p.finishAll(func() wire.Result { return outputs100k(1) })
	if root := p.run.Root(); root.State != spec.Aborted || !root.Reason.Has(reason.WouldBeTooMany) || p.run.Len() != 3 {
		t.Fatalf("%s after %d requests: %s", root.State, p.run.Len(), root.Reason)
	}
}

func TestAnOutputStopsAtTheLimitInBytes(t *testing.T) {
	const largest = spec.MaxListBytes/spec.MaxListItems - 1
	for itemBytes, want := range map[int]spec.State{
		200: spec.Succeeded, largest: spec.Succeeded, largest + 1: spec.Aborted, 2500: spec.Aborted,
	} {
		p := setUp(t, `job w {"noop":{}}`, "submit w")
		p.finishAll(func() wire.Result { return outputs100k(itemBytes) })
		if root := p.run.Root(); root.State != want || want == spec.Aborted && !root.Reason.Has(reason.OutputTooLarge) {
			t.Errorf("items of %d bytes: %s: %s", itemBytes, root.State, root.Reason)
		}
	}
}

func TestLegalOutputsStopAtTheLimitOfARun(t *testing.T) {
	p := setUp(t, innerLoop, `job many {"stepset":"inner"}`)
	p.run, _ = p.submit(&Header{Runnable: spec.Runnable{Job: "many"}, Inputs: Inputs{Input: make([]string, 20)}}, p.plan(), nil)
	p.finishAll(func() wire.Result { return outputs100k(150) })
	if root := p.run.Root(); root.State != spec.Aborted || p.run.Bytes() > spec.MaxRunBytes {
		t.Fatalf("%s with %d bytes: %s", root.State, p.run.Bytes(), root.Reason)
	}
}

func TestAValueThatDoublesStopsAtItsLimit(t *testing.T) {
	for name, binding := range map[string]string{
		"MiB in a value": `"values":{"val":"%val%%val%"}`, "in a list": `"list_values":{"all":["%all%","%all%"]}`,
	} {
		const parameters = `"parameters":[{"name":"val","default":"0123456789"},{"name":"all","type":"list","default_list":["a"]}]`
		lines := []string{`job w {"noop":{}}`, `job_set s0 {"mode":"serial",` + parameters + `,"steps":[{"id":"a","job":"w"}]}`}
		for i := range 28 {
			lines = append(lines, fmt.Sprintf(`job_set s%d {"mode":"serial",%s,"steps":[{"id":"a","job_set":"s%d",%s}]}`,
				i+1, parameters, i, binding))
		}
		wantAborted(t, setUp(t, append(lines, "submit s28")...), name)
	}
}

func TestAListThatIsHandedDownIsCountedAndStoredOnce(t *testing.T) {
	p := setUp(t, `job w {"noop":{},"parameters":[{"name":"all","type":"list"}]}`,
		`stepset each {"type":"iterative_parallel","iterate_over":"files","steps":[{"id":"do","job":"w","list_values":{"all":["%files%"]}}]}`,
		`job many {"stepset":"each","parameters":[{"name":"files","type":"list"}]}`)
	files := slices.Repeat([]string{strings.Repeat("x", 200)}, 5000)
	inputs := Inputs{Values: GivenValues(nil, map[string][]string{"files": files})}
	admitted := NewRun(&Header{Runnable: spec.Runnable{Job: "many"}, Inputs: inputs}, p.plan(), p.sim, nil)
	if err := admitted.Admit(nil); err != nil {
		t.Fatal(err)
	}
	run := admitted.Start()
	loaded := NewRun(run.Header, run.plan, p.sim, nil)
	for _, n := range run.Changes.Nodes {
		loaded.Load(new(copyOf(run.ToStore(n))))
	}
	if len(run.Changes.Lists) != 1 || len(loaded.MissingLists()) != 1 || run.Bytes() > 3*sizeOf(files) {
		t.Fatalf("%d lists, and %d bytes", len(run.Changes.Lists), run.Bytes())
	}
	err := loaded.FillLists(map[string][]string{run.Changes.Lists[0].Digest(): slices.Clone(files)})
	last := loaded.nodes[loaded.Len()-1]
	if err != nil || loaded.Bytes() != run.Bytes() || !slices.Equal(last.Detail.Values["all"].List, files) {
		t.Fatalf("it has %d bytes once loaded, and had %d (%v)", loaded.Bytes(), run.Bytes(), err)
	}
}

func TestNoSliceIsMuchLargerThanItsLimit(t *testing.T) {
	const slice, items = 100, 3000
	p := setUp(t, innerLoop, `job many {"stepset":"inner"}`)
	p.slice = slice
	p.run, _ = p.submit(&Header{Runnable: spec.Runnable{Job: "many"}, Inputs: Inputs{Input: make([]string, items)}}, p.plan(), nil)
	settle := func() {
		for ; p.run.Unsettled(); p.commit() {
			if p.run.Continue(); len(p.run.Changes.Nodes) > slice+2*leastChanges {
				t.Fatalf("a slice has %d requests", len(p.run.Changes.Nodes))
			}
		}
	}
	settle()
	tasks := p.run.find(queued)
	_ = p.run.operateOn(p.run.Root(), wire.Cancel)
	if last := tasks[len(tasks)-1]; len(tasks) != items || p.run.Claim(last.ID, last.Queue, simProcess) != nil {
		t.Fatalf("%d tasks were queued, or one starts before the cancel has reached it", len(tasks))
	}
	p.commit()
	p.reload()
	if settle(); p.run.Root().State != spec.Cancelled {
		t.Fatalf("it is %s", p.run.Root().State)
	}
}

// failsLast is a job set that does much, and then fails until it is let succeed.
func failsLast(t *testing.T, slice int) *player {
	p := setUp(t, innerLoop, `job many {"stepset":"inner"}`, `job w {"noop":{}}`,
		`job_set s {"mode":"serial","steps":[{"id":"a","job":"many"},{"id":"b","job":"w"}]}`)
	p.slice = slice
	p.run, _ = p.submit(&Header{Runnable: spec.Runnable{JobSet: "s"}, Inputs: Inputs{Input: make([]string, largestPart)}}, p.plan(), nil)
	return p
}

// finishWith ends the run, with a state for its step b. It returns the most requests that one commit had.
func (p *player) finishWith(state spec.State) (most int) {
	for !p.run.Root().State.Ended() {
		for _, task := range p.run.find(queued) {
			p.claim(p.run, task)
			p.report(p.run, task, wire.Result{State: map[bool]spec.State{true: state, false: spec.Succeeded}[task.Path == "b"]})
		}
		p.commit()
		p.run.Continue()
		most = max(most, len(p.run.Changes.Nodes))
		p.commit()
	}
	return most
}

func TestALargeKeptStepIsCopiedInSlicesWhileTheRunGoesOn(t *testing.T) {
	p := failsLast(t, 100)
	p.finishWith(spec.Error)
	first := p.run
	p.run, _ = p.restart(first, wire.Options{})
	if p.run.Len() > 120 {
		t.Fatalf("its first commit has %d requests", p.run.Len())
	}
	p.reload()
	if most := p.finishWith(spec.Succeeded); most > 120 || p.run.Len() != first.Len() || p.run.Root().State != spec.Succeeded {
		t.Fatalf("it is %s with %d of %d requests, %d in one commit", p.run.Root().State, p.run.Len(), first.Len(), most)
	}
}

func TestLittleCountsOfTheRunsInTheMiddleOfAChain(t *testing.T) {
	p := failsLast(t, 0)
	for range 4 {
		p.finishWith(spec.Error)
		p.run, _ = p.restart(p.run, wire.Options{})
	}
	restart := p.run.Header.Restart
	for i, run := range restart.Chain {
		if part, isPart := restart.Parts[run]; isPart != (i == 1 || i == 2) || len(part) > 1 {
			t.Errorf("of run %d in the chain, %d requests count (%t)", i, len(part), isPart)
		}
	}
}
