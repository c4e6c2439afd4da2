package step

import (
	"time"

	"belfry/internal/expression"
	"belfry/internal/flow"
	"belfry/internal/schedule"
)

type wait struct {
	length, until expression.Template
	timed         bool
}

func (w wait) Prepare(scope *expression.Scope, call *Call) (Attempt, error) {
	field, template := "until", w.until
	if w.timed {
		field, template = "for", w.length
	}
	text, err := template.Text(scope)
	if err != nil {
		return nil, err
	}
	var wakeAt time.Time
	if w.timed {
		var length time.Duration
		length, err = schedule.ParseDuration(text)
		wakeAt = call.Now().Add(length)
	} else {
		wakeAt, err = flow.ParseUntil(text, scope.Now)
	}
	return decided{Plain{map[string]any{field: text}}, Result{WakeAt: wakeAt}}, err
}
