package importer

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"belfry/internal/cron"
	"belfry/internal/flow"
	"belfry/internal/schedule"
	commandstep "belfry/internal/step/command"
	placeholderstep "belfry/internal/step/placeholder"
	"belfry/internal/zone"
)

// An actionsWorkflow is a file of GitHub Actions.
type actionsWorkflow struct {
	Name        string
	On          yaml.Node
	Concurrency any
	Jobs        any
}

type actionsEvents struct {
	Schedule []struct{ Cron, Timezone string }
	Dispatch yaml.Node `yaml:"workflow_dispatch"`
}

func (c *conversion) readWorkflows(text string) error {
	c.Format = GitHubActions
	err := eachDocument(text, func(node *yaml.Node) {
		var w actionsWorkflow
		err := node.Decode(&w)
		where := cmp.Or(title(w.Name), fmt.Sprintf("line %d", node.Line))
		if err == nil {
			err = c.addActionsWorkflow(where, w)
		}
		if err != nil && strings.Contains(err.Error(), "already defined") {
			c.note(where, "Not imported: %s. Put a line of --- between two workflows.", yamlFault(err))
		} else if err != nil {
			c.note(where, "Not imported: %s.", strings.TrimSuffix(yamlFault(err), "."))
		}
	})
	if err == nil && len(c.Flows) == 0 {
		return c.nothingFound("the file holds no scheduled GitHub Actions workflow that can be imported.")
	}
	return err
}

var asksForSchedule = regexp.MustCompile(`github\.event\.schedule|(?i:event_name)`)

func (c *conversion) addActionsWorkflow(where string, w actionsWorkflow) error {
	var events actionsEvents
	if w.On.Kind == yaml.MappingNode {
		if err := w.On.Decode(&events); err != nil {
			return err
		}
	}
	if len(events.Schedule) == 0 {
		return errors.New("it has no schedule")
	}
	triggers, remarks, err := actionsTriggers(events, w.overlap())
	if err != nil {
		return err
	}
	jobs := fmt.Sprint(w.Jobs)
	step, obstacle := dispatchStep(w.Name, events.Dispatch)
	if obstacle != "" {
		remarks = append(remarks, "Its work is a placeholder, which blocks publishing. "+obstacle)
	} else {
		remarks = append(remarks, "The command starts it on the default branch with gh, and does not wait for its result. "+
			"Its concurrency, timeouts, variables and secrets stay with GitHub. Fill in the step's empty variables, "+
			"sign gh in or give it GH_TOKEN, and take schedule out of the workflow when you publish.")
	}
	if obstacle == "" && asksForSchedule.MatchString(jobs) {
		remarks = append(remarks, "Its jobs ask which event started them. From here that is workflow_dispatch, and github.event.schedule is empty.")
	}
	for _, remark := range remarks {
		c.note(where, "%s", remark)
	}
	doc := flow.Document{Name: cmp.Or(w.Name, "Scheduled workflow"), Triggers: flow.Schedules(triggers...), Steps: []flow.Step{step}}
	// The file does not name its repository, so only the jobs tell two workflows of one name apart.
	c.add(where, doc, GitHubActions, w.Name, triggers, obstacle, jobs)
	return nil
}

// overlap follows the workflow's concurrency group, in which one run goes on and one waits.
func (w actionsWorkflow) overlap() schedule.OverlapPolicy {
	group, _ := w.Concurrency.(map[string]any)
	switch {
	case w.Concurrency == nil:
		return schedule.OverlapAllow
	case group["cancel-in-progress"] == true:
		return schedule.OverlapReplace
	}
	return schedule.OverlapWait
}

// actionsTriggers gives a trigger for each zone.
func actionsTriggers(events actionsEvents, overlap schedule.OverlapPolicy) (triggers []schedule.Trigger, remarks []string, err error) {
	if len(events.Schedule) > schedule.MaxRules {
		return nil, nil, fmt.Errorf("it has more than the limit of %d schedules", schedule.MaxRules)
	}
	ids := names{}
	for _, entry := range events.Schedule {
		if len(strings.Fields(entry.Cron)) != 5 {
			return nil, nil, fmt.Errorf("the schedule %.40q does not have five fields", entry.Cron)
		}
		rule, more, err := cronRule(entry.Cron)
		if err != nil {
			return nil, nil, err
		}
		loc, err := zone.Load(entry.Timezone)
		if err != nil {
			return nil, nil, err
		}
		remarks = append(remarks, more...)
		if expr, err := cron.Parse(rule.Expr); err == nil && expr.ShortestGap() < 5*time.Minute {
			remarks = append(remarks, fmt.Sprintf("GitHub starts a workflow at most every 5 minutes. Here %s fires at each of its times.", rule.Expr))
		}
		i := slices.IndexFunc(triggers, func(t schedule.Trigger) bool { return t.Timezone == loc.String() })
		if i < 0 {
			i = len(triggers)
			triggers = append(triggers, schedule.Trigger{ID: ids.claim("schedule", "_"), Timezone: loc.String(), Overlap: string(overlap)})
		}
		triggers[i].Rules = append(triggers[i].Rules, rule)
	}
	return triggers, remarks, nil
}

// unusableName matches what gh would take for an id or a file, and no name at all.
var unusableName = regexp.MustCompile(`(?i)^\s*\d*\s*$|\.ya?ml$`)

// dispatchStep gives the command that starts a workflow, or else a placeholder and the reason.
func dispatchStep(name string, dispatch yaml.Node) (step flow.Step, obstacle string) {
	var declared struct {
		Inputs map[string]struct {
			Required bool
			Default  any
		}
	}
	if dispatch.IsZero() {
		obstacle = "gh can start only a workflow that has workflow_dispatch under on. Add that, and import it again."
	} else if err := dispatch.Decode(&declared); err != nil {
		obstacle = "Its inputs cannot be read: " + yamlFault(err) + "."
	}
	required := map[string]bool{}
	for input, rules := range declared.Inputs {
		if rules.Required && rules.Default == nil {
			required[title(input)] = true
		}
	}
	if len(required) > 0 {
		obstacle = "gh would have to give values for " + listOf(required) + ". Give those inputs defaults, and import it again."
	}
	if obstacle != "" {
		return flow.Step{ID: "workflow", Spec: &placeholderstep.Placeholder{Was: "a GitHub Actions workflow", Note: obstacle}}, obstacle
	}
	// An empty variable that the command insists on blocks publishing.
	command := &commandstep.Command{Env: map[string]string{"GH_REPO": ""}}
	workflow := shellText(name)
	if unusableName.MatchString(name) {
		workflow = `"${WORKFLOW:?the name of its file}"`
		command.Env["WORKFLOW"] = ""
	}
	command.Run = `gh workflow run --repo "${GH_REPO:?OWNER/REPOSITORY}" -- ` + workflow
	return flow.Step{ID: "workflow", Spec: command, Timeout: "5m"}, ""
}
