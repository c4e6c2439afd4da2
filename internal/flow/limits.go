package flow

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"belfry/internal/schedule"
	"belfry/internal/step"
)

// Limits and defaults of a step.
const (
	MaxItems    = 10_000
	MaxAttempts = 100

	DefaultDelay = time.Second
)

func fold(text string) string { return strings.ToLower(strings.TrimSpace(text)) }

// DefaultTimeout is the step's timeout if it gives none.
func (s *Step) DefaultTimeout() string { return cmp.Or(s.Traits().Timeout, step.DefaultTimeout) }

func (s *Step) timeout() string { return cmp.Or(strings.TrimSpace(s.Timeout), s.DefaultTimeout()) }

// TimeLimit is how long one attempt may take, or 0 for no limit.
func (s *Step) TimeLimit() (time.Duration, error) {
	if fold(s.Timeout) == "none" {
		return 0, nil
	}
	limit, err := schedule.ParseDuration(s.timeout())
	if err == nil && limit == 0 {
		err = errors.New("must be longer than zero; write none for no limit")
	}
	return limit, err
}

// DefaultAttempts is the number of attempts if none is given: a step that has retry at all is tried again.
func (r *Retry) DefaultAttempts() int {
	if r == nil {
		return 1
	}
	return 3
}

// Policy gives the number of attempts in all and the first delay. A nil Retry is one attempt.
func (r *Retry) Policy() (attempts int, delay time.Duration, err error) {
	if r == nil {
		return r.DefaultAttempts(), 0, nil
	}
	delay = DefaultDelay
	if fold(r.Delay) != "" {
		delay, err = schedule.ParseDuration(r.Delay)
	}
	return cmp.Or(r.Attempts, r.DefaultAttempts()), delay, err
}

// CheckAttempts refuses a number of attempts that was written out. 0 is refused too, because a document
// cannot tell it from none, which means the default.
func CheckAttempts(attempts int) error {
	if attempts < 1 || attempts > MaxAttempts {
		return fmt.Errorf("must be from 1 to %d, counting the first attempt", MaxAttempts)
	}
	return nil
}

// Limits is a step's timeout and retries as the runner applies them, for people to read.
func (s *Step) Limits() string {
	if s.Kind().Pure {
		return "Not used by this kind of step"
	}
	timeout := "No timeout"
	if limit, _ := s.TimeLimit(); limit > 0 {
		timeout = s.timeout()
	}
	attempts, _, _ := s.Retry.Policy()
	if attempts <= 1 {
		return timeout + " · no retries"
	}
	return timeout + " · " + strconv.Itoa(attempts) + " attempts"
}
