package webhook

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"belfry/internal/format"
)

// tolerance is how far a signed timestamp may be from now. Both Stripe and Standard Webhooks use five minutes.
const tolerance = 5 * time.Minute

// A scheme is one sender's way of signing.
type scheme struct {
	label  string
	verify func(d Delivery, secret string, now time.Time) error
	// key is the sender's own id of a delivery, or "".
	key func(Delivery) string
	// signing is shell commands that set what the curl options in signed need, given $BODY and $SECRET.
	signing, signed string
}

const hexHMAC = `openssl dgst -sha256 -hmac "$SECRET" -r | cut -d' ' -f1`

var schemes = map[string]scheme{
	"github": {
		label: "GitHub", verify: verifyGitHub, key: Delivery.githubID,
		signing: `SIG=$(printf %s "$BODY" | ` + hexHMAC + `)`,
		signed:  `-H "X-Hub-Signature-256: sha256=$SIG"`,
	},
	"stripe": {
		label: "Stripe", verify: verifyStripe, key: Delivery.stripeID,
		signing: `NOW=$(date +%s)` + "\n" + `SIG=$(printf %s "$NOW.$BODY" | ` + hexHMAC + `)`,
		signed:  `-H "Stripe-Signature: t=$NOW,v1=$SIG"`,
	},
	"standard": {
		label: "Standard Webhooks", verify: verifyStandard, key: Delivery.standardID,
		signing: `NOW=$(date +%s); ID=msg_$(openssl rand -hex 8)` + "\n" +
			`KEY=$(printf %s "${SECRET#whsec_}" | openssl base64 -d -A | od -An -vtx1 | tr -d ' \n')` + "\n" +
			`SIG=$(printf %s "$ID.$NOW.$BODY" | openssl dgst -sha256 -mac HMAC -macopt "hexkey:$KEY" -binary | openssl base64)`,
		signed: `-H "webhook-id: $ID" -H "webhook-timestamp: $NOW" -H "webhook-signature: v1,$SIG"`,
	},
}

var errMismatch = Refuse(BadSignature, "The signature does not match. The sender has another secret, or something changed the body on its way.")

// Authenticate refuses a delivery that lacks the signature which the webhook asks for. It compares in constant time.
func (w *Webhook) Authenticate(d Delivery, secret string, now time.Time) error {
	scheme, known := schemes[w.schemeName()]
	if !known || secret == "" {
		return Refuse(NoSecret, "The trigger's verify or secret needs correcting.")
	}
	return scheme.verify(d, secret, now)
}

// Example is shell commands that send one delivery to an address.
func (w *Webhook) Example(address string) string {
	const body = `'{"hello": "world"}'`
	curl := "curl '" + address + "' -H 'Content-Type: application/json'"
	scheme, signs := schemes[w.schemeName()]
	if !signs {
		return curl + " -d " + body
	}
	return "BODY=" + body + "\n" + scheme.signing + "\n" + curl + " " + scheme.signed + ` -d "$BODY"`
}

func sign(secret string, parts ...[]byte) []byte {
	mac := hmac.New(sha256.New, []byte(secret))
	for _, part := range parts {
		mac.Write(part)
	}
	return mac.Sum(nil)
}

func isHexOf(sum []byte, given string) bool {
	decoded, err := hex.DecodeString(given)
	return err == nil && hmac.Equal(decoded, sum)
}

// verifyGitHub covers the body as it was sent, also where that is a form. GitHub signs no time.
func verifyGitHub(d Delivery, secret string, _ time.Time) error {
	signature, found := strings.CutPrefix(d.Header.Get("X-Hub-Signature-256"), "sha256=")
	if !found {
		return Refuse(BadSignature, "The header X-Hub-Signature-256 is missing or malformed. GitHub sends it only if its webhook has a secret.")
	}
	if !isHexOf(sign(secret, d.Body), signature) {
		return errMismatch
	}
	return nil
}

// verifyStripe takes any v1 signature, as there is one for each secret while those are rolled. It ignores other versions.
func verifyStripe(d Delivery, secret string, now time.Time) error {
	var timestamp string
	var signatures []string
	for part := range strings.SplitSeq(d.Header.Get("Stripe-Signature"), ",") {
		name, value, _ := strings.Cut(strings.TrimSpace(part), "=")
		switch name {
		case "t":
			timestamp = value
		case "v1":
			signatures = append(signatures, value)
		}
	}
	if timestamp == "" || len(signatures) == 0 {
		return Refuse(BadSignature, "The header Stripe-Signature is missing, or lacks t or v1.")
	}
	sum := sign(secret, []byte(timestamp+"."), d.Body)
	if !slices.ContainsFunc(signatures, func(signature string) bool { return isHexOf(sum, signature) }) {
		return errMismatch
	}
	return checkFresh(timestamp, now)
}

func verifyStandard(d Delivery, secret string, now time.Time) error {
	verifier, err := standardwebhooks.NewWebhook(secret)
	if err != nil {
		return Refuse(NoSecret, "The secret is not of the form that Standard Webhooks uses: whsec_ and then base64.")
	}
	headers := http.Header{}
	for _, name := range []string{"id", "timestamp", "signature"} {
		if d.standardHeader(name) == "" {
			return Refuse(BadSignature, "The header webhook-%s is missing.", name)
		}
		headers.Set("webhook-"+name, d.standardHeader(name))
	}
	// The library would go by the host's clock, and not the one that replicas share.
	if verifier.VerifyIgnoringTimestamp(d.Body, headers) != nil {
		return errMismatch
	}
	return checkFresh(d.standardHeader("timestamp"), now)
}

// standardHeader also knows the names that Svix gives the same headers.
func (d Delivery) standardHeader(name string) string {
	return cmp.Or(d.Header.Get("webhook-"+name), d.Header.Get("svix-"+name))
}

// checkFresh keeps a delivery that was overheard from being sent again later.
func checkFresh(timestamp string, now time.Time) error {
	seconds, err := strconv.ParseInt(timestamp, 10, 64)
	if err != nil {
		return Refuse(BadSignature, "The signed timestamp is not a number of seconds.")
	}
	if off := now.Sub(time.Unix(seconds, 0)).Abs(); off > tolerance {
		return Refuse(Stale, "It was signed %s from this server's time, and the limit is 5 minutes. It is a replay, or a clock is wrong.", format.Duration(off))
	}
	return nil
}
