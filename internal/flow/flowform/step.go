package flowform

import (
	"cmp"
	"net/url"
	"strconv"

	"belfry/internal/flow"
	"belfry/internal/problem"
)

// A kind is the form of one kind of step.
type kind struct {
	blank func(step *flow.Step)
	write func(form url.Values, step flow.Step)
	read  func(r *reader, step *flow.Step)
}

var kinds = map[string]kind{
	flow.KindHTTP:      {func(s *flow.Step) { s.HTTP = &flow.HTTP{} }, writeHTTP, readHTTP},
	flow.KindCommand:   {func(s *flow.Step) { s.Command = &flow.Command{} }, writeCommand, readCommand},
	flow.KindCondition: {func(s *flow.Step) { s.Condition = &flow.Condition{Cases: []flow.Case{{}}} }, writeCondition, readCondition},
	flow.KindSet:       {func(s *flow.Step) { s.Set = map[string]any{} }, writeSet, readSet},
	flow.KindWait:      {func(s *flow.Step) { s.Wait = &flow.Wait{For: "1m"} }, writeWait, readWait},
	flow.KindNotify:    {func(s *flow.Step) { s.Notify = &flow.Notify{} }, writeNotify, readNotify},
}

// NewStep returns a step of this kind that has yet to be filled in.
func NewStep(kindName string) (flow.Step, error) {
	step := flow.Step{ID: kindName}
	k, known := kinds[kindName]
	if !known {
		return step, problem.New("kind", "there is no kind of step named %q", kindName)
	}
	k.blank(&step)
	return step, nil
}

// Step returns the form that shows a step.
func Step(step flow.Step) url.Values {
	form := url.Values{"name": {step.Name}, "timeout": {step.Timeout}, "for_each": {step.ForEach}}
	if step.Idempotent {
		form.Set("idempotent", "on")
	}
	if step.Sensitive {
		form.Set("sensitive", "on")
	}
	if retry := step.Retry; retry != nil {
		form.Set("retry.delay", retry.Delay)
		// With both fields empty, the form would read back as no retries.
		if retry.Attempts != 0 || retry.Delay == "" {
			attempts, _, _ := retry.Policy()
			form.Set("retry.attempts", strconv.Itoa(attempts))
		}
	}
	if k, known := kinds[step.Kind()]; known {
		k.write(form, step)
	}
	return form
}

// ReadStep applies a form and its action to a step. It returns what the step cannot hold.
func ReadStep(form url.Values, action string, step *flow.Step) problem.List {
	r := &reader{form: form, action: action}
	step.Name, step.Timeout, step.ForEach = r.trimmed("name"), r.trimmed("timeout"), r.trimmed("for_each")
	step.Idempotent = form.Has("idempotent")
	step.Sensitive = form.Has("sensitive")
	readRetry(r, step)
	if k, known := kinds[step.Kind()]; known {
		k.read(r, step)
	}
	return r.unsaved
}

func readRetry(r *reader, step *flow.Step) {
	attempts, err := strconv.Atoi(cmp.Or(r.trimmed("retry.attempts"), "0"))
	if err != nil {
		r.unsaved.Add("retry.attempts", "type a whole number, such as 3")
		return
	}
	if attempts == 0 && r.trimmed("retry.attempts") != "" {
		r.unsaved.Add("retry.attempts", "%v", flow.CheckAttempts(attempts))
		return
	}
	step.Retry = &flow.Retry{Attempts: attempts, Delay: r.trimmed("retry.delay")}
	if *step.Retry == (flow.Retry{}) {
		step.Retry = nil
	}
}
