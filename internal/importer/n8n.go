package importer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"belfry/internal/flow"
	"belfry/internal/problem"
	"belfry/internal/zone"
)

// maxNodes leaves room for sticky notes beside the steps that a flow may have.
const maxNodes = 1000

// A translation turns one workflow into one flow.
type translation struct {
	*conversion
	workflow
	// prefix tells the workflows of one file apart in notes.
	prefix   string
	location *time.Location
	vertices map[string]*vertex
	ids      names
	// textAnswers has, for a path that may name a text answer as well as a field of a JSON one, the expression that reads both.
	textAnswers map[string]string
}

func (c *conversion) readN8N(text string) error {
	c.Format = N8N
	workflows, err := decodeWorkflows(text)
	if err != nil {
		return err
	}
	for i, w := range workflows {
		t := translation{conversion: c, workflow: w, ids: names{}, textAnswers: map[string]string{}}
		t.Nodes = slices.DeleteFunc(t.Nodes, func(n *node) bool { return n == nil || n.kind() == "stickyNote" })
		if len(workflows) > 1 {
			t.prefix = cmp.Or(title(w.Name), fmt.Sprintf("workflow %d", i+1))
		}
		switch {
		case len(t.Nodes) == 0:
			t.note(t.prefix, `Not imported: it has no "nodes".`)
		case len(t.Nodes) > maxNodes:
			t.note(t.prefix, "Not imported: it has more than 1,000 nodes.")
		default:
			t.translate()
		}
	}
	if len(c.Flows) == 0 {
		if len(workflows) == 1 && workflows[0].Nodes == nil {
			return problem.New("file", `the file is JSON without "nodes", so not an n8n workflow; `+
				`a Belfry flow file goes in with "belfry apply"`)
		}
		return c.nothingFound("the file holds no n8n workflow that can be imported.")
	}
	return nil
}

func (t *translation) translate() {
	t.connect()
	doc := flow.Document{Name: strings.TrimSpace(t.Name), Tags: t.tags()}
	starts := t.starts()
	order := t.walk(starts)
	for _, v := range order {
		t.convert(v)
	}
	for _, v := range order {
		doc.Steps = append(doc.Steps, t.link(v)...)
	}
	triggerIDs := names{}
	for _, v := range starts {
		if isSchedule(v.node) && !strings.HasPrefix(v.Name, "Schedule Trigger") {
			doc.Name = cmp.Or(doc.Name, title(v.Name))
		}
		for _, trigger := range t.triggersOf(v.node) {
			trigger.ID = triggerIDs.claim(identifier(v.Name, trigger.Kind().Name), "_")
			trigger.Next = entries(v.output(0))
			if trigger.Next == nil && doc.Steps != nil {
				trigger.Next = []string{flow.ResolveSuccess}
			}
			doc.Triggers = append(doc.Triggers, trigger)
		}
	}
	if len(doc.Triggers) == 0 {
		t.note(t.prefix, "The workflow has no Schedule Trigger. Add a trigger in the editor.")
	}
	// Many exports have no name, and their last node usually says what they are for.
	doc.Name = cmp.Or(doc.Name, title(order[len(order)-1].Name), "n8n workflow")
	t.noteLeftOut()
	var zoneName string
	if t.location != nil {
		zoneName = t.location.String()
	}
	// The order of nodes changes with what was clicked last.
	nodes := slices.SortedStableFunc(slices.Values(t.Nodes), func(a, b *node) int { return cmp.Compare(a.Name, b.Name) })
	t.add(t.prefix, doc, t.Name, zoneName, nodes, t.Connections)
}

func (t *translation) noteOn(n *node, format string, args ...any) {
	t.note(strings.TrimPrefix(fmt.Sprintf("%s, node %q", t.prefix, title(n.Name)), ", "), format, args...)
}

func (t *translation) noteLeftOut() {
	for _, n := range t.Nodes {
		switch v := t.vertices[n.Name]; {
		case v.node != n:
			t.noteOn(n, "Left out: another node has the same name.")
		case n.kind() == "webhook" && !isExactWebhook(n):
			t.noteOn(n, "Left out: %s.", webhookDifference(n))
		case isTrigger(n) && !becomesTrigger(n):
			t.noteOn(n, "Left out: Belfry has no trigger like %s. Run now and the API can start any flow.", n.kind())
		case !v.reached:
			t.noteOn(n, "Left out (%s): it is not on a path from a trigger that was imported.", n.kind())
		}
	}
	if t.Settings.text("errorWorkflow", "") != "" {
		t.note(t.prefix, "The error workflow is not carried over. Use an alert, or a step's on_error.")
	}
	if seconds, _ := t.Settings.number("executionTimeout", 0); seconds > 0 {
		t.note(t.prefix, "The workflow's timeout of %v seconds is not carried over. Each step has its own.", seconds)
	}
}

// timezone is the workflow's own zone, or else the instance's, which only the user knows.
func (t *translation) timezone() *time.Location {
	if t.location != nil {
		return t.location
	}
	if name := strings.TrimSpace(t.Settings.text("timezone", "")); name != "" && !strings.EqualFold(name, "DEFAULT") {
		loc, err := zone.Load(name)
		if err == nil {
			t.location = loc
			return loc
		}
		t.note(t.prefix, "The workflow's zone is not used: %v.", err)
	}
	t.location = t.defaultZone()
	return t.location
}

func (t *translation) tags() []string {
	var tags []string
	for _, tag := range t.Tags {
		if object, ok := tag.(map[string]any); ok {
			tag = object["name"]
		}
		if name := title(asText(tag)); name != "" {
			tags = append(tags, name)
		}
	}
	return tags
}

// identifier makes an id that can follow a dot in an expression.
func identifier(name, fallback string) string {
	const longest = 40 // Leaves room for a prefix, a suffix and a number.
	id := strings.Join(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9')
	}), "_")
	id = strings.TrimRight(id[:min(len(id), longest)], "_")
	if id == "" || id[0] <= '9' {
		return strings.TrimSuffix(fallback+"_"+id, "_")
	}
	return id
}
