package httpstep

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"belfry/internal/expression"
	"belfry/internal/format"
	"belfry/internal/step"
	"belfry/internal/stepform"
)

const (
	defaultPages = 100
	// MostPages is the highest max.
	MostPages = 10_000
)

var ownPage = &step.Own{Name: "page", Fields: []string{"status", "headers", "body", "number"}}

// Paginate says how the pages of a list are fetched.
type Paginate struct {
	Items string            `json:"items" doc:"An expression for one page's items. $.page has its status, headers, body and number."`
	URL   string            `json:"url,omitempty" doc:"The next page's address. Without url, query and json, the Link header's is followed."`
	Query map[string]string `json:"query,omitempty" doc:"Parameters to set for the next page. One that is null or empty ends the list."`
	JSON  any               `json:"json,omitempty" doc:"Fields to set in the step's JSON body for the next page. One that is null or empty ends the list."`
	Max   int               `json:"max,omitempty" doc:"A list with more pages than this fails the step. By default 100."`
}

func (h *HTTP) pagingForm() stepform.Control {
	p := h.Paginate
	if p == nil {
		p = &Paginate{}
	}
	return stepform.Fold{
		Path: "http.paginate", Title: "Fetch every page", Summary: h.Paginate.summary(),
		Controls: []stepform.Control{
			stepform.Line{
				Path: "http.paginate.items", Label: "Items on a page", Value: &p.Items, Placeholder: "$.page.body.data",
				Hint: "The step's output gains items, with those of all pages. The answer's Link header leads to the next, unless you fill in a field below.",
			},
			stepform.Line{Path: "http.paginate.url", Label: "Next page's URL", Value: &p.URL, Placeholder: "{{ $.page.body.next ?? null }}"},
			stepform.Pairs{
				Path: "http.paginate.query", Label: "Or the next page's parameters", Noun: "Page parameter", Value: &p.Query,
				Hint: "Such as cursor and {{ $.page.body.next_cursor ?? null }}. A null or empty value ends the list.",
			},
			stepform.JSON{
				Path: "http.paginate.json", Label: "Or the next page's JSON fields", Value: &p.JSON, Rows: 2,
				Placeholder: `{"cursor": "{{ $.page.body.next_cursor ?? null }}"}`, Hint: "They are set in the request's JSON body.",
			},
			stepform.Count{Path: "http.paginate.max", Label: "Most pages", Value: &p.Max, Placeholder: strconv.Itoa(defaultPages), Hint: "A longer list fails the step."},
		},
		AfterRead: func() {
			h.Paginate = p
			if p.Items == "" && p.URL == "" && len(p.Query) == 0 && p.JSON == nil && p.Max == 0 {
				h.Paginate = nil
			}
		},
	}
}

func (p *Paginate) summary() string {
	switch {
	case p == nil:
		return "No, one request"
	case p.URL != "":
		return "By URL"
	case len(p.Query) > 0:
		return "By " + format.Joined(slices.Sorted(maps.Keys(p.Query)), "and")
	case p.JSON != nil:
		return "By the JSON body"
	}
	return "By the Link header"
}

func (p *Paginate) templates(visit step.Visitor) {
	visit = visit.With(ownPage)
	visit.Expression("http.paginate.items", &p.Items)
	visit.Text("http.paginate.url", &p.URL)
	visit.Pairs("http.paginate.query", p.Query)
	visit.Structure("http.paginate.json", &p.JSON)
}

// check is given the step's own JSON body.
func (p *Paginate) check(check *step.Checker, firstBody any) {
	if p.JSON != nil {
		check.AddError("http.paginate.json", p.checkJSON(firstBody))
	}
	if p.URL != "" && len(p.Query) > 0 {
		check.Add("http.paginate.url", "give url or query, not both")
	}
	if p.URL != "" && !readsPage(p.URL) {
		check.Add("http.paginate.url", "this is the same for every page; read the next from $.page, as in {{ $.page.body.next }}")
	}
	if len(p.Query) > 0 && !slices.ContainsFunc(slices.Collect(maps.Values(p.Query)), readsPage) {
		first := slices.Sorted(maps.Keys(p.Query))[0]
		check.Add("http.paginate.query."+first, "this is the same for every page; read the next from $.page, as in {{ $.page.body.cursor }}")
	}
	if p.Max < 0 || p.Max > MostPages {
		check.Add("http.paginate.max", "give a number from 1 to %s", format.Count(MostPages))
	}
}

func (p *Paginate) checkJSON(firstBody any) error {
	_, isObject := p.JSON.(map[string]any)
	_, firstIsList := firstBody.([]any)
	switch {
	case p.URL != "" || len(p.Query) > 0:
		return errors.New("give only one of url, query and json")
	case !isObject:
		return errors.New(`give the fields as an object, as in {"cursor": "{{ $.page.body.cursor }}"}`)
	case firstBody == nil || firstIsList:
		return errors.New("the step needs a JSON body that is an object to set these in, even if that is only {}")
	case !slices.ContainsFunc(leavesOf[string](p.JSON), readsPage):
		return errors.New("this is the same for every page; read the next from $.page, as in {{ $.page.body.cursor }}")
	}
	return nil
}

// leavesOf lists every T in a structure, in the order of their names.
func leavesOf[T any](structure any) (leaves []T) {
	switch value := structure.(type) {
	case T:
		return []T{value}
	case []any:
		for _, item := range value {
			leaves = append(leaves, leavesOf[T](item)...)
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			leaves = append(leaves, leavesOf[T](value[name])...)
		}
	}
	return leaves
}

// readsPage is true too for text that cannot be read, as that has a problem of its own.
func readsPage(text string) bool {
	refs, err := step.Source{Text: text}.Refs()
	return err != nil || slices.ContainsFunc(refs, func(ref expression.Ref) bool { return ref.Touches(ownPage.Name) })
}

// A paging is a compiled Paginate. With no url, query or json, it follows links.
type paging struct {
	items *expression.Expression
	url   *expression.Template
	query []pageParameter
	json  any
	max   int
}

type pageParameter struct {
	name  string
	value expression.Template
}

func (p *Paginate) compile(compile *step.Compiler) *paging {
	compiled := &paging{items: compile.Expression(p.Items), json: compile.Structure(p.JSON), max: p.Max}
	if compiled.max < 1 {
		compiled.max = defaultPages
	}
	if strings.TrimSpace(p.URL) != "" {
		compiled.url = new(compile.Text(p.URL))
	}
	for _, name := range slices.Sorted(maps.Keys(p.Query)) {
		compiled.query = append(compiled.query, pageParameter{name: name, value: compile.Text(p.Query[name])})
	}
	return compiled
}
