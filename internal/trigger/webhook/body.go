package webhook

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"

	"belfry/internal/expression"
)

const formType = "application/x-www-form-urlencoded"

// Input returns $.trigger as JSON: a JSON body as it is, a form as an object, and other text as a string. An empty body gives "".
func (d Delivery) Input() (string, error) {
	if encoding := d.Header.Get("Content-Encoding"); encoding != "" && !strings.EqualFold(encoding, "identity") {
		return "", Refuse(NotText, "The body has the encoding %.20q. Send it uncompressed.", encoding)
	}
	// A type that cannot be read is as good as none.
	mediaType, parameters, _ := mime.ParseMediaType(d.Header.Get("Content-Type"))
	if len(d.Body) == 0 {
		return "", nil
	}
	if mediaType == "multipart/form-data" {
		return multipartInput(d.Body, parameters["boundary"])
	}
	text, err := decodeText(d.Body, parameters["charset"])
	if err != nil {
		return "", Refuse(NotText, "The body cannot be read: %v. Send JSON, a form or text.", err)
	}
	switch {
	case mediaType == "application/json" || strings.HasSuffix(mediaType, "+json"):
		return jsonInput(text)
	// curl -d calls whatever it sends a form.
	case (mediaType == "" || mediaType == formType) && isJSONStructure(text):
		return jsonInput(text)
	case mediaType == formType && bytes.Contains(text, []byte("=")):
		return d.formInput(parameters["charset"])
	}
	return string(expression.AppendString(nil, string(text))), nil
}

// decodeText converts to UTF-8, without a byte order mark.
func decodeText(data []byte, characterSet string) ([]byte, error) {
	encoding, name := charset.Lookup(characterSet)
	if encoding != nil && name != "utf-8" {
		var err error
		data, err = encoding.NewDecoder().Bytes(data)
		if err != nil {
			return nil, fmt.Errorf("it is not %s", name)
		}
	}
	if !utf8.Valid(data) {
		return nil, errors.New("it is not UTF-8")
	}
	return bytes.TrimPrefix(data, []byte("\ufeff")), nil
}

func isJSONStructure(text []byte) bool {
	text = bytes.TrimSpace(text)
	return len(text) > 0 && (text[0] == '{' || text[0] == '[') && json.Valid(text)
}

func jsonInput(text []byte) (string, error) {
	var compact bytes.Buffer
	if err := json.Compact(&compact, text); err != nil {
		return "", Refuse(Unreadable, "The body is not valid JSON: %v.", err)
	}
	return compact.String(), nil
}

// formInput unwraps GitHub's form, whose one field holds the JSON that it would otherwise send.
func (d Delivery) formInput(characterSet string) (string, error) {
	fields, err := formFields(strings.TrimSpace(strings.TrimPrefix(string(d.Body), "\ufeff")), characterSet)
	if err != nil {
		return "", Refuse(Unreadable, "The form cannot be read: %v.", err)
	}
	fromGitHub := d.githubEvent() != "" || d.Header.Get("X-Hub-Signature-256") != ""
	if payload, wrapped := fields["payload"].(string); wrapped && fromGitHub {
		return jsonInput([]byte(payload))
	}
	return string(expression.AppendJSON(nil, fields)), nil
}

func multipartInput(body []byte, boundary string) (string, error) {
	fields := map[string]any{}
	parts := multipart.NewReader(bytes.NewReader(body), boundary)
	for {
		part, err := parts.NextPart()
		// A form that is cut short gives EOF too.
		if errors.Is(err, io.EOF) && bytes.Contains(body, []byte("--"+boundary+"--")) {
			return string(expression.AppendJSON(nil, fields)), nil
		}
		if err != nil {
			return "", Refuse(Unreadable, "The form cannot be read: %.100v.", err)
		}
		value, err := partValue(part)
		if err != nil {
			return "", Refuse(NotText, "The field %.40q cannot be read: %.100v.", part.FormName(), err)
		}
		addField(fields, strings.ToValidUTF8(part.FormName(), "\uFFFD"), value)
	}
}

// partValue is a field's text or, for a file, its name beside its text.
func partValue(part *multipart.Part) (any, error) {
	data, err := io.ReadAll(part)
	if err != nil {
		return nil, err
	}
	_, parameters, _ := mime.ParseMediaType(part.Header.Get("Content-Type"))
	text, err := decodeText(data, parameters["charset"])
	if part.FileName() == "" {
		return string(text), err
	}
	return map[string]any{"filename": strings.ToValidUTF8(part.FileName(), "\uFFFD"), "content": string(text)}, err
}
