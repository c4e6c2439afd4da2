package format

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
)

// A JSONList is a field whose items are made one at a time, as they are written.
type JSONList struct {
	Name   string
	Length int
	Item   func(index int) any
}

// WriteJSONLists writes one object with the fields of head and then the lists, and never holds more than one item.
// An indent of "" gives a single line.
func WriteJSONLists(w io.Writer, indent string, head any, lists ...JSONList) error {
	out := bufio.NewWriter(w)
	fields, err := encodeJSON(head, "", indent)
	if err != nil {
		return err
	}
	fields = bytes.TrimSpace(bytes.TrimSuffix(fields, []byte("}")))
	_, _ = out.Write(fields) // a bufio.Writer keeps its error for the next write
	line, space := "", ""
	if indent != "" {
		line = "\n"
		space = " "
	}
	for i, list := range lists {
		if i > 0 || len(fields) > len("{") {
			_ = out.WriteByte(',')
		}
		_, _ = out.WriteString(line + indent + `"` + list.Name + `":` + space)
		if err := list.write(out, line, indent); err != nil {
			return err
		}
	}
	_, _ = out.WriteString(line + "}\n")
	return out.Flush()
}

func (l JSONList) write(out *bufio.Writer, line, indent string) error {
	if l.Length == 0 {
		_, err := out.WriteString("[]")
		return err
	}
	before := "["
	for i := range l.Length {
		item, err := encodeJSON(l.Item(i), indent+indent, indent)
		if err != nil {
			return err
		}
		_, _ = out.WriteString(before + line + indent + indent)
		if _, err := out.Write(item); err != nil {
			return err
		}
		before = ","
	}
	_, err := out.WriteString(line + indent + "]")
	return err
}

func encodeJSON(value any, prefix, indent string) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent(prefix, indent)
	err := encoder.Encode(value)
	return bytes.TrimSpace(out.Bytes()), err
}
