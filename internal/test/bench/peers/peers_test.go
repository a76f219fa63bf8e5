// Package peers times Tejun, DBOS and River on the same work and the same PostgreSQL. It is a module
// of its own, so that the product does not depend on the other two. Run it with `make bench-peers`.
package peers

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"testing"
	"text/tabwriter"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tejun-scheduler/tejun/internal/test/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

var (
	rounds = flag.Int("rounds", 5, "timed rounds, after one that is not")
	empty  = flag.Bool("empty", false, "give each turn an empty database, in place of one with its system's earlier turns")
)

// A shape is some runs of some steps each.
type shape struct {
	name        string
	runs, steps int
	atOnce      bool // the steps of a run do not wait for each other
}

// A contender sets a system up on its own database, for as long as the test lasts.
type contender struct {
	name  string
	setUp func(t *testing.T, database string, s shape) system
}

// A system starts runs, and counts the steps that it has on record as done.
type system struct {
	start    func(s shape) (finish func() error, err error)
	recorded func() int
}

var (
	tejun = contender{"tejun", setUpTejun}
	all   = []contender{tejun, {"dbos", setUpDBOS}, {"river", setUpRiver}}

	races = []struct {
		shape
		field []contender
	}{
		{shape{"chain", 1, 100, false}, all},
		{shape{"many", 500, 10, false}, all},
		{shape{"fanout", 1, 10_000, true}, all},
		{shape{"spawn", 1, 2000, true}, []contender{tejun, {"os/exec", setUpExec}}},
	}
)

const clients = 32

func TestCompare(t *testing.T) {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	defer table.Flush()
	fmt.Fprintln(table, "workload\tsystem\tsteps/s\tms/step\tTejun's speed over it")
	databases := map[string]string{}
	for _, race := range races {
		took := map[string][]time.Duration{}
		for round := range *rounds + 1 {
			for i := range race.field {
				c := race.field[(round+i)%len(race.field)] // they take turns at going first
				if databases[c.name] == "" || *empty {
					databases[c.name] = testbed.Database(t)
				}
				turn := func(t *testing.T) {
					took[c.name] = append(took[c.name], lap(t, c.setUp(t, databases[c.name], race.shape), race.shape))
				}
				if !t.Run(race.name+"/"+c.name, turn) || !t.Run("vacuum", func(t *testing.T) { vacuum(t, databases[c.name]) }) {
					return
				}
			}
		}
		median := func(name string) float64 { return slices.Sorted(slices.Values(took[name][1:]))[*rounds/2].Seconds() }
		for _, c := range race.field {
			perStep := median(c.name) / float64(race.runs*race.steps)
			fmt.Fprintf(table, "%s\t%s\t%.0f\t%.3f\t%.2f\n", race.name, c.name, 1/perStep, perStep*1000, median(c.name)/median(tejun.name))
		}
	}
}

// lap warms a system up with a tenth of the work, and then times all of it.
func lap(t *testing.T, sys system, s shape) time.Duration {
	check(t, complete(sys, s.tenth()))
	before, began := sys.recorded(), time.Now()
	check(t, complete(sys, s))
	took := time.Since(began)
	if done := sys.recorded() - before; done != s.runs*s.steps {
		t.Fatalf("%d steps are on record, not %d", done, s.runs*s.steps)
	}
	return took
}

func (s shape) tenth() shape {
	if s.atOnce {
		s.steps /= 10
	}
	s.runs = (s.runs + 9) / 10
	return s
}

func complete(sys system, s shape) error {
	finishes := make([]func() error, s.runs)
	err := inParallel(s.runs, clients, func(i int) (err error) {
		finishes[i], err = sys.start(s)
		return err
	})
	if err != nil {
		return err
	}
	return inParallel(s.runs, clients, func(i int) error { return finishes[i]() })
}

func inParallel(count, limit int, f func(i int) error) error {
	var group errgroup.Group
	group.SetLimit(limit)
	for i := range count {
		group.Go(func() error { return f(i) })
	}
	return group.Wait()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
