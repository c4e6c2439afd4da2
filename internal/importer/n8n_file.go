package importer

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"belfry/internal/problem"
)

// A workflow is the part of an n8n export that matters here.
type workflow struct {
	Name     string  `json:"name"`
	Nodes    []*node `json:"nodes"`
	Settings params  `json:"settings"`
	// StaticData is what its nodes remember between runs: an object, or one written as text.
	StaticData  any   `json:"staticData"`
	Tags        []any `json:"tags"`
	Connections map[string]struct {
		// Main holds the targets of each output.
		Main [][]struct {
			Node string `json:"node"`
		} `json:"main"`
	} `json:"connections"`
}

type node struct {
	Name             string  `json:"name"`
	Type             string  `json:"type"`
	Version          float64 `json:"typeVersion"`
	Parameters       params  `json:"parameters"`
	Credentials      params  `json:"credentials"`
	Disabled         bool    `json:"disabled"`
	ExecuteOnce      bool    `json:"executeOnce,omitempty"`
	RetryOnFail      bool    `json:"retryOnFail"`
	MaxTries         *int    `json:"maxTries"`
	WaitBetweenTries *int    `json:"waitBetweenTries"`
	OnError          string  `json:"onError"`
	ContinueOnFail   bool    `json:"continueOnFail"`
}

// kind is the type of one of n8n's own nodes without its package, or the whole type of any other.
func (n *node) kind() string { return strings.TrimPrefix(n.Type, "n8n-nodes-base.") }

// decodeWorkflows reads one workflow, or the list that "n8n export:workflow --all" writes.
func decodeWorkflows(text string) ([]workflow, error) {
	workflows := make([]workflow, 1)
	var target any = &workflows[0]
	if strings.HasPrefix(strings.TrimSpace(text), "[") {
		target = &workflows
	}
	err := json.Unmarshal([]byte(text), target)
	lineAt := func(offset int64) int { return 1 + strings.Count(text[:min(int(offset), len(text))], "\n") }
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, problem.List{{Path: "file", Line: lineAt(syntax.Offset), Message: "the file is not valid JSON: " + syntax.Error()}}
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return nil, problem.List{{Path: "file", Line: lineAt(mismatch.Offset),
			Message: fmt.Sprintf("the file is not an n8n export: n8n writes no %s at %q", mismatch.Value, mismatch.Field)}}
	}
	if err != nil {
		return nil, problem.New("file", "the file is not an n8n export: %v", err)
	}
	return workflows, nil
}

// params is a JSON object. n8n leaves out whatever equals its default, so each reader takes one.
// Paths are names joined by dots.
type params map[string]any

func (p params) get(path string) any {
	var value any = map[string]any(p)
	for name := range strings.SplitSeq(path, ".") {
		object, _ := value.(map[string]any)
		value = object[name]
	}
	return value
}

// text returns a string as written, "=" and all.
func (p params) text(path, fallback string) string {
	value := p.get(path)
	if value == nil {
		return fallback
	}
	return asText(value)
}

// choice returns a value that is the same on every run. An expression that is not comes back as written.
func (p params) choice(path, fallback string) string {
	text := p.text(path, fallback)
	inner, ok := strings.CutPrefix(text, "=")
	if !ok {
		return text
	}
	inner = strings.TrimSpace(inner)
	if !strings.Contains(inner, "{{") {
		return inner
	}
	if m := wholeExpression.FindStringSubmatch(inner); m != nil && constant.MatchString(m[1]) {
		return unquote(m[1])
	}
	return text
}

func (p params) flag(path string) bool { return p.choice(path, "") == "true" }

func (p params) number(path string, fallback float64) (float64, error) {
	if p.get(path) == nil {
		return fallback, nil
	}
	const largest = 1e9
	n, err := strconv.ParseFloat(strings.TrimSpace(p.choice(path, "")), 64)
	if err != nil || !(n >= -largest && n <= largest) {
		return fallback, fmt.Errorf("%s is %s, not a fixed number", path, title(p.text(path, "")))
	}
	return n, nil
}

func (p params) list(path string) []params {
	items, _ := p.get(path).([]any)
	objects := make([]params, len(items))
	for i, item := range items {
		objects[i], _ = item.(map[string]any)
	}
	return objects
}

func asText(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case string:
		return value
	}
	encoded, _ := json.Marshal(value) // It was decoded from JSON.
	return string(encoded)
}
