package store

import (
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-json"

	"github.com/tejun-scheduler/tejun/internal/engine"
)

// A column is one parameter of a commit: the text of an array or, for JSON, of lines, which need no quoting.
type column []byte

// A row appends one value to each column in turn.
type row struct {
	columns []column
	at      int
}

func columnsOf[T any](items []T, fill func(T, *row)) []column {
	var r row
	for n, item := range items {
		r.at = 0
		fill(item, &r)
		for i := 0; n == 0 && i < len(r.columns); i++ {
			r.columns[i] = slices.Grow(r.columns[i], min(len(r.columns[i]), 512)*(len(items)-1)*9/8)
		}
	}
	for i, c := range r.columns {
		if c[len(c)-1] == ',' {
			c[len(c)-1] = '}'
		} else {
			r.columns[i] = c[:len(c)-1]
		}
	}
	return r.columns
}

// next returns the column to append to, which starts with opening.
func (r *row) next(opening string) *column {
	if r.at++; r.at > len(r.columns) {
		r.columns = append(r.columns, append(make(column, 0, 32), opening...))
	}
	return &r.columns[r.at-1]
}

func (r *row) int(value int64) *row {
	c := r.next("{")
	*c = append(strconv.AppendInt(*c, value, 10), ',')
	return r
}

func (r *row) bit(value bool) *row {
	if value {
		return r.int(1)
	}
	return r.int(0)
}

var arrayEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func (r *row) text(value string) *row {
	c := r.next("{")
	*c = append(append(append(*c, '"'), arrayEscapes.Replace(Text(value))...), '"', ',')
	return r
}

func (r *row) optional(value string) *row {
	if value != "" {
		return r.text(value)
	}
	c := r.next("{")
	*c = append(*c, "NULL,"...)
	return r
}

func (r *row) json(value any) *row {
	if err := json.NewEncoder(r.next("")).Encode(value); err != nil {
		panic(err) // the engine's records always encode
	}
	return r
}

func (c *column) Write(text []byte) (int, error) {
	*c = append(*c, text...)
	return len(text), nil
}

func (r *row) request(n RunRow) *row {
	return r.int(n.ID).int(int64(n.Attempt)).bit(n.Claim() != nil).text(string(n.State)).optional(n.Queue).optional(n.Process).json(n.Record)
}

func (r *row) signpost(s engine.Signpost) *row {
	return r.text(s.Kind).text(s.Name).int(int64(s.Priority)).int(s.First)
}
