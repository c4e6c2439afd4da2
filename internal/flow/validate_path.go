package flow

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"belfry/internal/calendar"
	"belfry/internal/expression"
	"belfry/internal/schedule"
	"belfry/internal/step"
)

// The fields of $, $.fire and $.planned.
var (
	rootFields    = []string{"inputs", "trigger", "request", "fire", "planned", "steps", "vars", "state", "secrets", "run", "flow", "item"}
	FireFields    = []string{"scheduledAt", "timezone", "previousScheduledAt", "lastSuccessAt", "source", "trigger"}
	PlannedFields = []string{"timestamp", "Readable date", "Readable time", "Day of week", "Year", "Month", "Day of month", "Hour", "Minute", "Second", "Timezone"}
)

// A pathChecker checks the paths that one step reads, as far as they can be known before it runs.
type pathChecker struct {
	*validator
	step   int
	before []bool
	// unreachable says that the step has yet to get its place, so it is too soon to say what comes before it.
	unreachable bool
}

func (c *pathChecker) check(source step.Source) error {
	refs, err := source.Refs()
	if err != nil {
		return explainUntranslated(source.Text, err)
	}
	for _, ref := range refs {
		if len(ref.Path) == 0 {
			continue
		}
		if err := c.checkRef(ref, source); err != nil {
			return err
		}
	}
	for _, name := range source.Calendars() {
		if _, err := calendar.Named(name, c.env.Calendar); err != nil {
			return err
		}
	}
	return nil
}

func (c *pathChecker) checkRef(ref expression.Ref, source step.Source) error {
	if own := source.Own; own != nil && own.Name == ref.Path[0] {
		return within(ref.Path, 1, own.Fields)
	}
	switch ref.Path[0] {
	case "inputs":
		return c.checkInputRef(ref)
	case "trigger":
		return c.checkInput(ref)
	case "request":
		return c.checkRequest(ref)
	case "fire":
		return within(ref.Path, 1, FireFields)
	case "planned":
		return within(ref.Path, 1, PlannedFields)
	case "run":
		return within(ref.Path, 1, []string{"id", "url"})
	case "flow":
		return within(ref.Path, 1, []string{"slug", "name"})
	case "steps":
		return c.checkOutput(ref)
	case "secrets":
		if len(ref.Path) == 1 {
			return errors.New("name the secret, as in $.secrets.API_TOKEN")
		}
		if c.env.Secrets != nil && !ref.Optional && !c.env.Secrets(ref.Path[1]) {
			return fmt.Errorf("there is no secret named %s; an admin can add it under Settings, Secrets", ref.Path[1])
		}
		return nil
	case "vars":
		if len(ref.Path) == 1 {
			return errors.New("name the variable, as in $.vars.SHOP_URL")
		}
		if c.env.Variables != nil && !ref.Optional && !c.env.Variables(ref.Path[1]) {
			return expression.NoVariable(ref.Path[1])
		}
		return nil
	case "state":
		return c.checkStateRef(ref, source)
	case "item":
		if c.doc.Steps[c.step].ForEach == "" || source.Path == "for_each" {
			return errors.New("$.item exists only within a step that has for_each")
		}
		return nil
	}
	return within(ref.Path, 0, rootFields)
}

// within checks that the name at that depth of a path, if it goes so deep, is one of fields.
func within(path []string, depth int, fields []string) error {
	if len(path) <= depth || slices.Contains(fields, path[depth]) {
		return nil
	}
	has := "no fields"
	if len(fields) > 0 {
		has = strings.Join(fields[:min(len(fields), 12)], ", ")
	}
	return fmt.Errorf("%s does not exist; %s has %s", expression.Path(path[:depth+1]...), expression.Path(path[:depth]...), has)
}

func (c *pathChecker) checkOutput(ref expression.Ref) error {
	if len(ref.Path) == 1 {
		return nil
	}
	id := ref.Path[1]
	i := c.doc.StepIndex(id)
	if i < 0 {
		return fmt.Errorf("%s does not exist: there is no step %q", expression.Path("steps", id), id)
	}
	if c.before == nil {
		c.before = c.graph.Before(c.step)
	}
	if !c.before[i] && !c.unreachable {
		return fmt.Errorf("%s is not there yet: the step %s does not come before this one", expression.Path("steps", id), id)
	}
	earlier := &c.doc.Steps[i]
	if ref.Optional || earlier.Kind().StandIn {
		return nil
	}
	if len(earlier.OnError) > 0 && len(ref.Path) > 2 && ref.Path[2] == ErrorField {
		return nil
	}
	arrival := c.doc.Arrival(i, c.step, c.before)
	err := within(ref.Path, 2, arrival.Fields(earlier))
	if err != nil && earlier.ForEach != "" && !arrival.AfterFailure {
		return fmt.Errorf("%s is a list with one output for each item; pick one with [0] or use map()", expression.Path("steps", id))
	}
	return err
}

// checkInput refuses a path that no trigger's input has. One that only some have may lie behind a condition.
func (c *pathChecker) checkInput(ref expression.Ref) error {
	if ref.Optional || len(ref.Path) == 1 {
		return nil
	}
	err := within(ref.Path, 1, nil)
	for _, t := range c.doc.Triggers {
		value, invalid := InputValue(t.Input)
		// Other kinds than schedules may bring any input.
		if invalid != nil || !t.IsSchedule() {
			return nil
		}
		for depth := 1; depth < len(ref.Path); depth++ {
			fields, _ := value.(map[string]any)
			if err = within(ref.Path, depth, slices.Sorted(maps.Keys(fields))); err != nil {
				break
			}
			value = fields[ref.Path[depth]]
		}
		if err == nil {
			return nil
		}
	}
	return fmt.Errorf("%w (it is the trigger's input)", err)
}

func (c *pathChecker) checkRequest(ref expression.Ref) error {
	if !ref.Optional && !c.doc.TakesRequests() {
		return errors.New("$.request exists only in a flow that has a webhook trigger")
	}
	if len(ref.Path) > 1 && ref.Path[1] == "body" {
		return errors.New("$.request.body does not exist; the body is $.trigger")
	}
	return within(ref.Path, 1, []string{"headers", "query"})
}

// InputValue is what a run receives as $.trigger.
func InputValue(input *schedule.Input) (any, error) {
	encoded, err := input.JSON()
	if err != nil {
		return nil, err
	}
	return expression.FromJSON(encoded)
}
