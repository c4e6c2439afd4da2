package importer

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	"belfry/internal/flow"
	"belfry/internal/problem"
	"belfry/internal/schedule"
	commandstep "belfry/internal/step/command"
	placeholderstep "belfry/internal/step/placeholder"
	"belfry/internal/typed/notation"
	"belfry/internal/typed/reading"
)

func (c *conversion) readUnits(text string) error {
	if strings.Count(text, "\n") > maxLines {
		return problem.New("file", "the file has more than the limit of 200,000 lines; import it in parts")
	}
	c.Format = Systemd
	var timers, services []*unit
	byName := map[string]*unit{}
	for _, u := range c.splitUnits(text) {
		if u.has("timer") {
			timers = append(timers, u)
		} else if u.has("service") {
			services = append(services, u)
			byName[u.name] = u
		}
	}
	started := map[*unit]bool{}
	copied := 0
	for _, timer := range timers {
		name := serviceNameOf(timer)
		var service *unit
		if name != "" {
			service = cmp.Or(byName[name], byName[templateOf(name)])
		}
		// Files that were pasted without their names can be paired only if there is no choice.
		if len(timers) == 1 && len(services) == 1 && (timer.name == "" || services[0].name == "") {
			service = services[0]
			name = cmp.Or(name, service.name)
		}
		started[service] = true
		copied += service.size()
		if copied > maxServiceBytes {
			return problem.New("file", "the timers' services pass the limit of 10 MiB in all, at %s; import the file in parts", timer.where())
		}
		if err := c.addTimer(timer, name, service); err != nil {
			c.note(timer.where(), "Not imported: %s.", strings.TrimSuffix(err.Error(), "."))
		}
	}
	for _, service := range services {
		if !started[service] {
			c.note(service.where(), "Not imported: no timer in the file is known to start it.")
		}
	}
	if len(c.Flows) == 0 {
		return c.nothingFound("the file holds no systemd timer that can be imported; systemctl cat NAME.timer NAME.service prints one.")
	}
	return nil
}

// maxServiceBytes bounds the flows of a file in which many timers start one long service.
const maxServiceBytes = MaxBytes

func serviceNameOf(timer *unit) string {
	if named := timer.value("timer", "Unit"); named != "" || timer.name == "" {
		name, _ := specifiersOf(timer.name, "").expand(named)
		return name
	}
	return strings.TrimSuffix(timer.name, ".timer") + ".service"
}

// addTimer takes a nil service if the file lacks it.
func (c *conversion) addTimer(timer *unit, serviceName string, service *unit) error {
	directives := timer.sections["timer"]
	if len(directives) > 4*schedule.MaxRules {
		return errors.New("it has more settings than a trigger can hold")
	}
	read, err := notation.Timer(directives, reading.Setting{Timezone: c.zone.String(), Now: c.now})
	if err != nil {
		return err
	}
	trigger := read.Trigger
	trigger.ID = "schedule"
	// systemd never starts a service that is still running.
	trigger.Overlap = string(schedule.OverlapSkip)
	followsClock := timer.values("timer", "OnCalendar") != nil
	if trigger.Timezone == "" && followsClock {
		trigger.Timezone = c.defaultZone().String()
	}
	where := timer.where()
	for _, sentence := range read.Assumed {
		c.note(where, "%s", sentence)
	}
	c.noteConditions(timer)
	doc := flow.Document{Triggers: flow.Schedules(trigger)}
	description := timer.value("unit", "Description")
	if service == nil {
		doc.Steps = []flow.Step{c.startByName(timer, serviceName)}
	} else {
		c.noteConditions(service)
		doc.Steps = c.serviceSteps(where, serviceName, service)
		description = cmp.Or(service.value("unit", "Description"), description)
	}
	description, _ = specifiersOf(serviceName, "").expand(description)
	doc.Name = cmp.Or(description, strings.TrimSuffix(timer.name, ".timer"), "Timer")
	if timer.name != "" {
		doc.Description = "From the systemd timer " + timer.name + "."
	}
	var work []any
	for _, step := range doc.Steps {
		work = append(work, step.Spec)
	}
	c.add(where, doc, Systemd, timer.name, trigger.Timezone, timesOf(timer), work)
	return nil
}

// timesOf is what a timer says of its times, which unlike its rules does not depend on the day of the import.
func timesOf(timer *unit) []string {
	var times []string
	for _, directive := range timer.sections["timer"] {
		if strings.HasPrefix(strings.ToLower(directive.Name), "on") {
			times = append(times, strings.ToLower(directive.Name+"="+strings.Join(strings.Fields(directive.Value), " ")))
		}
	}
	return times
}

var (
	condition = regexp.MustCompile(`(?i)^(Condition|Assert)`)
	relations = []string{"requires", "requisite", "wants", "bindsto", "conflicts", "requiresmountsfor", "onfailure", "onsuccess"}
)

func (c *conversion) noteConditions(u *unit) {
	conditions := map[string]bool{}
	related := map[string]bool{}
	for _, directive := range u.sections["unit"] {
		if condition.MatchString(directive.Name) {
			conditions[title(directive.Name)] = true
		} else if slices.Contains(relations, strings.ToLower(directive.Name)) {
			related[directive.Name] = true
		}
	}
	if len(conditions) > 0 {
		c.note(u.where(), "Here it runs whether or not these hold: %s.", listOf(conditions))
	}
	if len(related) > 0 {
		c.note(u.where(), "No other unit is started or awaited, so these are left out: %s.", listOf(related))
	}
}

// startByName is the step of a timer whose service is not in the file.
func (c *conversion) startByName(timer *unit, name string) flow.Step {
	if !strings.HasSuffix(name, ".service") || strings.Contains(name, "@.") || strings.Contains(name, "%") || timer.belongsToUser() {
		const advice = "Import what systemctl cat NAME.timer NAME.service prints."
		c.note(timer.where(), "Its service is not in the file, so a placeholder blocks publishing. "+advice)
		return flow.Step{ID: "command", Spec: &placeholderstep.Placeholder{Was: "a systemd service", Note: advice}}
	}
	c.note(timer.where(), "%s is not in the file, so the command has systemd start it, which takes root. Its output stays in the journal.", title(name))
	return flow.Step{ID: "command", Spec: &commandstep.Command{Run: "systemctl start --wait -- " + shellText(name), User: "root"}, Timeout: "none"}
}

func (u *unit) size() int {
	if u == nil {
		return 0
	}
	size := 0
	for _, directives := range u.sections {
		for _, directive := range directives {
			size += len(directive.Name) + len(directive.Value)
		}
	}
	return size
}
