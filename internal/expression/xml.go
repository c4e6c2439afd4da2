package expression

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

var xmlReading = someOptions(map[string]param{"lists": someNames}, "lists")

// An xmlElement is one that is open.
type xmlElement struct {
	name   string
	fields map[string]any
	text   []byte
}

// An xmlReader makes a map of a document: an attribute is "@name", and the text beside attributes or children "#text".
// encoding/xml fetches and expands no entity that a document declares.
type xmlReader struct {
	// lists names the elements that are in a list even where there is only one.
	lists []string
	// open begins with one that stands for the document.
	open  []xmlElement
	built int
}

func fromXML(run *evaluation, args []any) (any, error) {
	if err := run.count(args[0]); err != nil {
		return nil, err
	}
	decoder := xml.NewDecoder(strings.NewReader(strings.TrimPrefix(args[0].(string), "\ufeff")))
	decoder.Entity = xml.HTMLEntity
	// The text is UTF-8 by now, whatever its head says.
	decoder.CharsetReader = func(_ string, text io.Reader) (io.Reader, error) { return text, nil }
	reader := xmlReader{lists: option[[]string](args, "lists", nil), open: []xmlElement{{fields: map[string]any{}}}}
	for {
		// Raw tokens keep a name's prefix, which tells atom:link from link.
		token, err := decoder.RawToken()
		if errors.Is(err, io.EOF) {
			return reader.document()
		}
		if err == nil {
			err = reader.take(token)
		}
		if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
			err = errors.New(syntax.Msg)
		}
		if err != nil {
			line, _ := decoder.InputPos()
			return nil, fmt.Errorf("fromXML(): line %d: %w", line, err)
		}
		if err := run.checkClock(); err != nil {
			return nil, err
		}
	}
}

func xmlName(name xml.Name) string { return strings.TrimPrefix(name.Space+":"+name.Local, ":") }

func (r *xmlReader) take(token xml.Token) error {
	current := &r.open[len(r.open)-1]
	switch token := token.(type) {
	case xml.StartElement:
		return r.begin(token)
	case xml.CharData:
		current.text = append(current.text, token...)
	case xml.EndElement:
		if xmlName(token.Name) != current.name {
			return fmt.Errorf("</%s> closes nothing that is open there", xmlName(token.Name))
		}
		r.open = r.open[:len(r.open)-1]
		r.open[len(r.open)-1].add(current.name, current.value(), slices.Contains(r.lists, current.name))
	}
	return nil
}

func (r *xmlReader) begin(start xml.StartElement) error {
	r.built += rowCost/2 + len(start.Attr)
	if r.built > maxBuilt {
		return errTooBig
	}
	if len(r.open) > maxDepth/2 {
		return errTooDeep
	}
	element := xmlElement{name: xmlName(start.Name)}
	for _, attribute := range start.Attr {
		if name := xmlName(attribute.Name); name != "xmlns" && attribute.Name.Space != "xmlns" {
			element.add("@"+name, attribute.Value, false)
		}
	}
	r.open = append(r.open, element)
	return nil
}

func (e *xmlElement) add(name string, value any, inList bool) {
	if e.fields == nil {
		e.fields = map[string]any{}
	}
	switch earlier := e.fields[name].(type) {
	case []any:
		value = append(earlier, value)
	case nil:
		if inList {
			value = []any{value}
		}
	default:
		value = []any{earlier, value}
	}
	e.fields[name] = value
}

func (e *xmlElement) value() any {
	text := strings.TrimSpace(string(e.text))
	if e.fields == nil {
		return text
	}
	if text != "" {
		e.fields["#text"] = text
	}
	return e.fields
}

func (r *xmlReader) document() (any, error) {
	last := r.open[len(r.open)-1]
	switch {
	case len(r.open) > 1:
		return nil, fmt.Errorf("fromXML(): the text ends before <%s> is closed", last.name)
	case len(last.fields) == 0:
		return nil, errors.New("fromXML() was given text that has no XML element")
	case strings.TrimSpace(string(last.text)) != "":
		return nil, errors.New("fromXML(): there is text outside the document's element")
	}
	return last.fields, nil
}
