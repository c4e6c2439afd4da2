package importer

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"belfry/internal/flow"
	"belfry/internal/schedule"
	commandstep "belfry/internal/step/command"
	httpstep "belfry/internal/step/http"
	placeholderstep "belfry/internal/step/placeholder"
	setstep "belfry/internal/step/set"
	waitstep "belfry/internal/step/wait"
)

// converters fill in a step, and the vertex's item where it is not the step's whole output.
var converters = map[string]func(*scope, *flow.Step){
	"httpRequest":    (*scope).http,
	"if":             (*scope).condition,
	"set":            (*scope).set,
	"wait":           (*scope).wait,
	"executeCommand": (*scope).command,
	"ssh":            (*scope).remoteCommand,
	"postgres":       (*scope).query,
	"mySql":          (*scope).query,
}

// convert gives v its step: the equivalent one, or a placeholder that says why there is none.
func (t *translation) convert(v *vertex) {
	switch {
	case v.kind() == "webhook":
		v.item = webhookItem
		return
	case isTrigger(v.node):
		// A Schedule Trigger's item has the same fields as $.planned.
		v.item = itemAt("$.planned")
		return
	case v.Disabled || v.kind() == "noOp":
		v.passOn()
		if v.Disabled {
			t.noteOn(v.node, "Left out, because it was disabled.")
		}
		return
	case t.splitsOut(v):
		return
	}
	id := t.ids.claim(identifier(v.Name, "step"), "_")
	s := scope{translation: t, vertex: v, in: v.input()}
	v.step = &flow.Step{ID: id, Name: title(v.Name)}
	s.repeat(v.step)
	if converter := converters[v.kind()]; converter != nil {
		converter(&s, v.step)
	} else if v.loopsTo != nil {
		s.fail("it loops back to %q, and a flow cannot; for_each repeats a step over a list", title(v.loopsTo.Name))
	} else {
		s.fail("Belfry has no step like %s", title(v.kind()))
	}
	if s.fault != nil {
		t.noteOn(v.node, "Kept as a placeholder, which blocks publishing: %v.", s.fault)
		v.step = &flow.Step{ID: id, Name: title(v.Name), Spec: &placeholderstep.Placeholder{Was: v.Type, Note: s.fault.Error()}}
		v.guard = nil
		v.item = nil
		v.list = ""
	} else {
		if s.runsOnce {
			t.noteOn(v.node, "n8n ran it for each item of a list. Here it runs once.")
		}
		t.noteDifferences(v)
		if s.marked {
			t.noteOn(v.node, "What has no exact equivalent is marked untranslated(…) in its field, and blocks publishing until it is rewritten.")
		}
	}
	if v.item == nil {
		v.item = itemAt("$.steps." + id)
	}
}

func (t *translation) noteDifferences(v *vertex) {
	if v.guard != nil {
		t.noteOn(v.node, "A placeholder ahead of it blocks publishing: %s.", v.guard.Spec.(*placeholderstep.Placeholder).Note)
	}
	if v.step.Kind() == httpstep.Kind && v.step.Spec.(*httpstep.HTTP).Paginate == nil && len(v.output(0)) > 0 {
		t.noteOn(v.node, "If it answers with a list, n8n ran the next nodes once for each entry. Here that takes for_each.")
	}
	if branches := slices.DeleteFunc(slices.Clone(v.inputs), func(from *vertex) bool { return isTrigger(from.node) }); len(branches) > 1 {
		t.noteOn(v.node, "n8n ran it once for each branch that reached it. Here it runs once, after all of them.")
	}
}

func (s *scope) command(step *flow.Step) {
	var run strings.Builder
	s.split(s.vertex.Parameters.text("command", ""), func(text string) { run.WriteString(text) }, func(string) {
		s.fail("its command has an expression in it, and here data reaches a command only through env or stdin")
	})
	step.Spec = &commandstep.Command{Run: run.String(), LeaveRunning: true}
	step.Timeout = "none"
	output := "$.steps." + step.ID
	s.vertex.item = func(field string) (string, error) {
		switch field {
		case "exitCode":
			return output + ".exit_code", nil
		case "stdout", "stderr":
			return "trim(" + output + "." + field + ")", nil
		}
		return itemAt(output)(field)
	}
}

func (s *scope) remoteCommand(*flow.Step) {
	s.fail("a command step can run on another host, but it fails on an exit code other than 0, where n8n's SSH node went on")
}

