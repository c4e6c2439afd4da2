package httpstep

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	httpconn "belfry/internal/connection/http"
	"belfry/internal/expression"
	"belfry/internal/outbound"
	"belfry/internal/step"
)

// nextRequest returns nil after the last page.
func (w *pageWalk) nextRequest(page *exchange) (*request, error) {
	if w.json != nil {
		return w.nextByJSON()
	}
	address, err := w.nextAddress(page)
	if address == nil || err != nil {
		return nil, err
	}
	if page.via != nil && w.query == nil {
		dropConcealed(address)
	}
	next := new(*page.request)
	next.moveTo(address)
	return next, nil
}

// nextByJSON sets the fields in the first page's body.
func (w *pageWalk) nextByJSON() (*request, error) {
	for _, field := range leavesOf[expression.Template](w.json) {
		ended, err := field.Lacks(w.scope, ownPage.Name)
		if ended || err != nil {
			return nil, err
		}
	}
	fill := step.Filler{Scope: w.scope}
	fields := fill.Structure(w.json)
	if err := fill.Err(); err != nil {
		return nil, err
	}
	body, _ := expression.FromExactJSON([]byte(w.first.body)) // One that cannot be read is no object either.
	if _, isObject := body.(map[string]any); !isObject {
		return nil, errors.New("the step's JSON body is not an object, so paginate.json cannot be set in it")
	}
	next := new(*w.first.request)
	return next, next.setBody(string(expression.AppendJSON(nil, overlay(body, fields))), jsonType)
}

// overlay sets one object's fields in another, at any depth. Anything else is replaced whole.
func overlay(base, changes any) any {
	object, isObject := base.(map[string]any)
	fields, areFields := changes.(map[string]any)
	if !isObject || !areFields {
		return changes
	}
	for name, value := range fields {
		object[name] = overlay(object[name], value)
	}
	return object
}

func (w *pageWalk) nextAddress(page *exchange) (*url.URL, error) {
	switch {
	case w.url != nil:
		return w.nextByURL(page)
	case w.query != nil:
		return w.nextByQuery()
	}
	link := nextLink(page.answer.header.Values("Link"))
	if link == "" {
		return nil, nil
	}
	return resolve(page.answeredAt, link)
}

func resolve(from *url.URL, reference string) (*url.URL, error) {
	address, err := from.Parse(reference)
	if err == nil {
		address, err = outbound.ParseURL(address.String())
	}
	if err != nil {
		return nil, fmt.Errorf("the next page's address, %.200q, cannot be used: %w", reference, err)
	}
	return address, nil
}

func (w *pageWalk) nextByURL(page *exchange) (*url.URL, error) {
	ended, err := w.url.Lacks(w.scope, ownPage.Name)
	if ended || err != nil {
		return nil, err
	}
	text, err := w.url.URL(w.scope)
	if err != nil {
		return nil, err
	}
	text = strings.TrimSpace(text)
	address, err := resolve(page.answeredAt, text)
	// A server's path starts at its root, and one that is written as the step's own URL is starts at the base URL.
	if err == nil && page.via != nil && !httpconn.IsWhole(text) && !page.via.api.Covers(address) {
		return page.via.api.Address(text)
	}
	return address, err
}

// nextByQuery sets the parameters on the first page's address.
func (w *pageWalk) nextByQuery() (*url.URL, error) {
	fill := step.Filler{Scope: w.scope}
	var parameters []step.Pair
	for _, parameter := range w.query {
		ended, err := parameter.value.Lacks(w.scope, ownPage.Name)
		if ended || err != nil {
			return nil, err
		}
		parameters = append(parameters, step.Pair{Name: parameter.name, Value: fill.Text(parameter.value)})
	}
	address := new(*w.first.url)
	others := slices.DeleteFunc(strings.Split(address.RawQuery, "&"), func(pair string) bool {
		encoded, _, _ := strings.Cut(pair, "=")
		name, _ := url.QueryUnescape(encoded) // One that cannot be decoded is none of ours.
		return slices.ContainsFunc(parameters, func(parameter step.Pair) bool { return parameter.Name == name })
	})
	address.RawQuery = withParameters(strings.Join(others, "&"), parameters)
	return address, fill.Err()
}

var (
	// oneLink is a target and its parameters, in which commas and brackets count only outside quotes (RFC 8288).
	oneLink       = regexp.MustCompile(`<([^>]*)>((?:"(?:[^"\\]|\\.)*"|[^",<])*)`)
	linkParameter = regexp.MustCompile(`;\s*([^\s=;]+)\s*=\s*("(?:[^"\\]|\\.)*"|[^;]*)`)
)

// nextLink returns the target whose rel is next, or "".
func nextLink(headers []string) string {
	for _, link := range oneLink.FindAllStringSubmatch(strings.Join(headers, ","), -1) {
		for _, parameter := range linkParameter.FindAllStringSubmatch(link[2], -1) {
			relations := strings.Fields(strings.ToLower(strings.Trim(strings.TrimSpace(parameter[2]), `"'`)))
			if strings.EqualFold(parameter[1], "rel") && slices.Contains(relations, "next") {
				return strings.TrimSpace(link[1])
			}
		}
	}
	return ""
}
