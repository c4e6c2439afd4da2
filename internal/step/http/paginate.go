package httpstep

import (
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
	URL   string            `json:"url,omitempty" doc:"The next page's address. Without url and query, the Link header's is followed."`
	Query map[string]string `json:"query,omitempty" doc:"Parameters to set for the next page. One that is null or empty ends the list."`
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
				Hint: "The step's output gains items, with those of all pages. The answer's Link header leads to the next, unless you give a URL or parameters.",
			},
			stepform.Line{Path: "http.paginate.url", Label: "Next page's URL", Value: &p.URL, Placeholder: "{{ $.page.body.next ?? null }}"},
			stepform.Pairs{
				Path: "http.paginate.query", Label: "Or the next page's parameters", Noun: "Page parameter", Value: &p.Query,
				Hint: "Such as cursor and {{ $.page.body.next_cursor ?? null }}. A null or empty value ends the list.",
			},
			stepform.Count{Path: "http.paginate.max", Label: "Most pages", Value: &p.Max, Placeholder: strconv.Itoa(defaultPages), Hint: "A longer list fails the step."},
		},
		AfterRead: func() {
			h.Paginate = p
			if p.Items == "" && p.URL == "" && len(p.Query) == 0 && p.Max == 0 {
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
	}
	return "By the Link header"
}

func (p *Paginate) templates(visit step.Visitor) {
	visit = visit.With(ownPage)
	visit.Expression("http.paginate.items", &p.Items)
	visit.Text("http.paginate.url", &p.URL)
	visit.Pairs("http.paginate.query", p.Query)
}

func (p *Paginate) check(check *step.Checker) {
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

// readsPage is true too for text that cannot be read, as that has a problem of its own.
func readsPage(text string) bool {
	refs, err := step.Source{Text: text}.Refs()
	return err != nil || slices.ContainsFunc(refs, func(ref expression.Ref) bool { return ref.Touches(ownPage.Name) })
}

// A paging is a compiled Paginate. With neither url nor query, it follows links.
type paging struct {
	items *expression.Expression
	url   *expression.Template
	query []pageParameter
	max   int
}

type pageParameter struct {
	name  string
	value expression.Template
}

func (p *Paginate) compile(compile *step.Compiler) *paging {
	compiled := &paging{items: compile.Expression(p.Items), max: p.Max}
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
