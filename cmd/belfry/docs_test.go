package main

import (
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/alecthomas/kong"
	"github.com/danielgtaylor/huma/v2"
	"go.yaml.in/yaml/v3"

	"belfry/internal/flow"
	"belfry/internal/importer"
	"belfry/web/api"
	"belfry/web/webtest"
)

// An example is a fenced block, or inline code, whose language is then "".
type example struct{ page, language, text string }

var (
	fenced = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```$")
	inline = regexp.MustCompile("`([^`]+)`")
)

func examples(t *testing.T) (all []example) {
	t.Helper()
	pages, _ := filepath.Glob("../../docs/*.md")
	readme, _ := filepath.Glob("../../README.md")
	for _, page := range append(pages, readme...) {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, block := range fenced.FindAllStringSubmatch(string(text), -1) {
			all = append(all, example{filepath.Base(page), cmp.Or(block[1], "text"), block[2]})
		}
		for _, code := range inline.FindAllStringSubmatch(fenced.ReplaceAllString(string(text), ""), -1) {
			all = append(all, example{filepath.Base(page), "", strings.ReplaceAll(code[1], "\n", " ")})
		}
	}
	return all
}

// atLeast keeps a change in how the pages are written from turning a test into one that checks nothing.
func atLeast(t *testing.T, least, checked int) {
	t.Helper()
	if checked < least {
		t.Errorf("only %d examples were found", checked)
	}
}

// asFlow builds a whole flow around an example of a flow, or of its triggers, rules or steps.
// It returns nil for another program's configuration.
func asFlow(value any) map[string]any {
	list, isList := value.([]any)
	if !isList {
		list = []any{value}
	}
	first, _ := append(list, nil)[0].(map[string]any)
	has := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return first[name] != nil })
	}
	document := map[string]any{"name": "Example", "steps": []any{map[string]any{"id": "step", "set": map[string]any{}}}}
	switch {
	case has("apiVersion", "services", "jobs", "scrape_configs", "groups"):
		return nil
	case has("triggers", "steps", "alerts", "keep") && !isList:
		maps.Copy(document, first)
	case has("kind"):
		document["triggers"] = []any{map[string]any{"id": "trigger", "rules": list}}
	case has("rules"):
		if !has("id") {
			first["id"] = "trigger"
		}
		document["triggers"] = list
	case has("http", "command", "condition", "set", "wait", "notify"):
		document["steps"] = list
	default:
		return nil
	}
	return document
}

func TestFlowsInTheDocsAreValid(t *testing.T) {
	schema, registry := api.FlowSchema()
	checked := 0
	for _, e := range examples(t) {
		var value any
		if e.language != "yaml" && e.language != "json" && !strings.HasPrefix(e.text, "{kind:") {
			continue
		} else if err := yaml.Unmarshal([]byte(e.text), &value); err != nil {
			t.Errorf("%s: %v in\n%s", e.page, err, e.text)
		}
		whole := asFlow(value)
		if whole == nil {
			continue
		}
		checked++
		source, _ := yaml.Marshal(whole)
		document, err := flow.Parse(source)
		if err == nil {
			err = flow.Validate(document, flow.Env{Now: time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)}).Err()
		}
		if err != nil {
			t.Errorf("%s: %v in\n%s", e.page, err, e.text)
			continue
		}
		var result huma.ValidateResult
		_ = json.Unmarshal(document.JSON(), &value)
		if huma.Validate(registry, schema, huma.NewPathBuffer(nil, 0), huma.ModeWriteToServer, value, &result); result.Errors != nil {
			t.Errorf("%s: the JSON Schema refuses %v in\n%s", e.page, result.Errors, e.text)
		}
	}
	atLeast(t, 2, checked)
}

