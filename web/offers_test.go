package web_test

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"belfry/web/webtest"
)

// An offer is a link, button or form that a page shows and has not disabled.
type offer struct {
	method, path string
	fields       url.Values
	// typed is set for a form with fields to fill in, which may fairly be sent back for being empty.
	typed bool
}

func (o offer) String() string { return o.method + " " + o.path + " " + o.fields.Encode() }

// kind is the same for offers that differ only in a time, a position or the like, so that a walk has an end.
func (o offer) kind() string {
	address, _ := url.Parse(o.path)
	query := address.Query()
	parts := []string{o.method, address.Path, strings.Join(slices.Sorted(maps.Keys(query)), ","), query.Get("node"), query.Get("role")}
	for _, name := range []string{"op", "op.kind", "op.version", "op.draft", "op.trigger", "action"} {
		parts = append(parts, o.fields.Get(name))
	}
	return strings.Join(parts, " ")
}

func (o offer) take(client *webtest.Client) *webtest.Response {
	if o.method == http.MethodGet {
		return client.Get(o.path)
	}
	return client.HTMX().Do(o.method, o.path, "application/x-www-form-urlencoded", strings.NewReader(o.fields.Encode()))
}

func attribute(n *html.Node, name string) string {
	value, _ := lookUp(n, name)
	return value
}

func lookUp(n *html.Node, name string) (string, bool) {
	for _, a := range n.Attr {
		if a.Key == name {
			return a.Val, true
		}
	}
	return "", false
}

func hasAttribute(n *html.Node, name string) bool {
	_, found := lookUp(n, name)
	return found
}

// An offerReader finds what a page offers, as its scripts would send it.
type offerReader struct {
	// editPath takes the flow page's operations, which come with state.
	editPath string
	state    url.Values
	found    []offer
}

// offersIn reads an answer. EditPath is that of the page which a fragment would be part of.
func offersIn(reply *webtest.Response, editPath string) []offer {
	root, err := html.Parse(strings.NewReader(reply.Body))
	if err != nil || !strings.HasPrefix(reply.Header.Get("Content-Type"), "text/html") {
		return nil
	}
	reader := offerReader{editPath: editPath, state: url.Values{}}
	reader.read(root, nil)
	return reader.found
}

func (r *offerReader) read(n, form *html.Node) {
	if hasAttribute(n, "disabled") || attribute(n, "aria-disabled") == "true" {
		return
	}
	switch attribute(n, "id") {
	case "flow":
		r.editPath = attribute(n, "data-action")
	case "flow-page":
		for _, name := range []string{"node", "tab", "revision", "base", "watch"} {
			r.state.Set(name, attribute(n, "data-"+name))
		}
	}
	for _, name := range []string{"href", "hx-get"} {
		if path := attribute(n, name); strings.HasPrefix(path, "/") && !strings.HasPrefix(path, "/static/") {
			r.found = append(r.found, offer{method: http.MethodGet, path: path})
		}
	}
	switch {
	case n.Type != html.ElementNode || n.Data == "input":
	case n.Data == "form":
		form = n
	case hasAttribute(n, "data-op"):
		arguments, _ := url.ParseQuery(attribute(n, "data-op"))
		r.operation(arguments, false)
	case n.Data == "button" && attribute(n, "type") != "button" && form != nil:
		r.submission(form, n)
	case hasAttribute(n, "hx-post") && form != nil:
		r.submission(form, n)
	case hasAttribute(n, "hx-post"):
		r.found = append(r.found, offer{method: http.MethodPost, path: attribute(n, "hx-post")})
	}
	for child := range n.ChildNodes() {
		r.read(child, form)
	}
}

func (r *offerReader) operation(arguments url.Values, typed bool) {
	fields := maps.Clone(r.state)
	for name, values := range arguments {
		if name != "op" {
			name = "op." + name
		}
		fields[name] = values
	}
	r.found = append(r.found, offer{http.MethodPost, r.editPath, fields, typed})
}

func (r *offerReader) submission(form, button *html.Node) {
	fields, typed := fieldsOf(form)
	if name := attribute(button, "name"); name != "" {
		fields.Set(name, attribute(button, "value"))
	}
	var extra map[string]string
	_ = json.Unmarshal([]byte(attribute(button, "hx-vals")), &extra) // most buttons have none
	for name, value := range extra {
		fields.Set(name, value)
	}
	switch {
	case hasAttribute(form, "data-op-form"):
		r.operation(fields, typed)
	case hasAttribute(button, "hx-post"):
		r.found = append(r.found, offer{http.MethodPost, attribute(button, "hx-post"), fields, typed})
	case hasAttribute(form, "hx-post"):
		r.found = append(r.found, offer{http.MethodPost, attribute(form, "hx-post"), fields, typed})
	case attribute(form, "method") == "post" && hasAttribute(form, "action"):
		r.found = append(r.found, offer{http.MethodPost, attribute(form, "action"), fields, typed})
	}
}

// fieldsOf fills a form in as it is shown, but with every checkbox ticked.
func fieldsOf(form *html.Node) (fields url.Values, typed bool) {
	fields = url.Values{}
	for n := range form.Descendants() {
		name, inputType := attribute(n, "name"), attribute(n, "type")
		switch {
		case name == "" || hasAttribute(n, "disabled"):
		case n.Data == "textarea":
			typed = true
		case n.Data == "select":
			for option := range n.Descendants() {
				if option.Data == "option" && (!fields.Has(name) || hasAttribute(option, "selected")) {
					fields.Set(name, attribute(option, "value"))
				}
			}
		case n.Data == "input" && (inputType != "radio" || hasAttribute(n, "checked")):
			fields.Add(name, attribute(n, "value"))
			typed = typed || !slices.Contains([]string{"hidden", "checkbox", "radio"}, inputType)
		}
	}
	return fields, typed
}
