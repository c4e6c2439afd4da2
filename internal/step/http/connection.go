package httpstep

import (
	"context"
	"errors"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"belfry/internal/capacity"
	httpconn "belfry/internal/connection/http"
	"belfry/internal/expression"
	"belfry/internal/outbound"
	"belfry/internal/secret"
	"belfry/internal/step"
)

// A via is one attempt's use of its connection.
type via struct {
	api *httpconn.API
	// mask is that of the latest sign-in.
	mask *secret.Masker
	// strayed says that a redirect has led out of the base URL. Whoever answers there
	// must not choose what is done with the credentials, so they stay behind even if it leads back.
	strayed bool
}

// connected does work with a copy of the exchange that has its connection, and its address under that.
func (e *exchange) connected(ctx context.Context, call *step.Call, work func(*exchange) step.Result) step.Result {
	return step.Connected(ctx, call, e.connection, func(api *httpconn.API) step.Result {
		address, err := api.Address(e.address)
		if err != nil {
			return step.Result{Err: err}
		}
		// The exchange itself may be read meanwhile, as its record's input.
		sent := *e
		sent.request = new(*e.request)
		sent.url = address
		sent.via = &via{api: api}
		result := work(&sent)
		result.Log = sent.via.mask.Text(result.Log)
		if result.Err != nil {
			result.Err = errors.New(sent.via.mask.Text(result.Err.Error()))
		}
		return result
	})
}

// send signs a request in if it is under the base URL. After a 401, a token is renewed once.
func (v *via) send(ctx context.Context, shared *outbound.Client, hop *request, key []string, log *strings.Builder) (*http.Response, error) {
	if !v.strayed && !v.api.Covers(hop.url) {
		v.strayed = true
		fmt.Fprintf(log, "Sent without the credentials of %s, as that is not under its base URL\n", hop.connection)
	}
	if v.strayed {
		return sendLogged(ctx, v.api.Sender(shared, false), hop.build(key), hop.idempotent, log)
	}
	for renewed := false; ; renewed = true {
		pass, err := v.api.Pass(ctx)
		if err != nil {
			return nil, err
		}
		v.mask = pass.Mask
		signed := hop.build(key)
		// A Host header would hand the credentials to another site on the same machine.
		signed.Host = ""
		pass.AddTo(signed)
		answer, err := sendLogged(ctx, v.api.Sender(shared, true), signed, hop.idempotent, log)
		if err != nil || answer.StatusCode != http.StatusUnauthorized || renewed || !v.api.Renews(pass) {
			return answer, err
		}
		_ = answer.Body.Close()
		capacity.Begun(ctx)
		log.WriteString("401 Unauthorized, sent again with a new token\n")
	}
}

// conceal takes out of an answer the credentials that its server has echoed, before any expression can see them.
func (v *via) conceal(body []byte, header http.Header) []byte {
	if v.mask == nil {
		return body
	}
	for _, values := range header {
		for i, value := range values {
			values[i] = v.mask.Text(value)
		}
	}
	text := string(body)
	plain := v.concealInMarkup(text)
	masked := v.mask.Text(plain)
	// JSON may escape any character, or hold JSON that does, and must still be JSON afterwards.
	if masked == text && !strings.Contains(text, `\u`) && !strings.Contains(text, `\\`) {
		return body
	}
	value, err := expression.FromExactJSON((&response{header: header, body: []byte(plain)}).json())
	if err != nil {
		return []byte(masked)
	}
	value, changed := v.mask.Value(value)
	if !changed {
		return []byte(masked)
	}
	return expression.AppendJSON(nil, value)
}

// markupText is a stretch between tags, quotes, escapes and the ends of lines.
var markupText = regexp.MustCompile(`[^<>"\\\n]+`)

// concealInMarkup finds an echo that has character references, such as &#x2F; for a slash. Other text stays as it is.
func (v *via) concealInMarkup(text string) string {
	if decoded := html.UnescapeString(text); decoded == text || v.mask.Text(decoded) == decoded {
		return text
	}
	return markupText.ReplaceAllStringFunc(text, func(stretch string) string {
		decoded := html.UnescapeString(stretch)
		masked := v.mask.Text(decoded)
		if decoded == stretch || masked == decoded {
			return stretch
		}
		return html.EscapeString(masked)
	})
}

// dropConcealed takes out of a next page's address the parameters in which the server echoed a credential.
// Only the mask is left of that, and the request is signed in without it.
func dropConcealed(address *url.URL) {
	kept := slices.DeleteFunc(strings.Split(address.RawQuery, "&"), func(pair string) bool {
		_, value, _ := strings.Cut(pair, "=")
		return value == secret.Mask
	})
	address.RawQuery = strings.Join(kept, "&")
}