func TestCrontabsInTheDocsBecomeTheFlowShownNext(t *testing.T) {
	all, checked := examples(t), 0
	for i, e := range all {
		if e.language != "crontab" {
			continue
		}
		checked++
		result, err := importer.Read([]byte(e.text), importer.Options{})
		if err != nil {
			t.Fatal(err)
		}
		if got := string(result.Flows[0].Document().YAML()); got != all[i+1].text {
			t.Errorf("%s: the crontab becomes\n%s", e.page, got)
		}
	}
	atLeast(t, 1, checked)
}

var (
	invocation = regexp.MustCompile(`(?m)(?:^(?:\$ |\w+=\S+ )*|\| |\(|go run |ExecStart=)(?:\S*/)?belfry((?: +(?:"[^"]*"|'[^']*'|[^\s"'|<>#);&]+))+)`)
	shellWord  = regexp.MustCompile(`"[^"]*"|'[^']*'|\S+`)
)

func TestCommandsInTheDocsParse(t *testing.T) {
	mentioned, checked := map[string]bool{}, 0
	for _, e := range examples(t) {
		for _, call := range invocation.FindAllStringSubmatch(strings.ReplaceAll(e.text, "\\\n", " "), -1) {
			var args []string
			for _, word := range shellWord.FindAllString(call[1], -1) {
				args = append(args, strings.Trim(word, `"'`))
			}
			checked++
			mentioned[args[0]] = true
			// Prose names commands without their arguments, so only blocks have to be whole.
			parsed, err := kong.Trace(kong.Must(&commands{}), args)
			if err == nil {
				err = parsed.Error
			}
			if err == nil && e.language != "" && !slices.Contains(args, "--help") {
				_, err = kong.Must(&commands{}).Parse(args)
			}
			if err != nil && (e.language != "" || strings.Contains(err.Error(), "unknown flag") || strings.Contains(err.Error(), "unexpected argument")) {
				t.Errorf("%s: belfry%s: %v", e.page, call[1], err)
			}
		}
	}
	for _, command := range kong.Must(&commands{}).Model.Children {
		if !command.Hidden && !mentioned[command.Name] {
			t.Errorf("no page mentions belfry %s", command.Name)
		}
	}
	atLeast(t, 20, checked)
}

func TestVariablesInTheDocsExist(t *testing.T) {
	known, checked := map[string]bool{}, 0
	for _, command := range kong.Must(&commands{}, kong.DefaultEnvars("BELFRY")).Model.Leaves(false) {
		for _, flag := range command.Flags {
			for _, name := range flag.Envs {
				known[name] = true
			}
		}
	}
	for _, e := range examples(t) {
		for _, name := range regexp.MustCompile(`\bBELFRY_[A-Z_]*[A-Z]\b`).FindAllString(e.text, -1) {
			if checked++; !known[name] && !strings.HasPrefix(name, "BELFRY_TEST_") && !strings.HasPrefix(name, "BELFRY_RUN_") {
				t.Errorf("%s: no flag has the variable %s", e.page, name)
			}
		}
	}
	atLeast(t, 3, checked)
}

func TestOperationsInTheDocsExist(t *testing.T) {
	var routes []*regexp.Regexp
	for _, route := range webtest.New(t).Server.Routes() {
		path := regexp.MustCompile(`:\w+`).ReplaceAllString(regexp.QuoteMeta(strings.TrimPrefix(route.Path, api.Prefix)), `[^/]+`)
		routes = append(routes, regexp.MustCompile("^"+route.Method+" (?:"+api.Prefix+")?"+path+`(\?.*)?$`))
	}
	checked := 0
	for _, e := range examples(t) {
		if !regexp.MustCompile(`^(GET|PUT|POST|DELETE) /\S+$`).MatchString(e.text) {
			continue
		}
		if checked++; !slices.ContainsFunc(routes, func(route *regexp.Regexp) bool { return route.MatchString(e.text) }) {
			t.Errorf("%s: there is no route %s", e.page, e.text)
		}
	}
	atLeast(t, 20, checked)
}
