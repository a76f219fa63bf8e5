package lock

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func global(name string) Lock        { return Lock{Name: name, Limit: 1} }
func named(name, target string) Lock { return Lock{Name: name, Target: target, Limit: 1} }
func exclusive(target string) Lock   { return Lock{Target: target, Limit: 1} }
func shared(limit int) Lock          { return Lock{Name: "pool", Limit: limit} }
func units(n int) Lock               { return Lock{Name: "sessions", Limit: 4, Units: n} }

func capacity(n int, want string) move {
	return move{func(t *Table) { t.SetCapacities(map[string]int{"sessions": n}) }, want}
}

type move struct {
	do   func(*Table)
	want string
}

func ask(request int64, want string, locks ...Lock) move {
	return askBelow(nil, request, want, locks...)
}

func askBelow(above []int64, request int64, want string, locks ...Lock) move {
	return move{func(t *Table) { t.Put(Claim{Request: request, Run: request, Locks: locks, Above: above}) }, want}
}

func unknown(request int64) move {
	return move{func(t *Table) { t.Restore(nil, []Claim{{Request: request, Run: request, Held: true, Unknown: true}}) }, ""}
}

func end(request int64, want string) move { return move{func(t *Table) { t.Remove(request) }, want} }

func pause(request int64, paused bool, want string) move {
	return move{func(t *Table) { t.Put(Claim{Request: request, Paused: paused}) }, want}
}

func TestScenarios(t *testing.T) {
	one, two := []int64{1}, []int64{2}
	for name, moves := range map[string][]move{
		"in order of arrival": {
			ask(1, "1 granted", global("a")), ask(2, "2 waits", global("a")), ask(3, "3 waits", global("a")),
			ask(4, "4 granted", global("b")), end(1, "2 granted"), end(2, "3 granted"),
		},
		"an unknown holder keeps every lock until it leaves": {
			unknown(1), ask(2, "2 waits", global("a")), ask(3, "3 waits", global("b")), end(1, "2 granted, 3 granted"),
		},
		"or until it is known": {
			unknown(1), ask(2, "2 waits", global("a")), ask(3, "3 waits", global("b")),
			{func(t *Table) { t.Put(Claim{Request: 1, Run: 1, Locks: []Lock{global("a")}, Held: true}) }, "3 granted"},
			end(1, "2 granted"),
		},
		"an exclusive lock is not starved": {
			ask(1, "1 granted", named("a", "db")), ask(2, "2 granted", named("b", "db")), ask(3, "3 waits", exclusive("db")),
			ask(4, "4 waits", named("c", "db")), end(1, ""), end(2, "3 granted"), end(3, "4 granted"),
		},
		"the smallest limit counts": {
			ask(1, "1 granted", shared(3)), ask(2, "2 granted", shared(2)), ask(3, "3 waits", shared(3)),
			ask(4, "4 waits", shared(3)), end(2, "3 granted, 4 granted"),
		},
		"all or none": {
			ask(1, "1 granted", global("a")), ask(2, "2 waits", global("a"), global("b")), ask(3, "3 waits", global("b")),
			end(2, "3 granted"),
		},
		"one on hold is passed over, and keeps its place": {
			ask(1, "1 granted", global("a")), ask(2, "2 waits", global("a")), ask(3, "3 waits", global("a")),
			ask(4, "4 waits", global("a")), pause(2, true, "2 waits"), end(1, "3 granted"), pause(2, false, "2 waits"), end(3, "2 granted"),
		},
		"descendants inherit, and exclude each other": {
			ask(1, "1 granted", global("a")), ask(2, "2 waits", global("a")), askBelow(one, 3, "3 granted", global("a")),
			askBelow(one, 4, "4 waits", global("a")), end(3, "4 granted"), end(4, ""), end(1, "2 granted"),
		},
		"a descendant widens its ancestor's lock past those who wait for the ancestor": {
			ask(1, "1 granted", named("a", "db")), ask(2, "2 granted", named("b", "db")), ask(3, "3 waits", exclusive("db")),
			askBelow(one, 4, "4 waits", exclusive("db")), end(2, "4 granted"),
		},
		"the newest waiter of a cycle is dropped": {
			ask(1, "1 granted", global("a")), ask(2, "2 granted", global("b")), askBelow(one, 3, "3 waits", global("b")),
			askBelow(two, 4, "4 waits, 4 deadlocked [3 4]", global("a")), end(2, "3 granted"),
		},
		"no deadlock while another holder can still make room": {
			ask(1, "1 granted", shared(2)), ask(5, "5 granted", shared(2)), ask(2, "2 granted", global("b")),
			askBelow(one, 3, "3 waits", global("b")), askBelow(two, 4, "4 waits", shared(2)), end(5, "4 granted"),
		},
		"a pool is shared by units, and a large claim is not starved": {
			capacity(4, ""), ask(1, "1 granted", units(2)), ask(2, "2 granted", units(1)), ask(3, "3 waits", units(3)),
			ask(4, "4 waits", units(1)), end(1, "3 granted"), end(2, "4 granted"),
		},
		"a new capacity holds for those who wait": {
			capacity(4, ""), ask(1, "1 granted", units(4)), ask(2, "2 waits", units(1)), ask(3, "3 waits", units(1)),
			capacity(6, "2 granted, 3 granted"), ask(4, "4 waits", units(3)), ask(5, "5 waits", units(1)),
			capacity(2, "4 oversized"), end(1, ""), end(2, "5 granted"),
		},
		"descendants share the units that their ancestor holds": {
			capacity(4, ""), ask(1, "1 granted", units(2)), askBelow(one, 2, "2 granted", units(1)), askBelow(one, 3, "3 granted", units(1)),
			askBelow(one, 4, "4 waits", units(1)), askBelow(one, 5, "5 oversized", units(3)), ask(6, "6 granted", units(2)),
		},
		"a pool that is made later rules the claims that were there": {
			ask(1, "1 granted", global("sessions")), ask(2, "2 waits", global("sessions")), capacity(2, "2 granted"),
		},
		"one that may not wait is refused": {
			ask(1, "1 granted", global("a")),
			{func(t *Table) { t.Put(Claim{Request: 2, Locks: []Lock{global("a")}, NoWait: true}) }, "2 refused [1]"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			table := NewTable(nil)
			for i, m := range moves {
				m.do(table)
				var got []string
				for _, v := range table.Decide() {
					text := fmt.Sprint(v.Request, " ", []string{"waits", "granted", "refused", "deadlocked", "oversized"}[v.Outcome], " ", v.Rivals)
					got = append(got, strings.TrimSuffix(text, " []"))
				}
				if strings.Join(got, ", ") != m.want {
					t.Fatalf("move %d: got %q, want %q", i, got, m.want)
				}
				capacities := table.capacities
				table = NewTable(table.Claims())
				table.SetCapacities(capacities)
			}
		})
	}
}

