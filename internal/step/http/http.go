// Package httpstep is the kind of step that sends a request.
package httpstep

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	httpconn "belfry/internal/connection/http"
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
	Doc:        "Send a request. Gives status, headers and body, and with paginate also items.",
	New:        func() step.Spec { return &HTTP{} },
	Traits:     step.Traits{OpenToEditors: true, OnlyRequests: true, RawJSON: true},
	MergeWhole: []string{"json"},
}

// HTTP sends a request.
type HTTP struct {
	Connection string            `json:"connection,omitempty" doc:"An http connection, which gives the base URL and signs the request in."`
	Method     string            `json:"method,omitempty" doc:"By default GET."`
	URL        string            `json:"url" doc:"Values in {{ }} are percent-encoded, unless the URL starts with one. With a connection, a path to add to its base URL."`
	Headers    map[string]string `json:"headers,omitempty" doc:"Headers by name."`
	Query      map[string]string `json:"query,omitempty" doc:"Parameters to add to the URL."`
	Body       string            `json:"body,omitempty" doc:"A body as text."`
	JSON       any               `json:"json,omitempty" doc:"A body as a structure, sent as JSON."`
	Paginate   *Paginate         `json:"paginate,omitempty" doc:"Fetches every page of a list."`
}

// verb is the method as it is sent.
func (h *HTTP) verb() string {
	return cmp.Or(strings.ToUpper(strings.TrimSpace(h.Method)), http.MethodGet)
}

func (h *HTTP) Summary() string {
	address := strings.TrimPrefix(h.URL, "https://")
	return strings.Join(strings.Fields(h.verb()+" "+h.Connection+" "+strings.TrimPrefix(address, "http://")), " ")
}

// Refine gives a step that fetches many pages the time for them.
func (h *HTTP) Refine(traits step.Traits) step.Traits {
	if h.Paginate != nil {
		traits.Timeout = "10m"
	}
	return traits
}

func (h *HTTP) Form() []stepform.Control {
	example := "https://"
	if h.Connection != "" {
		example = "/orders"
	}
	return []stepform.Control{
		stepform.Curl{Path: "http.url"},
		stepform.Connection{
			Path: "http.connection", Label: "Connection", Value: &h.Connection, Kinds: []string{httpconn.Kind.Name},
			None: "None", Hint: "It gives the start of the URL, and signs the request in.",
		},
		stepform.Row{NarrowFirst: true, Controls: []stepform.Control{
			stepform.Select{Path: "http.method", Label: "Method", Value: &h.Method, Options: []string{"GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"}},
			stepform.Line{Path: "http.url", Label: "URL", Value: &h.URL, Placeholder: example, Hint: "Type $. in any field to insert a value."},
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
		h.pagingForm(),
	}
}

func (h *HTTP) Templates(visit step.Visitor) {
	visit.Text("http.url", &h.URL)
	visit.Pairs("http.headers", h.Headers)
	visit.Pairs("http.query", h.Query)
	visit.Text("http.body", &h.Body)
	visit.Structure("http.json", &h.JSON)
	if h.Paginate != nil {
		h.Paginate.templates(visit)
	}
}

func (h *HTTP) Outputs() []string {
	if h.Paginate != nil {
		return []string{"status", "headers", "body", "items"}
	}
	return []string{"status", "headers", "body"}
}

func (h *HTTP) Check(check *step.Checker) {
	if !httpguts.ValidHeaderFieldName(h.verb()) {
		check.Add("http.method", "%q is not a method such as GET or POST", h.Method)
	}
	check.AddError("http.url", h.checkAddress())
	seen := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(h.Headers)) {
		path := problem.Field("http.headers", name)
		folded := strings.ToLower(strings.TrimSpace(name))
		value := h.Headers[name]
		switch {
		case !httpguts.ValidHeaderFieldName(strings.TrimSpace(name)):
			check.Add(path, "%q is not a header name; leave out spaces and the colon", name)
		case folded == "host" && h.Connection != "":
			check.Add(path, "with a connection, its base URL names the host")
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
	if h.Paginate != nil {
		h.Paginate.check(check, h.JSON)
	}
}

func (h *HTTP) checkAddress() error {
	text := strings.TrimSpace(h.URL)
	fixed, _, _ := strings.Cut(text, "{{")
	path, _, _ := strings.Cut(fixed, "?")
	switch {
	case h.Connection == "" && strings.HasPrefix(text, "/"):
		return errors.New("the address must start with http:// or https://, unless the step has a connection")
	case h.Connection == "" || httpconn.IsWhole(text):
		return checkURL(text)
	case httpconn.Climbs("/" + path):
		return errors.New("give the path without .., as it must stay under the connection's base URL")
	}
	return nil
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
	request := step.Section{Title: "Request", Text: messageText(input)}
	if items := step.JSONFields(output)["items"]; items != nil {
		return []step.Section{request, {Title: "Items", Text: step.JSONText(items)}, {Title: "Last page", Text: messageText(output)}}
	}
	return []step.Section{request, {Title: "Response", Text: messageText(output)}}
}

func messageText(message json.RawMessage) string {
	fields := step.JSONFields(message)
	first := step.JSONText(fields["method"]) + " " + step.JSONText(fields["url"])
	if name := step.JSONText(fields["connection"]); name != "" {
		first += " (connection " + name + ")"
	}
	var status int
	if json.Unmarshal(fields["status"], &status) == nil {
		first = fmt.Sprint(status, " ", http.StatusText(status))
	}
	lines := []string{first}
	lines = append(lines, step.JSONLines(fields["headers"], ": ")...)
	lines = append(lines, "", step.JSONText(fields["body"]))
	return strings.TrimSpace(strings.Join(lines, "\n"))
}
