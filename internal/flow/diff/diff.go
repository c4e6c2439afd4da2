// Package diff says what differs between two flow documents, part by part.
package diff

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"belfry/internal/flow"
)

// A Kind is what happened to a part.
type Kind string

// The kinds of change.
const (
	Added   Kind = "added"
	Removed Kind = "removed"
	Changed Kind = "changed"
)

// A Change is what happened to one part of a flow.
type Change struct {
	Kind Kind `json:"kind"`
	// Part is "flow", for its own settings, "trigger" or "step".
	Part   string  `json:"part"`
	ID     string  `json:"id,omitempty"`
	Name   string  `json:"name,omitempty"`
	Fields []Field `json:"fields,omitempty"`
}

// A Field is one value that differs. Old or New is empty where the field is not set.
type Field struct {
	Path string `json:"path"`
	Old  string `json:"old,omitempty"`
	New  string `json:"new,omitempty"`
}

// Between lists the changes that lead from one document to another: none only if they are equal.
func Between(old, edited flow.Document) []Change {
	var changes []Change
	if fields := compare(settings(old), settings(edited)); len(fields) > 0 {
		changes = append(changes, Change{Kind: Changed, Part: "flow", Fields: fields})
	}
	triggers, triggerOrder := parts("trigger", old.Triggers, edited.Triggers, func(t flow.Trigger) (string, string) { return t.ID, t.Name })
	steps, stepOrder := parts("step", old.Steps, edited.Steps, func(s flow.Step) (string, string) { return s.ID, s.Name })
	changes = slices.Concat(changes, triggers, steps)
	// Order matters only in what comes first, which is where a run begins by default.
	order := slices.Concat(triggerOrder, stepOrder)
	if len(order) > 0 && (len(changes) == 0 || firstDiffers(old, edited)) {
		changes = append(changes, Change{Kind: Changed, Part: "flow", Fields: order})
	}
	return changes
}

func firstDiffers(old, edited flow.Document) bool {
	return len(old.Steps) > 0 && len(edited.Steps) > 0 && old.Steps[0].ID != edited.Steps[0].ID ||
		len(old.Triggers) > 0 && len(edited.Triggers) > 0 && old.Triggers[0].ID != edited.Triggers[0].ID
}

func settings(doc flow.Document) flow.Document {
	doc.Triggers = nil
	doc.Steps = nil
	return doc
}

// parts pairs triggers or steps by id. It also returns their order, if the pairs have changed it.
func parts[T any](part string, old, edited []T, label func(T) (id, name string)) (changes []Change, order []Field) {
	unpaired := make(map[string][]int, len(old))
	oldIDs := make([]string, len(old))
	for i, each := range old {
		oldIDs[i], _ = label(each)
		unpaired[oldIDs[i]] = append(unpaired[oldIDs[i]], i)
	}
	var paired []int
	var newIDs []string
	for _, each := range edited {
		id, name := label(each)
		newIDs = append(newIDs, id)
		if len(unpaired[id]) == 0 {
			changes = append(changes, Change{Added, part, id, name, compare(nil, each)})
			continue
		}
		before := unpaired[id][0]
		unpaired[id] = unpaired[id][1:]
		paired = append(paired, before)
		if fields := compare(old[before], each); len(fields) > 0 {
			changes = append(changes, Change{Changed, part, id, name, fields})
		}
	}
	for i, each := range old {
		if id, name := label(each); slices.Contains(unpaired[id], i) {
			changes = append(changes, Change{Removed, part, id, name, compare(each, nil)})
		}
	}
	if !slices.IsSorted(paired) {
		order = []Field{{"order of " + part + "s", strings.Join(oldIDs, ", "), strings.Join(newIDs, ", ")}}
	}
	return changes, order
}

func compare(old, edited any) []Field {
	if reflect.DeepEqual(old, edited) {
		return nil
	}
	if fields := compareFields(withAttempts(old), withAttempts(edited)); len(fields) > 0 {
		return fields
	}
	return compareFields(old, edited)
}

// withAttempts spells out how often a step is tried, which a delay alone changes too.
func withAttempts(part any) any {
	step, ok := part.(flow.Step)
	if !ok || step.Retry == nil {
		return part
	}
	retry := *step.Retry
	retry.Attempts, _, _ = retry.Policy()
	step.Retry = &retry
	return step
}

func compareFields(old, edited any) []Field {
	before := flatten(old)
	after := flatten(edited)
	paths := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(paths)
	var fields []Field
	for _, path := range slices.Compact(paths) {
		was := before[path]
		is := after[path]
		if path == "id" || reflect.DeepEqual(was, is) {
			continue
		}
		field := Field{path, text(was), text(is)}
		if field.Old == field.New {
			// The text "1" and the number 1 would look alike.
			field.Old = encode(was)
			field.New = encode(is)
		}
		fields = append(fields, field)
	}
	return fields
}

// null tells a field that holds JSON's null from one that is not there.
var null = json.RawMessage("null")

// flatten maps the path of each field to its value. A list of plain values is one field.
func flatten(part any) map[string]any {
	fields := map[string]any{}
	if part == nil {
		return fields
	}
	var add func(path string, value any)
	add = func(path string, value any) {
		object, _ := value.(map[string]any)
		list, _ := value.([]any)
		switch {
		case len(object) > 0:
			for name, member := range object {
				if name == "" || strings.ContainsAny(name, ".[") {
					name = encode(name)
				}
				add(strings.TrimPrefix(path+"."+name, "."), member)
			}
		case slices.ContainsFunc(list, func(item any) bool { _, is := item.(map[string]any); return is }):
			for i, item := range list {
				add(fmt.Sprintf("%s[%d]", path, i), item)
			}
		case value == nil:
			fields[path] = null
		default:
			fields[path] = value
		}
	}
	var tree any
	decoder := json.NewDecoder(strings.NewReader(encode(part)))
	decoder.UseNumber()
	_ = decoder.Decode(&tree) // It was encoded a line ago.
	add("", tree)
	return fields
}

func text(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case string:
		return value
	case []any:
		items := make([]string, len(value))
		for i, item := range value {
			items[i] = text(item)
		}
		if len(items) > 0 {
			return strings.Join(items, ", ")
		}
	}
	return encode(value)
}

func encode(value any) string {
	if value == nil {
		return ""
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // A document holds nothing but JSON's own values.
	return strings.TrimSpace(out.String())
}
