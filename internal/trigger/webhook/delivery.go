package webhook

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"belfry/internal/secret"
)

// The limits of one delivery.
const (
	MaxBody = 1 << 20
	// maxHeaders covers the headers and the query together.
	maxHeaders = 32 << 10
)

// A Delivery is one request to a webhook's address, as it was sent.
type Delivery struct {
	Header http.Header
	Query  string
	Body   []byte
}

// IsPing reports whether it is the test that GitHub sends when a webhook is made, which tells of no event.
func (d Delivery) IsPing() bool { return d.githubEvent() == "ping" }

func (d Delivery) githubEvent() string { return d.Header.Get("X-GitHub-Event") }

// Key is the same for a delivery and its redeliveries, or is "" if the sender gives no id.
// The signing sender's own id comes first, so that adding a header to a signed delivery does not make it a new one.
func (w *Webhook) Key(d Delivery) string {
	if scheme, signs := schemes[w.schemeName()]; signs {
		if key := scheme.key(d); key != "" {
			return key
		}
	}
	if key := cmp.Or(labelled("key", d.Header.Get("Idempotency-Key")), d.standardID(), d.githubID()); key != "" {
		return key
	}
	return d.stripeID()
}

func labelled(label, id string) string {
	if id == "" {
		return ""
	}
	return label + " " + id
}

func (d Delivery) standardID() string { return labelled("standard", d.standardHeader("id")) }

func (d Delivery) githubID() string { return labelled("github", d.Header.Get("X-GitHub-Delivery")) }

// stripeID takes the body's id only for one of Stripe's events: any other id may be that of a thing which has many.
func (d Delivery) stripeID() string {
	signed := d.Header.Get("Stripe-Signature") != ""
	if !signed && !bytes.Contains(d.Body, []byte(`"evt_`)) {
		return ""
	}
	var event struct{ ID, Object string }
	if json.Unmarshal(d.Body, &event) != nil || !signed && event.Object != "event" {
		return ""
	}
	return labelled("stripe", event.ID)
}

// Request returns $.request: the headers, by their names in lower case, and the query.
// It leaves out what would open Belfry itself: cookies, its tokens, and any header that has the address's secret.
func (d Delivery) Request(addressSecret string) (map[string]any, error) {
	size := len(d.Query)
	headers := make(map[string]any, len(d.Header))
	for name, values := range d.Header {
		value := strings.ToValidUTF8(strings.Join(values, ", "), "\uFFFD")
		opensBelfry := name == "Cookie" || name == "Proxy-Authorization" || name == "Authorization" && strings.Contains(value, "belfry_")
		if opensBelfry || HideAddress(value, addressSecret) != value {
			continue
		}
		headers[strings.ToLower(name)] = value
		size += len(name) + len(value)
	}
	if size > maxHeaders {
		return nil, Refuse(LongHeaders, "The headers and the query are larger than the limit of 32 KiB.")
	}
	query, err := formFields(HideAddress(d.Query, addressSecret), "")
	if err != nil {
		return nil, Refuse(Unreadable, "The query cannot be read: %v.", err)
	}
	return map[string]any{"headers": headers, "query": query}, nil
}

// HideAddress masks an address's secret, which some senders repeat in what viewers can read. It works in either case.
func HideAddress(text, addressSecret string) string {
	for _, spelling := range []string{addressSecret, strings.ToLower(addressSecret), strings.ToUpper(addressSecret)} {
		text = strings.ReplaceAll(text, spelling, secret.Mask)
	}
	return text
}

// escapeOrStray matches each escape, and what ParseQuery would refuse although browsers read it as text.
var escapeOrStray = regexp.MustCompile(`%[[:xdigit:]]{2}|[%;]`)

func escapeStray(match string) string {
	if len(match) > 1 {
		return match
	}
	return url.QueryEscape(match)
}

// formFields reads URL-encoded fields in a character set, by default UTF-8.
func formFields(encoded, characterSet string) (map[string]any, error) {
	values, err := url.ParseQuery(encoded)
	if err != nil {
		values, err = url.ParseQuery(escapeOrStray.ReplaceAllStringFunc(encoded, escapeStray))
	}
	if err != nil {
		return nil, err
	}
	fields := make(map[string]any, len(values))
	for name, texts := range values {
		for _, text := range texts {
			decoded, err := decodeText([]byte(text), characterSet)
			if err != nil {
				return nil, err
			}
			addField(fields, strings.ToValidUTF8(name, "\uFFFD"), string(decoded))
		}
	}
	return fields, nil
}

// addField makes a list of a field that is given more than once.
func addField(fields map[string]any, name string, value any) {
	switch earlier := fields[name].(type) {
	case nil:
		fields[name] = value
	case []any:
		fields[name] = append(earlier, value)
	default:
		fields[name] = []any{earlier, value}
	}
}
