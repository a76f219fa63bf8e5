package cli

import (
	"errors"
	"iter"

	"github.com/tejun-scheduler/tejun/server/client"
)

const longestPage = 1000

// A listing says how to print some items as a table.
type listing[T any] struct {
	none   string // said in place of an empty table
	header []string
	row    func(T) []cell
}

// print prints items as JSON or as a table.
func (l listing[T]) print(a *app, items []T) error {
	if a.json {
		return a.out.printJSON(items)
	}
	if len(items) == 0 {
		a.hint("%s", l.none)
		return nil
	}
	rows := make([][]cell, len(items))
	for i, item := range items {
		rows[i] = l.row(item)
	}
	a.out.printTable(l.header, rows)
	return nil
}

// printAll prints a whole list.
func (l listing[T]) printAll(a *app, list iter.Seq2[T, error]) error {
	items, err := client.Collect(list)
	if err != nil {
		return err
	}
	return l.print(a, items)
}

// printNewest prints the start of a list that has the newest first, and says if there is more.
func (l listing[T]) printNewest(a *app, list iter.Seq2[T, error], limit int) error {
	if limit < 1 {
		return errors.New("--limit must be 1 or more")
	}
	items, err := first(list, limit+1)
	if err != nil {
		return err
	}
	if len(items) > limit {
		items = items[:limit]
		defer a.hint("There are older ones: raise --limit.")
	}
	return l.print(a, items)
}

// pageFor is the size of page that shows whether a list goes on past a limit.
func pageFor(limit int) int { return min(limit, longestPage-1) + 1 }

// first gathers the start of a list.
func first[T any](items iter.Seq2[T, error], limit int) ([]T, error) {
	found := []T{}
	for item, err := range items {
		if err != nil {
			return nil, err
		}
		found = append(found, item)
		if len(found) == limit {
			break
		}
	}
	return found, nil
}
