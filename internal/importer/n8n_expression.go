package importer

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"belfry/internal/flow"
)

const quoted = `"[^"\\]*"|'[^'\\]*'`

var (
	embedded        = regexp.MustCompile(`(?s)\{\{\s*(.*?)\s*\}\}`)
	wholeExpression = regexp.MustCompile(`(?s)^\{\{\s*(.*?)\s*\}\}$`)
	constant        = regexp.MustCompile(`^(-?\d+(\.\d+)?|true|false|` + quoted + `)$`)
	// itemRoot matches the ways to name an item: the node's input, or another node's output.
	itemRoot = regexp.MustCompile(`^(?:\$json\b|(?:\$input|\$\((` + quoted + `)\))\.(?:item|first\(\)|last\(\))\.json\b|\$node\[(` + quoted + `)\]\.json\b)`)
	member   = regexp.MustCompile(`^(?:\??\.([A-Za-z_]\w*)|\[(\d+)\]|\[(` + quoted + `)\])`)
	word     = regexp.MustCompile(`^[A-Za-z_]\w*$`)
)

var contextPaths = map[string]string{"$execution.id": "string($.run.id)", "$workflow.name": "$.flow.name"}

var errWholeMerge = errors.New("it reads the whole of an item that a Set node added to")

// An item gives the expression for a field of a node's output, or for all of it if field is empty.
type item func(field string) (string, error)

// itemAt is the item whose fields are those of one Belfry value.
func itemAt(root string) item {
	return func(field string) (string, error) {
		if field == "" {
			return root, nil
		}
		return root + accessor(field), nil
	}
}

func accessor(field string) string {
	if word.MatchString(field) {
		return "." + field
	}
	return "[" + strconv.Quote(field) + "]"
}

// input is the item that reaches v. Branches that bring different ones cannot be told apart.
func (v *vertex) input() item {
	known := map[string]string{} // Without it, a ladder of branches and joins takes exponential time.
	return func(field string) (string, error) {
		found := known[field]
		if found != "" {
			return found, nil
		}
		for _, from := range v.inputs {
			if from.failsInto(v) {
				return "", errors.New("it reads the item of an error output")
			}
			expr, err := from.item(field)
			if err != nil {
				return "", err
			}
			if found != "" && found != expr {
				return "", errors.New("it reads $json, which comes from more than one node")
			}
			found = expr
		}
		if found == "" {
			return "", errors.New("it reads $json, and nothing comes before it")
		}
		known[field] = found
		return found, nil
	}
}

// A scope translates the expressions of one node. One without an equivalent is marked in its field.
// Of other faults it keeps the first, so that callers can build a whole step and ask once whether it holds.
type scope struct {
	*translation
	vertex *vertex
	in     item
	fault  error
	marked bool
	// list is the step's for_each. runsOnce says that it has none, although its input is a list.
	list     string
	runsOnce bool
}

func (s *scope) fail(format string, args ...any) {
	if s.fault == nil {
		s.fault = fmt.Errorf(format, args...)
	}
}

// mark returns what stands in for something that a person has to translate.
func (s *scope) mark(original string) string {
	s.marked = true
	return flow.Untranslated(withoutCredentials(original))
}

// expression translates JavaScript that is a constant or a path into an item, and marks any other.
func (s *scope) expression(js string) string {
	if constant.MatchString(js) {
		return js
	}
	if path, known := contextPaths[js]; known {
		return path
	}
	if name, found := strings.CutPrefix(js, "$vars."); found && word.MatchString(name) {
		return "$.vars." + name
	}
	root := itemRoot.FindStringSubmatch(js)
	if root == nil {
		return s.mark(js)
	}
	source := s.in
	list := s.list
	if name := unquote(root[1] + root[2]); name != "" {
		from := s.vertices[name]
		if from == nil || from.item == nil {
			return s.mark(js)
		}
		source = from.item
		list = from.list
	}
	// Of a list, only the item in hand can be read.
	if list != "" && (list != s.list || strings.HasSuffix(root[0], "().json")) {
		return s.mark(js)
	}
	rest, counted := strings.CutSuffix(js[len(root[0]):], ".length")
	var field, deeper string
	for rest != "" {
		m := member.FindStringSubmatch(rest)
		switch {
		case m == nil:
			return s.mark(js)
		case m[2] != "":
			deeper += "[" + m[2] + "]"
		case field == "" && deeper == "":
			field = m[1] + unquote(m[3])
		default:
			deeper += accessor(m[1] + unquote(m[3]))
		}
		rest = rest[len(m[0]):]
	}
	if counted && field == "" {
		field = "length"
		counted = false
	}
	expr, err := source(field)
	if err != nil {
		return s.mark(js)
	}
	if deeper == "" {
		expr = cmp.Or(s.textAnswers[expr], expr)
	}
	if counted {
		return "len(" + expr + deeper + ")"
	}
	return expr + deeper
}

// split calls text and expr, in turn, for the parts of a parameter. Only one that starts with "="
// holds expressions.
func (s *scope) split(value string, text, expr func(string)) {
	value, templated := strings.CutPrefix(value, "=")
	done := 0
	fixed := ""
	if templated {
		for _, at := range embedded.FindAllStringSubmatchIndex(value, -1) {
			js := value[at[2]:at[3]]
			fixed += value[done:at[0]]
			done = at[1]
			// Quoted text is only text, and may be a token.
			if constant.MatchString(js) && unquote(js) != js {
				fixed += unquote(js)
				continue
			}
			text(fixed)
			fixed = ""
			expr(s.expression(js))
		}
	}
	text(fixed + value[done:])
}

// template translates a parameter into text with {{ }}.
func (s *scope) template(value string) string {
	var out strings.Builder
	s.split(value,
		func(text string) { out.WriteString(literal(text)) },
		func(expr string) { out.WriteString("{{ " + expr + " }}") })
	return out.String()
}

// sole returns the expression that is the whole of a parameter, if one is.
func (s *scope) sole(value string) (expr string, ok bool) {
	var texts, exprs []string
	s.split(value,
		func(text string) { texts = append(texts, text) },
		func(expr string) { exprs = append(exprs, expr) })
	if len(exprs) != 1 || strings.TrimSpace(strings.Join(texts, "")) != "" {
		return "", false
	}
	return exprs[0], true
}

// structure translates JSON text that may have expressions in it, inside strings or as values.
func (s *scope) structure(value string) any {
	var out strings.Builder
	inString := false
	escaped := false
	s.split(value, func(text string) {
		for i := range len(text) {
			if inString && strings.HasPrefix(text[i:], "{{") {
				s.fail("its JSON has {{ as plain text")
			}
			inString = inString != (text[i] == '"' && !escaped)
			escaped = text[i] == '\\' && !escaped
		}
		out.WriteString(text)
	}, func(expr string) {
		if inString {
			out.WriteString(strings.Trim(asText([]any{"{{ string(" + expr + ") }}"}), `["]`))
		} else {
			out.WriteString(strings.Trim(asText([]any{"{{ " + expr + " }}"}), "[]"))
		}
	})
	var structure any
	decoder := json.NewDecoder(strings.NewReader(out.String()))
	decoder.UseNumber() // Long ids must keep their digits.
	if err := decoder.Decode(&structure); err != nil || decoder.More() {
		s.fail("its JSON is not valid until the expressions in it have run, if then")
	}
	return structure
}
