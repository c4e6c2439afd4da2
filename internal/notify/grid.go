package notify

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"belfry/internal/expression"
	"belfry/internal/format"
)

// widestTable is the most characters in a line of a table. One that needs more is written a row to a paragraph.
const widestTable = 120

// formattedNumber is text as formatNumber writes it, with any currency or percent sign, or empty.
var formattedNumber = regexp.MustCompile(`^(?:-?\p{Sc}? ?-?\d+(?:[.,’\x{a0}\x{202f}]\d+)* ?[%\p{Sc}]?)?$`)

// A grid is the first rows of a table, as text. Its fields are exported for the mail's template.
type grid struct {
	Columns []string
	Rows    [][]string
	// Numeric marks the columns that hold only numbers, which stand to the right.
	Numeric []bool
	// total is how many rows the table has.
	total int
}

// gridOf takes as many rows as there is room for, in rows and in bytes.
func gridOf(table *expression.Table, mostRows, room int) grid {
	g := grid{total: table.Len, Numeric: slices.Repeat([]bool{true}, len(table.Columns))}
	for _, name := range table.Columns {
		g.Columns = append(g.Columns, readable(name))
	}
	const cellCost = 8
	for row := range table.Rows {
		cells := make([]string, len(row))
		for i, value := range row {
			cells[i] = readable(expression.Text(value))
			room -= len(cells[i]) + cellCost
			if value != nil && !expression.IsNumber(value) && !formattedNumber.MatchString(cells[i]) {
				g.Numeric[i] = false
			}
		}
		if room < 0 || len(g.Rows) == mostRows {
			break
		}
		g.Rows = append(g.Rows, cells)
	}
	return g
}

// shortened returns a grid whose cells each take one line of at most so many characters, and whether any was longer.
func (g grid) shortened(longest int) (short grid, cut bool) {
	shorten := func(cells []string) []string {
		shown := make([]string, len(cells))
		for i, cell := range cells {
			line := strings.Join(strings.Fields(cell), " ")
			shown[i] = format.Excerpt(line, longest)
			cut = cut || shown[i] != line
		}
		return shown
	}
	short = grid{Columns: shorten(g.Columns), Numeric: g.Numeric, total: g.total}
	for _, row := range g.Rows {
		short.Rows = append(short.Rows, shorten(row))
	}
	return short, cut
}

// note says what the grid lacks of its table, or is "".
func (g grid) note() string {
	switch {
	case g.total == 0:
		return "The table has no rows."
	case len(g.Rows) < g.total:
		return fmt.Sprintf("Showing %s of %s; %s more did not fit.", format.Count(len(g.Rows)), format.Plural(g.total, "row"), format.Count(g.total-len(g.Rows)))
	}
	return ""
}

// text lays the grid out for a font of fixed width. Its cells must be shortened to one line.
func (g grid) text() string {
	if len(g.Rows) == 0 || len(g.Columns) == 0 {
		return ""
	}
	const gap = " | "
	widths := make([]int, len(g.Columns))
	rule := make([]string, len(g.Columns))
	for i, name := range g.Columns {
		widths[i] = shownWidth(name)
		for _, row := range g.Rows {
			widths[i] = max(widths[i], shownWidth(row[i]))
		}
		rule[i] = strings.Repeat("-", widths[i])
	}
	if len(strings.Join(rule, gap)) > widestTable {
		return g.paragraphs()
	}
	var out []string
	for _, row := range append([][]string{g.Columns, rule}, g.Rows...) {
		padded := make([]string, len(row))
		for i, cell := range row {
			padding := strings.Repeat(" ", widths[i]-shownWidth(cell))
			padded[i] = cell + padding
			if g.Numeric[i] {
				padded[i] = padding + cell
			}
		}
		out = append(out, strings.TrimRight(strings.Join(padded, gap), " "))
	}
	return strings.Join(out, "\n")
}

func (g grid) paragraphs() string {
	var out strings.Builder
	for _, row := range g.Rows {
		for i, cell := range row {
			out.WriteString(g.Columns[i] + ": " + cell + "\n")
		}
		out.WriteString("\n")
	}
	return strings.TrimRight(out.String(), "\n")
}

func shownWidth(text string) (columns int) {
	for _, r := range text {
		switch kind := width.LookupRune(r).Kind(); {
		case unicode.In(r, unicode.Mn, unicode.Cf):
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			columns += 2
		default:
			columns++
		}
	}
	return columns
}
