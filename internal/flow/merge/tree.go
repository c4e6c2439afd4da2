package merge

import (
	"bytes"
	"encoding/json"
	"maps"
	"reflect"
	"slices"

	"belfry/internal/flow"
	"belfry/internal/step"
)

// Documents are merged as JSON, so that a new field needs no code here.
type object map[string]any

// absent stands for a field or a part that is not there, which is not the same as JSON's null.
var absent any = struct{}{}

// An indivisible value is one control on the page, or means something only as a whole.
func indivisible(name string) bool {
	if name == "inputs" {
		return true
	}
	return slices.ContainsFunc(flow.Kinds, func(kind *step.Kind) bool { return slices.Contains(kind.MergeWhole, name) })
}

// A rowList is merged row by row.
func rowList(name string) bool {
	if slices.Contains([]string{"rules", "alerts", "skip_dates", "tags"}, name) {
		return true
	}
	return slices.ContainsFunc(flow.Kinds, func(kind *step.Kind) bool { return slices.Contains(kind.MergeByRow, name) })
}

func treeOf(doc flow.Document) object {
	var tree object
	decoder := json.NewDecoder(bytes.NewReader(doc.JSON()))
	decoder.UseNumber()
	_ = decoder.Decode(&tree) // It was encoded a line ago.
	// An empty next is only there for a reader of files, and is nobody's edit.
	if steps, _ := tree["steps"].([]any); len(steps) > 0 && len(doc.Steps[0].Next) == 0 {
		first, _ := steps[0].(map[string]any)
		delete(first, "next")
	}
	return tree
}

func (o object) document() flow.Document {
	encoded, _ := json.Marshal(o) // It holds only pieces of documents, each in its own place.
	doc, _ := flow.Decode(encoded)
	return doc
}

func (o object) get(name string) any {
	if found, ok := o[name]; ok {
		return found
	}
	return absent
}

func (o object) set(name string, value any) {
	if value != absent {
		o[name] = value
	}
}

func (o object) add(name string, item any) {
	if item != absent {
		list, _ := o[name].([]any)
		o[name] = append(list, item)
	}
}

// names lists the fields that either object has.
func names(a, b object) []string {
	both := object{}
	maps.Copy(both, a)
	maps.Copy(both, b)
	return slices.Sorted(maps.Keys(both))
}

func bothChanged(base, mine, theirs any) bool {
	return !reflect.DeepEqual(base, mine) && !reflect.DeepEqual(base, theirs) && !reflect.DeepEqual(mine, theirs)
}

// value merges the named value field by field. Where both changed one field it takes mine, and reports a clash.
func value(name string, base, mine, theirs any) (merged any, clash bool) {
	switch {
	case reflect.DeepEqual(base, mine):
		return theirs, false
	case !bothChanged(base, mine, theirs):
		return mine, false
	case indivisible(name):
		return mine, true
	case rowList(name):
		return rows(name, base, mine, theirs)
	case name == "rules[]":
		return rule(base, mine, theirs)
	}
	return fields(base, mine, theirs)
}

func fields(base, mine, theirs any) (any, bool) {
	was, _ := base.(map[string]any)
	my, mineIsObject := mine.(map[string]any)
	their, theirsIsObject := theirs.(map[string]any)
	if !mineIsObject || !theirsIsObject {
		return mine, true
	}
	merged := object{}
	anyClash := false
	for _, name := range names(my, their) {
		field, clash := value(name, object(was).get(name), object(my).get(name), object(their).get(name))
		merged.set(name, field)
		anyClash = anyClash || clash
	}
	return map[string]any(merged), anyClash
}
