package webhook_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"belfry/internal/flow"
	_ "belfry/internal/trigger/kinds"
	"belfry/internal/trigger/webhook"
)

// delivery takes headers as names and values in turn.
func delivery(body string, headers ...string) webhook.Delivery {
	d := webhook.Delivery{Header: http.Header{}, Body: []byte(body)}
	for i := 0; i < len(headers); i += 2 {
		d.Header.Set(headers[i], headers[i+1])
	}
	return d
}

func causeOf(err error) webhook.Cause {
	refused, _ := errors.AsType[webhook.Refusal](err)
	return refused.Cause
}

func TestSignaturesAreCheckedAsTheirSendersMakeThem(t *testing.T) {
	// The values for GitHub are from its documentation, and those for Standard Webhooks from its libraries' tests.
	const (
		githubSecret      = "It's a Secret to Everybody"
		githubSignature   = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
		standardSecret    = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"
		standardSignature = "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE="
		signedAt          = 1614265330
	)
	standard := func(prefix, id, signatures string) webhook.Delivery {
		return delivery(`{"test": 2432232314}`, prefix+"-id", "msg_p5jXN8AQM9LWM0D4loKWxJe"+id, prefix+"-timestamp", fmt.Sprint(signedAt), prefix+"-signature", signatures)
	}
	mac := hmac.New(sha256.New, []byte("whsec_a"))
	fmt.Fprintf(mac, "%d.{}", signedAt)
	stripe := func(header string) webhook.Delivery {
		return delivery("{}", "Stripe-Signature", fmt.Sprintf(header, signedAt, mac.Sum(nil)))
	}
	for name, c := range map[string]struct {
		verify, secret string
		sent           webhook.Delivery
		later          time.Duration
		want           webhook.Cause
	}{
		"GitHub":                    {"GitHub ", githubSecret, delivery("Hello, World!", "X-Hub-Signature-256", githubSignature), 0, ""},
		"GitHub, another body":      {"github", githubSecret, delivery("Hello, World?", "X-Hub-Signature-256", githubSignature), 0, webhook.BadSignature},
		"GitHub, cut short":         {"github", githubSecret, delivery("Hello, World!", "X-Hub-Signature-256", "sha256="), 0, webhook.BadSignature},
		"GitHub, no secret":         {"github", "", delivery("", "X-Hub-Signature-256", githubSignature), 0, webhook.NoSecret},
		"Stripe":                    {"stripe", "whsec_a", stripe("t=%d,v1=%x"), 5 * time.Minute, ""},
		"Stripe, rolling":           {"stripe", "whsec_a", stripe("t=%d,v1=00ff,v1=%x,v0=00"), 0, ""},
		"Stripe, only v0":           {"stripe", "whsec_a", stripe("t=%d,v1=00ff,v0=%x"), 0, webhook.BadSignature},
		"Stripe, another time":      {"stripe", "whsec_a", stripe("t=%d,v1=%x,t=1614265331"), 0, webhook.BadSignature},
		"Stripe, replayed":          {"stripe", "whsec_a", stripe("t=%d,v1=%x"), 301 * time.Second, webhook.Stale},
		"Standard":                  {"standard", standardSecret, standard("webhook", "k", standardSignature), 0, ""},
		"Standard, among several":   {"standard", standardSecret, standard("webhook", "k", "v1,AAAA v1a,AAAA "+standardSignature), 0, ""},
		"Standard, from Svix":       {"standard", standardSecret, standard("svix", "k", standardSignature), 0, ""},
		"Standard, another id":      {"standard", standardSecret, standard("webhook", "x", standardSignature), 0, webhook.BadSignature},
		"Standard, from the future": {"standard", standardSecret, standard("webhook", "k", standardSignature), -301 * time.Second, webhook.Stale},
		"Standard, no base64":       {"standard", "not base64!", standard("webhook", "k", standardSignature), 0, webhook.NoSecret},
	} {
		err := (&webhook.Webhook{Verify: c.verify}).Authenticate(c.sent, c.secret, time.Unix(signedAt, 0).Add(c.later))
		if causeOf(err) != c.want || c.want == "" && err != nil {
			t.Errorf("%s: %q, %v; want %q", name, causeOf(err), err, c.want)
		}
	}
}

