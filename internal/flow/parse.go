package flow

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"belfry/internal/problem"
)

// The limits of one document.
const (
	MaxBytes    = 1 << 20
	MaxTriggers = 50
	MaxRules    = 50
	MaxSteps    = 200
)

const tooLarge = "the document is larger than the limit of 1 MiB"

// Parse reads a document in YAML or JSON. It refuses what a Document cannot hold (bad syntax,
// unknown fields, wrong types, too much) with a problem.List; invalid values are Validate's business.
func Parse(source []byte) (Document, error) {
	var doc Document
	root, problems := syntaxTree(source)
	if problems != nil {
		return doc, problems
	}
	b := binder{budget: 2 * MaxBytes}
	b.bind(root, reflect.ValueOf(&doc).Elem(), "", 0)
	if b.problems == nil && len(doc.Steps) <= MaxSteps {
		doc.linkInOrder()
	}
	if b.problems == nil {
		b.problems = locate(root, doc.CheckLimits())
	}
	if b.problems != nil {
		return Document{}, b.problems
	}
	return doc, nil
}

// CheckLimits names the limits that the document is past.
func (d Document) CheckLimits() problem.List {
	var problems problem.List
	if len(d.Triggers) > MaxTriggers {
		problems.Add("triggers", "%d triggers are more than the limit of %d", len(d.Triggers), MaxTriggers)
	}
	for i, t := range d.Triggers {
		if len(t.Rules) > MaxRules {
			problems.Add(fmt.Sprintf("triggers[%d].rules", i), "%d rules are more than the limit of %d a trigger", len(t.Rules), MaxRules)
		}
	}
	if len(d.Steps) > MaxSteps {
		problems.Add("steps", "%d steps are more than the limit of %d", len(d.Steps), MaxSteps)
	}
	if len(d.JSON()) > MaxBytes {
		problems.Add("", tooLarge)
	}
	return problems
}

// Locate returns the problems with the lines of source that their paths lead to.
func Locate(source []byte, problems problem.List) problem.List {
	root, unreadable := syntaxTree(source)
	if unreadable != nil {
		return problems
	}
	return locate(root, problems)
}

func locate(root *yaml.Node, problems problem.List) problem.List {
	problems = slices.Clone(problems)
	for i, p := range problems {
		node := root
		for _, name := range strings.FieldsFunc(p.Path, func(r rune) bool { return strings.ContainsRune(".[]", r) }) {
			label, value := child(node, name)
			if value == nil {
				break
			}
			node = value
			problems[i].Line = label.Line
		}
	}
	return problems
}

// child finds a field or an item, and the node that marks where it begins.
func child(node *yaml.Node, name string) (label, value *yaml.Node) {
	if node.Kind == yaml.MappingNode {
		for pair := range slices.Chunk(node.Content, 2) {
			if pair[0].Value == name {
				return pair[0], pair[1]
			}
		}
	} else if i, err := strconv.Atoi(name); err == nil && i >= 0 && i < len(node.Content) {
		return node.Content[i], node.Content[i]
	}
	return nil, nil
}

func syntaxTree(source []byte) (*yaml.Node, problem.List) {
	if len(source) > MaxBytes {
		return nil, problem.New("", tooLarge)
	}
	// JSON is not quite a subset of YAML: surrogate pairs and some uses of tabs differ.
	source = bytes.TrimPrefix(source, []byte("\ufeff"))
	if json.Valid(source) {
		return jsonTree(source), nil
	}
	var root *yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(source))
	for {
		var doc yaml.Node
		switch err := decoder.Decode(&doc); {
		case errors.Is(err, io.EOF) && root == nil:
			return nil, problem.New("", "the document is empty")
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, syntaxProblem(err, source)
		case isNull(doc.Content[0]):
		case root != nil:
			return nil, problem.List{{Line: doc.Line, Message: "a second document begins here; keep one flow to a file"}}
		default:
			root = doc.Content[0]
		}
	}
}

var yamlError = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)

func syntaxProblem(err error, source []byte) problem.List {
	match := yamlError.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(match[1])
	message := strings.Replace(match[2], "found character that cannot start any token",
		"found a character that cannot start a value; indent with spaces, not tabs, and quote text that starts with @, % or `", 1)
	if before, _, found := bytes.Cut(source, []byte("\u00a0")); found {
		message += fmt.Sprintf("; line %d has a no-break space, which does not count as a space", 1+bytes.Count(before, []byte("\n")))
	}
	return problem.List{{Line: line, Message: "not valid YAML or JSON: " + message}}
}

// jsonTree turns valid JSON into the tree that the same document in YAML gives.
func jsonTree(source []byte) *yaml.Node {
	decoder := json.NewDecoder(bytes.NewReader(source))
	decoder.UseNumber()
	top := &yaml.Node{}
	open := []*yaml.Node{top}
	line := 1
	counted := int64(0)
	for {
		token, err := decoder.Token()
		if err != nil {
			return top.Content[0]
		}
		line += bytes.Count(source[counted:decoder.InputOffset()], []byte("\n"))
		counted = decoder.InputOffset()
		if token == json.Delim('}') || token == json.Delim(']') {
			open = open[:len(open)-1]
			continue
		}
		node := &yaml.Node{Kind: yaml.ScalarNode, Line: line}
		parent := open[len(open)-1]
		parent.Content = append(parent.Content, node)
		switch token := token.(type) {
		case json.Delim:
			node.Kind = yaml.MappingNode
			if token == '[' {
				node.Kind = yaml.SequenceNode
			}
			open = append(open, node)
		case string:
			node.Tag = "!!str"
			node.Value = token
		case nil:
			node.Value = "null"
		default:
			node.Value = fmt.Sprint(token)
		}
	}
}
