package flowchart

import (
	"cmp"
	"slices"
)

// The size of a box.
const (
	BoxWidth  = 168
	BoxHeight = 46
)

const (
	columnPitch = BoxWidth + 44
	rowPitch    = BoxHeight + 14
	gridPitch   = BoxWidth + 14
	gridColumns = 6
)

// A cell is a box, or the passage of arrows through a column on the way to a later one.
type cell struct {
	column, row int
	sources     []*cell
	aside       bool // only a failure leads to it, so it goes below the main line
}

func (c *cell) corner() Point { return Point{c.column * columnPitch, c.row * rowPitch} }

func (c *Chart) layOut() {
	if len(c.Arrows) == 0 {
		rows := max(2, (len(c.Boxes)+gridColumns-1)/gridColumns) // in one row, they would seem to be in series
		for i := range c.Boxes {
			c.Boxes[i].Point = Point{i / rows * gridPitch, i % rows * rowPitch}
			c.cover(c.Boxes[i].Point)
		}
		return
	}
	cells := c.columns()
	routes := make([][]*cell, len(c.Arrows))
	passages := map[[2]int]*cell{} // by column and destination: arrows to one step merge
	for i, arrow := range c.Arrows {
		route := []*cell{cells[arrow.From]}
		for column := cells[arrow.From].column + 1; column <= cells[arrow.To].column; column++ {
			next := cells[arrow.To]
			if key := [2]int{column, arrow.To}; column < next.column {
				if passages[key] == nil {
					passages[key] = &cell{column: column, aside: true}
					cells = append(cells, passages[key])
				}
				next = passages[key]
			}
			next.sources = append(next.sources, route[len(route)-1])
			route = append(route, next)
		}
		routes[i] = route
	}
	assignRows(cells)

	for i, placed := range cells {
		c.cover(placed.corner())
		if i < len(c.Boxes) {
			c.Boxes[i].Point = placed.corner()
		}
	}
	for i, route := range routes {
		for hop := range len(route) - 1 {
			from, to := route[hop].corner(), route[hop+1].corner()
			leaves, enters := Point{from.X + BoxWidth, from.Y + BoxHeight/2}, Point{to.X, to.Y + BoxHeight/2}
			c.Arrows[i].Route = append(c.Arrows[i].Route, leaves, enters)
		}
	}
}

func (c *Chart) cover(corner Point) {
	c.Width, c.Height = max(c.Width, corner.X+BoxWidth), max(c.Height, corner.Y+BoxHeight)
}

// columns puts each step one column after the last that leads to it. A flow has no loop.
func (c *Chart) columns() []*cell {
	cells := make([]*cell, len(c.Boxes))
	for i := range cells {
		cells[i] = &cell{}
	}
	for range cells {
		for _, arrow := range c.Arrows {
			to := cells[arrow.To]
			to.column, to.aside = max(to.column, cells[arrow.From].column+1), arrow.When == OnFailure
		}
	}
	return cells
}

// assignRows keeps each cell level with its highest source where there is room, and else below it.
func assignRows(cells []*cell) {
	byColumn := map[int][]*cell{}
	for _, c := range cells {
		byColumn[c.column] = append(byColumn[c.column], c)
	}
	rank := func(c *cell) int {
		if c.aside {
			return 2*c.row + 1
		}
		return 2 * c.row
	}
	for column := range len(byColumn) {
		for _, c := range byColumn[column] {
			if len(c.sources) > 0 {
				c.row = slices.MinFunc(c.sources, func(a, b *cell) int { return cmp.Compare(a.row, b.row) }).row
			}
		}
		slices.SortStableFunc(byColumn[column], func(a, b *cell) int { return cmp.Compare(rank(a), rank(b)) })
		free := 0
		for _, c := range byColumn[column] {
			c.row = max(c.row, free)
			free = c.row + 1
		}
	}
}
