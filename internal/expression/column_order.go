package expression

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

const (
	// SampleSize is how much of a text OrdersIn reads.
	SampleSize = 32 << 10
	// mostOrders bounds those that one text gives.
	mostOrders = 20
)

// A ColumnOrder is the order of the columns in the rows that a step gave, which the rows' own objects do not keep.
type ColumnOrder struct {
	Step  string
	Names []string
	// Guessed says that the step did not name them as its columns. They may be those of anything that it gave.
	Guessed bool
}

// ColumnsOf returns the columns that an output names beside its rows, or nil. With for_each they are the first item's.
func ColumnsOf(output any) []string {
	if outputs, ok := output.([]any); ok && len(outputs) > 0 {
		output = outputs[0]
	}
	fields, _ := output.(map[string]any)
	listed, _ := fields["columns"].([]any)
	if fields["rows"] == nil {
		return nil
	}
	var names []string
	for _, name := range listed {
		names = append(names, Text(name))
	}
	return names
}

// Spelled lists the names of each map that the expression writes out.
func (e *Expression) Spelled() [][]string { return e.spelled }

// Spelled lists the names of each map that the template writes out.
func (t Template) Spelled() (all [][]string) {
	for _, p := range t.parts {
		all = append(all, p.value.spelled...)
	}
	return all
}

// OrdersIn finds what may be the order of some columns at the start of a text: the names of JSON's objects, or the first rows of CSV.
func OrdersIn(text string) [][]string {
	sample := strings.TrimLeft(text[:min(len(text), SampleSize)], "\ufeff \t\r\n")
	var found orderList
	if strings.HasPrefix(sample, "{") || strings.HasPrefix(sample, "[") {
		found.readJSON(json.NewDecoder(strings.NewReader(sample)), 0)
	}
	if found != nil {
		return found
	}
	// As a copy, it does not keep the whole text in memory.
	file := csvScanner{rest: strings.Clone(sample)}
	file.separator = findSeparator(file)
	for range mostOrders {
		record, err := file.next()
		if err != nil || record.cells == nil || record.nameColumns() != nil {
			continue
		}
		found.add(record.cells)
	}
	return found
}

type orderList [][]string

func (l *orderList) add(names []string) {
	known := slices.ContainsFunc(*l, func(order []string) bool { return slices.Equal(order, names) })
	if len(names) > 1 && len(*l) < mostOrders && !known {
		*l = append(*l, names)
	}
}

// readJSON reads one value, and reports whether the sample goes on after it.
func (l *orderList) readJSON(decoder *json.Decoder, depth int) (more bool) {
	opening, err := decoder.Token()
	if _, nests := opening.(json.Delim); !nests || depth > maxDepth {
		return err == nil && !nests
	}
	var names []string
	more = true
	for more && decoder.More() {
		if opening == json.Delim('{') {
			name, err := decoder.Token()
			if err != nil {
				break
			}
			names = append(names, Text(name))
		}
		more = l.readJSON(decoder, depth+1)
	}
	l.add(names)
	_, err = decoder.Token()
	return more && err == nil
}

// arrange puts names in the known order that fits them best, and the rest in that of the alphabet. Known are the maps
// that the expression spells out, the files that it has read, the run's queries, first those that it names, and what else the run has met.
func (run *evaluation) arrange(names map[string]bool) []string {
	var named, others, guessedNear, guessedFar [][]string
	for _, order := range slices.Backward(run.scope.Columns) {
		reads := func(path ...string) bool {
			return slices.ContainsFunc(run.refs, func(ref Ref) bool { return ref.Touches(path...) })
		}
		switch {
		case order.Guessed && reads("steps", order.Step):
			guessedNear = append(guessedNear, order.Names)
		case order.Guessed:
			guessedFar = append(guessedFar, order.Names)
		case reads("steps", order.Step, "rows"):
			named = append(named, order.Names)
		default:
			others = append(others, order.Names)
		}
	}
	if len(names) == 0 {
		return append(slices.Concat(run.spelled, run.read, named), nil)[0]
	}
	misfit := func(order []string) int {
		shared := 0
		for _, name := range order {
			if names[name] {
				shared++
			}
		}
		return len(order) + len(names) - 2*shared
	}
	known := slices.Concat(run.spelled, run.read, named, guessedNear, others, guessedFar)
	slices.SortStableFunc(known, func(a, b []string) int { return cmp.Compare(misfit(a), misfit(b)) })
	var columns []string
	for _, name := range slices.Concat(append(known, slices.Sorted(maps.Keys(names)))...) {
		if names[name] {
			columns = append(columns, name)
			names[name] = false
		}
	}
	return columns
}
