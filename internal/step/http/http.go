// Package httpstep is the kind of step that sends a request.
package httpstep

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"belfry/internal/outbound"
	"belfry/internal/problem"
	"belfry/internal/step"
	"belfry/internal/stepform"
)

var Kind = &step.Kind{
	Name:       "http",
	Label:      "HTTP request",
	Icon:       "globe",
	About:      "Call an API or a webhook",
	Doc:        "Send a request. Gives status, headers and body.",
	New:        func() step.Spec { return &HTTP{} },
	Traits:     step.Traits{OpenToEditors: true, OnlyRequests: true, RawJSON: true},
	MergeWhole: []string{"json"},
}

// HTTP sends a request.
type HTTP struct {
	Method  string            `json:"method,omitempty" doc:"By default GET."`
	URL     string            `json:"url" doc:"Values in {{ }} are percent-encoded, unless the URL starts with one."`
	Headers map[string]string `json:"headers,omitempty" doc:"Headers by name."`
	Query   map[string]string `json:"query,omitempty" doc:"Parameters to add to the URL."`
	Body    string            `json:"body,omitempty" doc:"A body as text."`
	JSON    any               `json:"json,omitempty" doc:"A body as a structure, sent as JSON."`
}

// verb is the method as it is sent.
func (h *HTTP) verb() string {
	return cmp.Or(strings.ToUpper(strings.TrimSpace(h.Method)), http.MethodGet)
}

func (h *HTTP) Summary() string {
	address := strings.TrimPrefix(h.URL, "https://")
	return h.verb() + " " + strings.TrimPrefix(address, "http://")
}

func (h *HTTP) Form() []stepform.Control {
	return []stepform.Control{
		stepform.Row{NarrowFirst: true, Controls: []stepform.Control{
			stepform.Select{Path: "http.method", Label: "Method", Value: &h.Method, Options: []string{"GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"}},
			stepform.Line{Path: "http.url", Label: "URL", Value: &h.URL, Placeholder: "https://", Hint: "Type $. in any field to insert a value."},
		}},
		stepform.Pairs{Path: "http.query", Label: "Query", Noun: "Parameter", Value: &h.Query},
		stepform.Pairs{Path: "http.headers", Label: "Headers", Noun: "Header", Value: &h.Headers},
		stepform.Choice{Name: "send", Label: "Body", ShowLabel: true, Options: []stepform.Option{
			{Value: "none", Label: "None"},
			{Value: "json", Label: "JSON", Field: stepform.JSON{
				Path: "http.json", Label: "JSON body", Value: &h.JSON, Rows: 5,
				Placeholder: `{"at": "{{ $.fire.scheduledAt }}"}`,
				Hint:        "A string that is one expression takes the type of its value.",
			}},
			{Value: "text", Label: "Text", Field: stepform.Text{Path: "http.body", Label: "Text body", Value: &h.Body, Rows: 5}},
		}},
	}
}

func (h *HTTP) Templates(visit step.Visitor) {
	visit.Text("http.url", &h.URL)
	visit.Pairs("http.headers", h.Headers)
	visit.Pairs("http.query", h.Query)
	visit.Text("http.body", &h.Body)
	visit.Structure("http.json", &h.JSON)
}

func (h *HTTP) Outputs() []string { return []string{"status", "headers", "body"} }

func (h *HTTP) Check(check *step.Checker) {
	if !httpguts.ValidHeaderFieldName(h.verb()) {
		check.Add("http.method", "%q is not a method such as GET or POST", h.Method)
	}
	check.AddError("http.url", checkURL(h.URL))
	seen := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(h.Headers)) {
		path := problem.Field("http.headers", name)
		folded := strings.ToLower(strings.TrimSpace(name))
		value := h.Headers[name]
		switch {
		case !httpguts.ValidHeaderFieldName(strings.TrimSpace(name)):
			check.Add(path, "%q is not a header name; leave out spaces and the colon", name)
		case seen[folded]:
			check.Add(path, "is given twice")
		case !strings.Contains(value, "{{") && !httpguts.ValidHeaderFieldValue(value):
			check.Add(path, "a header cannot hold a line break")
		}
		seen[folded] = true
	}
	if h.Body != "" && h.JSON != nil {
		check.Add("http.body", "give body or json, not both")
	}
}

// checkURL judges only the scheme of an address with expressions, and that only if it comes before them.
func checkURL(text string) error {
	address, _, templated := strings.Cut(strings.TrimSpace(text), "{{")
	if templated && address == "" {
		return nil
	}
	if scheme, _, found := strings.Cut(address, "://"); templated && found {
		address = scheme + "://host"
	}
	_, err := outbound.ParseURL(address)
	return err
}

// Present shows the request and the response much as they travel.
func (h *HTTP) Present(input, output json.RawMessage) []step.Section {
	return []step.Section{{Title: "Request", Text: messageText(input)}, {Title: "Response", Text: messageText(output)}}
}

func messageText(message json.RawMessage) string {
	fields := step.JSONFields(message)
	first := step.JSONText(fields["method"]) + " " + step.JSONText(fields["url"])
	var status int
	if json.Unmarshal(fields["status"], &status) == nil {
		first = fmt.Sprint(status, " ", http.StatusText(status))
	}
	lines := []string{first}
	lines = append(lines, step.JSONLines(fields["headers"], ": ")...)
	lines = append(lines, "", step.JSONText(fields["body"]))
	return strings.TrimSpace(strings.Join(lines, "\n"))
}