func TestAnyClaimsDrainWithinTheirLimits(t *testing.T) {
	locks := rapid.SliceOfN(rapid.SampledFrom([]Lock{
		global("a"), global("b"), shared(2), named("a", "db"), named("b", "db"), exclusive("db"), exclusive("web"),
		units(1), units(3),
	}), 1, 2)
	rapid.Check(t, func(t *rapid.T) {
		table := NewTable(nil)
		table.SetCapacities(map[string]int{"sessions": 4})
		finish := func() bool {
			claims := table.Claims()
			free := slices.DeleteFunc(slices.Clone(claims), func(c Claim) bool {
				return !c.Held || slices.ContainsFunc(claims, func(other Claim) bool { return other.descendsFrom(c.Request) })
			})
			if len(free) > 0 {
				table.Remove(rapid.SampledFrom(free).Draw(t, "ends").Request)
			}
			return len(free) > 0
		}
		for request := range int64(30) {
			claims := table.Claims()
			claim := Claim{Request: request + 1, Locks: locks.Draw(t, "locks")}
			if len(claims) > 0 {
				other := rapid.SampledFrom(claims).Draw(t, "other")
				switch choice := rapid.IntRange(0, 3).Draw(t, "choice"); {
				case choice == 0:
					finish()
				case choice == 1 && !other.Held:
					claim, claim.Paused = other, !other.Paused
				case other.Held:
					claim.Above = append([]int64{other.Request}, other.Above...)
				}
			}
			table.Put(claim)
			table.Decide()
			checkExclusion(t, table)
		}
		for _, claim := range table.Claims() {
			if claim.Paused {
				claim.Paused = false
				table.Put(claim)
			}
		}
		for table.Decide(); finish(); table.Decide() {
			checkExclusion(t, table)
		}
		if left := table.Claims(); len(left) > 0 || len(table.places) > 0 {
			t.Fatalf("stuck: %+v", left)
		}
	})
}

// checkExclusion counts, for each holder, the unrelated holders of a lock that conflicts with its own.
func checkExclusion(t *rapid.T, table *Table) {
	taken := 0
	for e := range table.holders {
		for _, lock := range e.Locks {
			if table.placesOf(e, lock)[0].within == 0 {
				taken += lock.Units
			}
			if taken > 4 {
				t.Fatalf("%d units of 4 are held", taken)
			}
			rivals := slices.DeleteFunc(slices.Collect(maps.Keys(table.holders)), func(other *entry) bool {
				return other == e || e.descendsFrom(other.Request) || other.descendsFrom(e.Request) ||
					!slices.ContainsFunc(other.Locks, func(held Lock) bool {
						return held.Target == lock.Target && (held.Name == lock.Name || held.Name == "" || lock.Name == "")
					})
			})
			if lock.Limit == 1 && len(rivals) > 0 {
				t.Fatalf("%d and %d both hold %v", e.Request, rivals[0].Request, lock)
			}
		}
	}
}

func TestAStaleTableTakesAClaimBelowAHolderThatItLacks(t *testing.T) {
	table := NewTable(nil)
	table.Put(Claim{Request: 2, Run: 1, Locks: []Lock{{Name: "books", Limit: 1}}, Above: []int64{1}})
	if verdicts := table.Decide(); len(verdicts) != 1 {
		t.Errorf("got %+v", verdicts)
	}
}
