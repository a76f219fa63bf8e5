//go:build bench

package spec

import (
	"fmt"
	"strings"
	"testing"
)

func longSet(steps int) string {
	items := make([]string, steps)
	for i := range items {
		items[i] = fmt.Sprintf("{'id':'step-%d','job':'job-%d','values':{'region':'%%job_name%%'},'on_error':'stop'}", i, i)
	}
	return "'mode':'serial','steps':[" + strings.Join(items, ",") + "]"
}

func BenchmarkSubmission(b *testing.B) {
	raw := []byte(`{"values":{"region":"east","day":"2027-03-31"},"targets":["db1"]}`)
	tree, _ := NewTree(libraryOf(b, `jobs/j 'noop':{},'parameters':[{'name':'region','allowed':['east']},{'name':'day','pattern':'[-0-9]+'}]`))
	for b.Loop() {
		var in Inputs
		if Decode(raw, &in) != nil || tree.CheckInputs(in) != nil {
			b.Fatal("refused")
		}
	}
}

func BenchmarkLongSet(b *testing.B) {
	for _, steps := range []int{1000, MaxSteps} {
		raw, text := named(longSet(steps)), &strings.Builder{}
		fmt.Fprintln(text, "job-sets/top", longSet(steps))
		for i := range steps {
			fmt.Fprintf(text, "jobs/job-%d 'command':{'program':'%%region%%'},'parameters':[{'name':'region'},{'name':'own%d'}]\n", i, i)
		}
		root, defs := libraryOf(b, text.String())
		for name, run := range map[string]func() []Fault{
			"Decode":  func() []Fault { return Decode(raw, new(JobSet)) },
			"Parse":   func() []Fault { _, faults := Parse(JobSets, raw, nil); return faults },
			"NewTree": func() []Fault { _, faults := NewTree(root, defs); return faults },
		} {
			b.Run(fmt.Sprint(name, "/", steps), func(b *testing.B) {
				for b.Loop() {
					expectFaults(b, run())
				}
			})
		}
	}
}