func (s *scope) wait(step *flow.Step) {
	p := s.vertex.Parameters
	s.vertex.passOn()
	switch resume := p.choice("resume", "timeInterval"); resume {
	case "timeInterval":
		amount := 5.0
		unit := "seconds"
		if s.vertex.Version < 1.1 {
			amount = 1
			unit = "hours"
		}
		amount, err := p.number("amount", amount)
		sizes := map[string]time.Duration{"seconds": time.Second, "minutes": time.Minute, "hours": time.Hour, "days": day}
		size, known := sizes[p.choice("unit", unit)]
		if err != nil || !known || amount < 0 || amount*size.Hours() > 24*365*100 {
			s.fail("its length is not a fixed time")
		}
		step.Spec = &waitstep.Wait{For: duration(time.Duration(amount * float64(size)))}
	case "specificTime":
		until := p.text("dateTime", "")
		if _, ok := s.sole(until); ok {
			step.Spec = &waitstep.Wait{Until: s.template(until)}
		} else {
			step.Spec = &waitstep.Wait{Until: s.instant(p.choice("dateTime", ""))}
		}
	default:
		s.fail("it waits for a %s, and here a step waits only for a time", title(resume))
	}
}

// instant reads a date and time, in the workflow's zone unless it has an offset, and writes RFC 3339.
func (s *scope) instant(text string) string {
	at, err := schedule.ParseTime(text, s.timezone())
	if err != nil {
		s.fail("%w", err)
	}
	return at.Format(time.RFC3339Nano)
}

func (s *scope) set(step *flow.Step) {
	p := s.vertex.Parameters
	version := s.vertex.Version
	values := map[string]any{}
	put := func(name string, value any) {
		const longest = 200
		if strings.HasPrefix(name, "=") || strings.Contains(name, "[") || len(name) > longest {
			s.fail("the field name %q is computed or too long", title(name))
			return
		}
		path := strings.Split(name, ".")
		if p.choice("options.dotNotation", "true") == "false" {
			path = []string{name}
		}
		putAt(values, path, value)
	}
	if p.choice("mode", "manual") == "raw" {
		values, _ = s.structure(p.text("jsonOutput", "")).(map[string]any)
		if values == nil {
			s.fail("its JSON is not an object with fixed names")
		}
	} else {
		for _, field := range p.list("assignments.assignments") {
			put(field.text("name", ""), s.typed(field.text("type", "string"), field.text("value", "")))
		}
		for _, field := range p.list("fields.values") {
			key := field.text("type", "stringValue")
			put(field.text("name", ""), s.typed(strings.TrimSuffix(key, "Value"), field.text(key, map[string]string{"booleanValue": "true"}[key])))
		}
		for _, kind := range [][2]string{{"boolean", "false"}, {"number", "0"}, {"string", ""}} {
			for _, field := range p.list("values." + kind[0]) {
				put(field.text("name", "propertyName"), s.typed(kind[0], field.text("value", kind[1])))
			}
		}
	}
	step.Spec = new(setstep.Set(values))
	keepsInput := p.flag("includeOtherFields") ||
		version < 3 && !p.flag("keepOnlySet") ||
		version >= 3 && version < 3.3 && p.choice("include", "all") != "none"
	own := itemAt(s.output(step))
	fields := maps.Clone(values)
	s.vertex.item = func(field string) (string, error) {
		if _, set := fields[field]; set || !keepsInput {
			return own(field)
		}
		if field == "" {
			return "", errWholeMerge
		}
		if s.list != "" {
			return "", errOneOfMany
		}
		return s.in(field)
	}
}

func putAt(object map[string]any, path []string, value any) {
	for _, name := range path[:len(path)-1] {
		inner, ok := object[name].(map[string]any)
		if !ok {
			inner = map[string]any{}
			object[name] = inner
		}
		object = inner
	}
	object[path[len(path)-1]] = value
}

// typed translates a value of one of n8n's types. An expression keeps the type of what it reads.
func (s *scope) typed(kind, value string) any {
	if expr, ok := s.sole(value); ok {
		return "{{ " + expr + " }}"
	}
	if kind == "string" {
		return s.template(value)
	}
	structure := s.structure(cmp.Or(value, "null"))
	if _, isNumber := structure.(json.Number); kind == "number" && structure != nil && !isNumber {
		s.fail("a field of type number holds something else")
	}
	return structure
}
