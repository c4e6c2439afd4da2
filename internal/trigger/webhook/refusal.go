package webhook

import (
	"fmt"
	"net/http"
)

// A Cause is why deliveries are refused. There are few, so counting them by cause takes bounded room.
type Cause string

// The causes.
const (
	NotPublished Cause = "not_published"
	BadSignature Cause = "bad_signature"
	Stale        Cause = "stale"
	NoSecret     Cause = "no_secret"
	TooLarge     Cause = "too_large"
	LongHeaders  Cause = "long_headers"
	Unreadable   Cause = "unreadable"
	NotText      Cause = "not_text"
	QueueFull    Cause = "queue_full"
)

var statuses = map[Cause]int{
	NotPublished: http.StatusNotFound,
	BadSignature: http.StatusUnauthorized,
	Stale:        http.StatusUnauthorized,
	NoSecret:     http.StatusServiceUnavailable,
	TooLarge:     http.StatusRequestEntityTooLarge,
	LongHeaders:  http.StatusRequestHeaderFieldsTooLarge,
	Unreadable:   http.StatusBadRequest,
	NotText:      http.StatusUnsupportedMediaType,
	QueueFull:    http.StatusTooManyRequests,
}

// A Refusal says why a delivery starts no run.
type Refusal struct {
	Cause Cause
	// Reason is shown on the trigger.
	Reason string
}

// Refuse returns a Refusal.
func Refuse(cause Cause, format string, args ...any) error {
	return Refusal{Cause: cause, Reason: fmt.Sprintf(format, args...)}
}

// Status is that of the answer to the sender.
func (r Refusal) Status() int { return statuses[r.Cause] }

// Error is what the sender is told, who has no need to know of the server's secrets.
func (r Refusal) Error() string {
	if r.Cause == NoSecret {
		return "The signature cannot be checked at present. The trigger's page says why."
	}
	return r.Reason
}
