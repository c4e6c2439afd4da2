package flow

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// YAML returns the document as a person would write it. Parse reads it back unchanged.
func (d Document) YAML() []byte {
	root := jsonTree(d.JSON())
	style(root, "")
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := encoder.Encode(root); err != nil {
		panic(fmt.Errorf("a flow document cannot be written as YAML: %w", err))
	}
	return out.Bytes()
}

var (
	// oldYAMLValue matches text that YAML 1.1 readers take for a boolean, a merge or a number in base 60.
	oldYAMLValue = regexp.MustCompile(`^(?i:y|n|yes|no|on|off|<<|[0-9]+(:[0-9]+)+)$`)
	// blockText matches lines of text that a literal block holds without an indentation hint.
	blockText = regexp.MustCompile(`^[^\s\x{85}\x{2028}\x{2029}][^\r\x{85}\x{2028}\x{2029}]*$`)
)

// style puts rules and short lists on one line each and scripts in blocks.
func style(node *yaml.Node, field string) {
	switch node.Kind {
	case yaml.MappingNode:
		if field == "rules" || field == "alerts" || field == "retry" || field == "lock" {
			node.Style = yaml.FlowStyle
		}
		for pair := range slices.Chunk(node.Content, 2) {
			style(pair[0], "")
			style(pair[1], pair[0].Value)
		}
	case yaml.SequenceNode:
		width := 0
		onlyScalars := true
		for _, item := range node.Content {
			style(item, field)
			width += len(item.Value) + 2
			if item.Kind != yaml.ScalarNode {
				onlyScalars = false
			}
		}
		if onlyScalars && width < 80 {
			node.Style = yaml.FlowStyle
		}
	default:
		if strings.Contains(node.Value, "\n") && blockText.MatchString(node.Value) {
			node.Style = yaml.LiteralStyle
		} else if strings.ContainsAny(node.Value, "\n\r\u0085\u2028\u2029") || oldYAMLValue.MatchString(node.Value) {
			node.Style = yaml.DoubleQuotedStyle
		}
	}
}
