package importer

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"belfry/internal/flow"
	_ "belfry/internal/trigger/kinds" // A document can hold a webhook only once that kind is registered.
	"belfry/internal/trigger/webhook"
)

func isExactWebhook(n *node) bool { return n.kind() == "webhook" && webhookDifference(n) == "" }

// webhookDifference says why a webhook trigger cannot stand in for a Webhook node, or is "".
func webhookDifference(n *node) string {
	p := n.Parameters
	options, _ := p.get("options").(map[string]any)
	switch {
	case n.Disabled:
		return "it was disabled"
	case p.flag("multipleMethods") || p.choice("httpMethod", "GET") != "POST":
		return "a webhook here takes only POST"
	case p.choice("authentication", "none") != "none":
		return "it asks senders to sign in, and a webhook here checks only signatures"
	case p.choice("responseMode", "onReceived") != "onReceived":
		return "it answers with a result, and a webhook here answers before its run"
	case strings.Contains(p.text("path", ""), ":"):
		return "it reads values from its path"
	}
	for _, name := range slices.Sorted(maps.Keys(options)) {
		if options[name] != false {
			return fmt.Sprintf("a webhook here has no option %s", title(name))
		}
	}
	return ""
}

// webhookItem reads the delivery. Both n8n and Belfry have the headers' names in lower case.
func webhookItem(field string) (string, error) {
	switch field {
	case "body":
		return "$.trigger", nil
	case "headers", "query":
		return "$.request." + field, nil
	}
	return "", errors.New("it reads more of a delivery than its body, headers or query")
}

// triggersOf returns those that a start of the workflow becomes, without their ids and arrows.
func (t *translation) triggersOf(n *node) []flow.Trigger {
	switch {
	case isSchedule(n):
		return flow.Schedules(t.triggers(n)...)
	case isExactWebhook(n):
		t.noteOn(n, "Give its senders the trigger's new address. That answers 202, where n8n answered 200.")
		return []flow.Trigger{{Spec: &webhook.Webhook{}}}
	}
	return nil
}
