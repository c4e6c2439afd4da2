package flow

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"belfry/internal/problem"
	"belfry/internal/schedule"
)

// An Alert tells a channel when something goes wrong, and again when it recovers.
type Alert struct {
	When string `json:"when"`
	// After is a count or a duration, depending on When.
	After   string `json:"after,omitempty"`
	Channel string `json:"channel,omitempty"`
}

// The values of Alert.When.
const (
	WhenFailed      = "failed"
	WhenMissed      = "missed"
	WhenSkipped     = "skipped"
	WhenInterrupted = "interrupted"
	WhenRunningOver = "running_over"
	WhenQueuedOver  = "queued_over"
	WhenNoSuccess   = "no_success"
	WhenStateLost   = "state_not_kept"
)

// A Threshold is an Alert as it is applied: it is due at Count in a row, or once For has passed.
type Threshold struct {
	When  string
	Count int64
	For   time.Duration
}

// Threshold reads When and After. The problem's path is relative to the alert.
func (a Alert) Threshold() (Threshold, problem.List) {
	t := Threshold{When: fold(a.When)}
	after := strings.TrimSpace(a.After)
	var mayBeCount bool
	switch t.When {
	case WhenFailed, WhenMissed, WhenSkipped, WhenInterrupted, WhenStateLost:
		mayBeCount = true
	case WhenNoSuccess:
		mayBeCount = after != ""
	case WhenRunningOver, WhenQueuedOver:
		mayBeCount = false
	default:
		return t, problem.New("when", "%q is not one of failed, missed, skipped, interrupted, running_over, queued_over, no_success or state_not_kept", a.When)
	}
	count, err := strconv.ParseInt(cmp.Or(after, "1"), 10, 64)
	if mayBeCount && err == nil {
		t.Count = count
	} else {
		t.For, err = schedule.ParseDuration(after)
		if err != nil {
			return t, problem.New("after", "%v", err)
		}
	}
	if t.Count < 1 && t.For == 0 {
		return t, problem.New("after", "must be more than zero")
	}
	return t, nil
}
