// Package webhook is the kind of trigger that starts a run for each POST to its secret address.
// It reads and verifies deliveries, and stores nothing.
package webhook

import (
	"slices"
	"strings"

	"belfry/internal/flow"
	"belfry/internal/schedule"
	"belfry/internal/step"
	"belfry/internal/stepform"
	"belfry/internal/trigger"
)

// Root is the path under which webhooks have their addresses.
const Root = "/hooks/"

// Kind is that of the triggers which have a webhook field.
var Kind = trigger.Kind{
	TriggerKind: flow.TriggerKind{
		Name:    "webhook",
		Label:   "Webhook",
		Icon:    "webhook",
		Doc:     "Start a run for each POST to the trigger's secret address. The body is $.trigger, and $.request has headers and query. overlap defaults to allow.",
		New:     func() flow.TriggerSpec { return &Webhook{} },
		Overlap: schedule.OverlapAllow,
	},
	Compile: func(definition trigger.Definition, _ trigger.Env) (trigger.Plan, error) {
		return trigger.Policy{Overlap: definition.OverlapPolicy(), QueuesWhilePaused: true, RefusesWhenFull: true}, nil
	},
}

// In reports whether a flow has a webhook.
func In(document flow.Document) bool {
	return slices.ContainsFunc(document.Triggers, func(t flow.Trigger) bool { return t.Kind().Name == Kind.Name })
}

// Webhook is the spec.
type Webhook struct {
	Verify string `json:"verify,omitempty" doc:"The signature that each delivery must have: github, stripe or standard (Standard Webhooks). By default none."`
	Secret string `json:"secret,omitempty" doc:"The name of the stored secret with which the sender signs."`
}

// unverified is the Verify that the editor offers for none.
const unverified = "none"

func (w *Webhook) schemeName() string { return strings.ToLower(strings.TrimSpace(w.Verify)) }

// Verifies reports whether deliveries must be signed.
func (w *Webhook) Verifies() bool { return w.schemeName() != "" && w.schemeName() != unverified }

func (w *Webhook) AddressRoot() string { return Root }

// SecretName implements flow.SecretSpec.
func (w *Webhook) SecretName() string { return strings.TrimSpace(w.Secret) }

func (w *Webhook) Summary() string {
	if scheme, known := schemes[w.schemeName()]; known {
		return "On each signed " + scheme.label + " delivery"
	}
	return "On each POST to its address"
}

func (w *Webhook) Form() []stepform.Control {
	controls := []stepform.Control{
		stepform.Select{Path: "webhook.verify", Label: "Signature to check", Options: []string{unverified, "github", "stripe", "standard"}, Value: &w.Verify},
	}
	if w.Verifies() || w.Secret != "" {
		controls = append(controls, stepform.Line{
			Path: "webhook.secret", Label: "Secret", Value: &w.Secret, Placeholder: "WEBHOOK_SECRET",
			Hint: "The name under which the sender's signing secret is stored, in Settings, Secrets.",
		})
	}
	return controls
}

func (w *Webhook) Check(check *step.Checker) {
	_, known := schemes[w.schemeName()]
	name := w.SecretName()
	switch {
	case w.Verifies() && !known:
		check.Add("webhook.verify", "%.40q is not one of github, stripe and standard", w.Verify)
	case !w.Verifies() && name != "":
		check.Add("webhook.verify", "choose the signature that the secret is for, or clear the secret")
	case !w.Verifies():
	case name == "":
		check.Add("webhook.secret", "name the secret with which the sender signs")
	case strings.HasPrefix(name, "whsec_") || strings.Contains(name, "{{"):
		check.Add("webhook.secret", "give only the secret's name here, as in WEBHOOK_SECRET; its value belongs under Settings, Secrets")
	case check.Secrets != nil && !check.Secrets(name):
		check.Add("webhook.secret", "there is no secret named %.64s; an admin can add it under Settings, Secrets", name)
	}
}
