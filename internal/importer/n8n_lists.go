package importer

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"belfry/internal/flow"
	httpstep "belfry/internal/step/http"
)

var errOneOfMany = errors.New("it reads one of many items")

// inputList is the list that a node is known to get its items from, or "". Mixed says that lists come by several ways.
func (v *vertex) inputList() (list string, mixed bool) {
	if !slices.ContainsFunc(v.inputs, func(from *vertex) bool { return from.list != "" }) {
		return "", false
	}
	if len(v.inputs) > 1 || v.inputs[0].failsInto(v) {
		return "", true
	}
	return v.inputs[0].list, false
}

// passOn makes a node's output its input, as for one that does nothing.
func (v *vertex) passOn() {
	list, mixed := v.inputList()
	v.list = list
	v.item = v.input()
	if mixed {
		v.item = noItem
	}
}

func noItem(string) (string, error) { return "", errOneOfMany }

// repeat gives a step for_each if n8n ran its node for each item of a list. If it cannot have that, it cannot read the item.
func (s *scope) repeat(step *flow.Step) {
	v := s.vertex
	list, mixed := v.inputList()
	if list == "" && !mixed {
		return
	}
	repeats := v.kind() == "httpRequest" || v.kind() == "set"
	if mixed || !repeats || v.ExecuteOnce || v.hasErrorOutput() {
		s.in = noItem
		s.runsOnce = !v.ExecuteOnce && v.kind() != "wait"
		return
	}
	step.ForEach = list
	s.list = list
	v.list = "$.steps." + step.ID
	if v.goesOnAfterError() {
		step.OnItemError = flow.ContinueAfterItemError
	}
}

func (v *vertex) goesOnAfterError() bool {
	return v.OnError == "continueRegularOutput" || v.ContinueOnFail
}

// output is how later steps name what a step gave: for one with for_each, in their own for_each.
func (s *scope) output(step *flow.Step) string {
	if step.ForEach != "" {
		return "$.item"
	}
	return "$.steps." + step.ID
}

// sendTogether follows n8n, which sends the requests for all items at once unless it is told to pause between batches.
func (s *scope) sendTogether(step *flow.Step) {
	if step.ForEach == "" {
		return
	}
	step.Parallel = flow.MaxParallel
	p := s.vertex.Parameters
	interval, _ := p.number("options.batchInterval", 0)
	if p.get("options.batching.batch") != nil {
		interval, _ = p.number("options.batching.batch.batchInterval", 1000)
	}
	if interval > 0 {
		step.Parallel = 0
		s.fail("it pauses between batches of requests")
	}
}

// splitsOut reports whether a Split Out node needs no step, as the steps after it can take its list as their for_each.
func (t *translation) splitsOut(v *vertex) bool {
	p := v.Parameters
	isSplit := v.kind() == "splitOut" || v.kind() == "itemLists" && p.choice("operation", "splitOutItems") == "splitOutItems"
	field := strings.TrimSpace(p.choice("fieldToSplitOut", ""))
	plain := field != "" && !strings.ContainsAny(field, ",=[$") && p.choice("include", "noOtherFields") == "noOtherFields"
	if !isSplit || !plain || p.get("options.destinationFieldName") != nil || p.flag("options.disableDotNotation") || len(v.inputs) != 1 || v.hasErrorOutput() {
		return false
	}
	v.list = v.splitList(strings.Split(field, "."))
	if v.list == "" {
		return false
	}
	v.item = func(name string) (string, error) {
		if name == field {
			// n8n puts an entry that is no object under the list's own name.
			return fmt.Sprintf(`(type($.item) == "map" ? $.item%s : $.item)`, accessor(name)), nil
		}
		return itemAt("$.item")(name)
	}
	t.noteOn(v.node, "It needs no step: those after it have its list as their for_each.")
	return true
}

// splitList returns the list at a path in the node's input, or "". Of a request's pages it has the request gather that.
func (v *vertex) splitList(path []string) string {
	var accessors strings.Builder
	for _, name := range path[1:] {
		accessors.WriteString(accessor(name))
	}
	deeper := accessors.String()
	from := v.inputs[0]
	if from.list == "" {
		list, err := v.input()(path[0])
		if err != nil {
			return ""
		}
		return list + deeper
	}
	if from.step == nil || len(from.output(0)) > 1 || from.failsInto(v) {
		return ""
	}
	request, isRequest := from.step.Spec.(*httpstep.HTTP)
	if !isRequest || request.Paginate == nil {
		return ""
	}
	request.Paginate.Items = "$.page.body" + accessor(path[0]) + deeper + " ?? []"
	from.item = noItem
	return from.list
}
