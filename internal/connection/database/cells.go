package database

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"strings"

	"belfry/internal/expression"
)

// AppendText appends a cell of text.
func AppendText(out, text []byte) []byte { return expression.AppendString(out, string(text)) }

// AppendNumber appends a number with the digits that the server wrote. NaN and the infinities become text.
func AppendNumber(out, text []byte) []byte {
	if len(text) == 0 || text[len(text)-1] > '9' {
		return AppendText(out, text)
	}
	// A column may be filled with zeros, which JSON does not allow.
	for len(text) > 1 && text[0] == '0' && text[1] >= '0' && text[1] <= '9' {
		text = text[1:]
	}
	return append(out, text...)
}

// AppendBinary appends bytes as text in base64.
func AppendBinary(out, data []byte) []byte {
	return append(base64.StdEncoding.AppendEncode(append(out, '"'), data), '"')
}

// AppendJSON appends a cell that is JSON, with its numbers as they are written.
func AppendJSON(out, text []byte) ([]byte, error) {
	buffer := bytes.NewBuffer(out)
	err := json.Compact(buffer, text)
	return buffer.Bytes(), err
}

// AppendTime writes a time such as 2027-03-31 10:00:00.5+02 as ISO 8601 does. What has no such form, as infinity or a year BC, stays as it is.
func AppendTime(out, text []byte) []byte {
	const dateLength = len("2006-01-02")
	if len(text) < len("2006-01-02 15:04:05") || text[dateLength] != ' ' || text[len(text)-1] > '9' {
		return AppendText(out, text)
	}
	clock := text[dateLength+1:]
	var offset []byte
	if at := bytes.IndexAny(clock, "+-"); at >= 0 {
		offset = clock[at:]
		clock = clock[:at]
	}
	out = append(append(out, '"'), text[:dateLength]...)
	out = append(append(out, 'T'), clock...)
	switch {
	case offset == nil:
	case strings.Trim(string(offset[1:]), "0:") == "":
		out = append(out, 'Z')
	case len(offset) == len("+00"):
		out = append(append(out, offset...), ":00"...)
	default:
		out = append(out, offset...)
	}
	return append(out, '"')
}