func TestAKeyIsTheSendersOwnID(t *testing.T) {
	const event = `{"id": "evt_1", "object": "event"}`
	for _, c := range []struct {
		verify string
		sent   webhook.Delivery
		want   string
	}{
		{"", delivery("", "Idempotency-Key", "a"), "key a"},
		{"", delivery("", "webhook-id", "a"), "standard a"},
		{"", delivery("", "X-GitHub-Delivery", "a"), "github a"},
		{"", delivery(event), "stripe evt_1"},
		{"", delivery(`{"id": "order_1", "last": "evt_1"}`), ""},
		{"stripe", delivery(event, "Stripe-Signature", "t=1", "Idempotency-Key", "added"), "stripe evt_1"},
		{"standard", delivery("", "webhook-id", "a", "Idempotency-Key", "added"), "standard a"},
	} {
		if got := (&webhook.Webhook{Verify: c.verify}).Key(c.sent); got != c.want {
			t.Errorf("%v %s has the key %q, want %q", c.sent.Header, c.sent.Body, got, c.want)
		}
	}
}

const (
	form      = "application/x-www-form-urlencoded"
	multipart = "multipart/form-data; boundary=b"
	parts     = "--b\r\nContent-Disposition: form-data; name=a\r\n\r\n1\r\n--b\r\nContent-Disposition: form-data; name=f; filename=x.csv\r\n\r\ny\r\n--b--\r\n"
)

// bodies want an input as JSON, or the cause of a refusal.
var bodies = []struct{ contentType, body, want string }{
	{"Application/JSON; charset=UTF-8", "\ufeff{ \"n\": 9007199254740993 }\r\n", `{"n":9007199254740993}`},
	{"application/vnd.api+json", "[1]", "[1]"},
	{"application/json", "", ""},
	{"application/json", `{"n":`, "unreadable"},
	{form, "a=1&a=2&b=x+y;z%C3%A9\n", `{"a":["1","2"],"b":"x y;zé"}`},
	{form + "; charset=windows-1252", "a=%E9", `{"a":"é"}`},
	{form, `{"a": "b=c"}`, `{"a":"b=c"}`},
	{form, "backup done", `"backup done"`},
	{form, "a=95% full&b=%%41%zz%", `{"a":"95% full","b":"%A%zz%"}`},
	{form, "a=%ff", "unreadable"},
	{multipart, parts, `{"a":"1","f":{"content":"y","filename":"x.csv"}}`},
	{multipart, parts[:55], "unreadable"},
	{"text/plain", `{"a": 1}`, `"{\"a\": 1}"`},
	{"text/xml; charset=ISO-8859-1", "\xe9", `"é"`},
	{"", "[1]", "[1]"},
	{"image/png", "\x89PNG", "not_text"},
}

func TestBodiesBecomeJSONByTheirType(t *testing.T) {
	for _, c := range bodies {
		input, err := delivery(c.body, "Content-Type", c.contentType).Input()
		if got := input + string(causeOf(err)); got != c.want {
			t.Errorf("%s %q gives %s (%v), want %s", c.contentType, c.body, got, err, c.want)
		}
	}
	if got, err := delivery("payload=%7B%22a%22%3A1%7D", "Content-Type", form, "X-GitHub-Event", "push").Input(); got != `{"a":1}` {
		t.Errorf("GitHub's form gives %s, %v", got, err)
	}
}

func FuzzAnInputIsValidJSON(f *testing.F) {
	for _, c := range bodies {
		f.Add(c.contentType, c.body)
	}
	f.Fuzz(func(t *testing.T, contentType, body string) {
		input, err := delivery(body, "Content-Type", contentType, "X-GitHub-Event", "push").Input()
		if err != nil && causeOf(err) == "" || input != "" && (!json.Valid([]byte(input)) || !utf8.ValidString(input) || strings.Contains(input, "\x00")) {
			t.Errorf("%q, %v", input, err)
		}
	})
}

func TestAWebhookThatWouldNotCheckWhatItSaysIsRefused(t *testing.T) {
	env := flow.Env{Now: time.Now(), Secrets: func(name string) bool { return name == "KEY" }}
	for spec, want := range map[string]string{
		"{verify: GitHub, secret: KEY}":       "",
		"{verify: gitlab, secret: KEY}":       "webhook.verify",
		"{secret: KEY}":                       "webhook.verify",
		"{verify: stripe}":                    "name the secret",
		"{verify: stripe, secret: whsec_abc}": "only the secret's name",
		"{verify: stripe, secret: OTHER}":     "no secret named OTHER",
	} {
		document, err := flow.Parse([]byte("name: A\ntriggers: [{id: in, webhook: " + spec + "}]\nsteps: [{id: a, set: {b: '{{ $.request.query }}'}}]"))
		if err != nil {
			t.Fatal(err)
		}
		problems := flow.Validate(document, env)
		if (want == "") != (problems == nil) || problems != nil && !strings.Contains(problems.Error(), want) {
			t.Errorf("%s: %v, want %q", spec, problems, want)
		}
	}
}
