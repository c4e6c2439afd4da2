package importer

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"strconv"
	"strings"

	"belfry/internal/flow"
	httpstep "belfry/internal/step/http"
)

const (
	// pageItems is what n8n makes of an answer: an item for each entry of a list, and otherwise one.
	pageItems = `type($.page.body) == "array" ? $.page.body : $.page.body == "" ? [] : [$.page.body]`
	emptyPage = `$.page.body in [nil, false, "", 0] || $.page.body == []`
)

var (
	responsePath = regexp.MustCompile(`^\$response\??\.(body|headers|statusCode)\b`)
	// pageCounter is $pageCount, perhaps times a number, and perhaps plus one.
	pageCounter = regexp.MustCompile(`^\$pageCount(?:\s*\*\s*(\d{1,6}))?(?:\s*\+\s*(\d{1,6}))?$`)
	compared    = regexp.MustCompile(`^(.+?)\s*(===?|!==?|>=|<=|<|>)\s*(.+)$`)
)

// paginate translates the option of that name, or says why it cannot.
func (s *scope) paginate(step *flow.Step) {
	option, isSet := s.vertex.Parameters.get("options.pagination.pagination").(map[string]any)
	p := params(option)
	mode := p.choice("paginationMode", "updateAParameterInEachRequest")
	if !isSet || mode == "off" {
		return
	}
	request := step.Spec.(*httpstep.HTTP)
	paging := &httpstep.Paginate{Items: pageItems, Max: httpstep.MostPages}
	last, err := lastPage(p)
	if interval, _ := p.number("requestInterval", 0); interval > 0 {
		err = errors.New("with a pause between them")
	}
	if format := s.responseFormat(); s.wantsFullResponse() || format != "json" && format != "autodetect" || step.ForEach != "" {
		err = errors.New("for each item, or keeps more of them than their JSON")
	}
	if err == nil && mode == "responseContainsNextURL" {
		paging.URL, err = nextURL(p.text("nextURL", ""), last)
	} else if err == nil {
		err = s.pageParameters(request, paging, p.list("parameters.parameters"), last)
	}
	if err != nil {
		s.fail("it follows pages %w", err)
		return
	}
	request.Paginate = paging
	// n8n's timeout was for each page.
	step.Timeout = "1h"
	s.vertex.list = "$.steps." + step.ID + ".items"
	s.vertex.item = itemAt("$.item")
}

// lastPage returns the condition under which there is no further page.
func lastPage(p params) (string, error) {
	last := emptyPage
	switch p.choice("paginationCompleteWhen", "responseIsEmpty") {
	case "responseIsEmpty":
	case "other":
		var known bool
		last, known = pageCondition(soleJavaScript(p.text("completeExpression", "")))
		if !known {
			return "", errors.New("until an expression with no exact equivalent is true")
		}
	default:
		return "", errors.New("until a status code")
	}
	if !p.flag("limitPagesFetched") {
		return last, nil
	}
	// n8n stops at its limit without failing, which max would do.
	most, err := p.number("maxRequests", 100)
	if err != nil || most < 1 {
		return "", errors.New("up to a computed limit")
	}
	return fmt.Sprintf("%s || $.page.number >= %d", last, int(most)), nil
}

// soleJavaScript returns the expression that is the whole of a parameter, or "".
func soleJavaScript(value string) string {
	match := wholeExpression.FindStringSubmatch(strings.TrimSpace(strings.TrimPrefix(value, "=")))
	if match == nil || !strings.HasPrefix(value, "=") {
		return ""
	}
	return match[1]
}

// pageValue translates a path into $response, which is nil where it is absent.
func pageValue(js string) (expr string, known bool) {
	root := responsePath.FindStringSubmatch(js)
	if root == nil {
		return "", false
	}
	expr = "$.page." + strings.Replace(root[1], "statusCode", "status", 1)
	rest, counted := strings.CutSuffix(js[len(root[0]):], ".length")
	for rest != "" {
		m := member.FindStringSubmatch(rest)
		switch {
		case m == nil:
			return "", false
		case m[2] != "":
			expr += "[" + m[2] + "]"
		default:
			expr += accessor(m[1] + unquote(m[3]))
		}
		rest = rest[len(m[0]):]
	}
	if counted {
		return "len(" + expr + ")", true
	}
	return "(" + expr + " ?? nil)", true
}

// pageCondition translates a path, its negation, or its comparison with another or with a constant.
func pageCondition(js string) (expr string, known bool) {
	path, negated := strings.CutPrefix(js, "!")
	if value, known := pageValue(strings.TrimSpace(path)); known && negated {
		return value + ` in [nil, false, "", 0]`, true
	} else if known {
		return value + ` not in [nil, false, "", 0]`, true
	}
	m := compared.FindStringSubmatch(js)
	if m == nil {
		return "", false
	}
	left, leftKnown := pageValue(m[1])
	right, rightKnown := pageValue(m[3])
	if m[3] == "null" || m[3] == "undefined" {
		right = "nil"
	} else if constant.MatchString(m[3]) {
		right = m[3]
	} else if !rightKnown {
		return "", false
	}
	return left + " " + m[2][:min(len(m[2]), 2)] + " " + right, leftKnown
}

func unless(last, value string) string { return "{{ " + last + " ? nil : " + value + " }}" }

func nextURL(parameter, last string) (string, error) {
	value, known := pageValue(soleJavaScript(parameter))
	if !known {
		return "", errors.New("by a URL that is more than a path into the answer")
	}
	return unless(last, value), nil
}

// pageParameters sets those of the query or of the JSON body. The request gets what n8n sent for the first page, when $pageCount was 0.
func (s *scope) pageParameters(request *httpstep.HTTP, paging *httpstep.Paginate, list []params, last string) error {
	body, hasBody := request.JSON.(map[string]any)
	place := "qs"
	if hasBody && len(list) > 0 && list[0].choice("type", "qs") == "body" {
		place = "body"
	}
	first, next, err := s.pageValues(list, place, last)
	if err != nil {
		return err
	}
	if place == "body" {
		maps.Copy(body, first)
		paging.JSON = next
		return nil
	}
	for name, value := range request.Query {
		if first[name] == nil {
			first[name] = value
		}
	}
	request.Query = texts(first)
	paging.Query = texts(next)
	return nil
}

// pageValues returns the parameters of the first page, and those that change for the next. All must be in one place.
func (s *scope) pageValues(list []params, place, last string) (first, next map[string]any, err error) {
	first = map[string]any{}
	next = map[string]any{}
	for _, parameter := range list {
		name := parameter.choice("name", "")
		js := soleJavaScript(parameter.text("value", ""))
		value, isPath := pageValue(js)
		counter := pageCounter.FindStringSubmatch(js)
		switch {
		case parameter.choice("type", "qs") != place || name == "" || strings.HasPrefix(name, "="):
			return nil, nil, errors.New("by parameters that are not all fixed ones of the query, or of a JSON body")
		case isPath:
			next[name] = unless(last, value)
		case counter != nil:
			// The pattern leaves only digits, or nothing for 0.
			offset, _ := strconv.Atoi(counter[2])
			first[name] = json.Number(strconv.Itoa(offset))
			next[name] = unless(last, strings.Replace(js, "$pageCount", "$.page.number", 1))
		case !strings.Contains(js, "$response") && !strings.Contains(js, "$pageCount"):
			first[name] = s.template(parameter.text("value", ""))
		default:
			return nil, nil, errors.New("by a parameter with no exact equivalent")
		}
	}
	if len(next) == 0 {
		return nil, nil, errors.New("by no parameter that changes")
	}
	return first, next, nil
}
