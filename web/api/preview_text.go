package api

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"belfry/internal/app/authoring"
	"belfry/internal/auth"
	"belfry/internal/problem"
	"belfry/internal/schedule"
	"belfry/internal/typed/reading"
)

// A Reading is one meaning of an ambiguous text.
type Reading struct {
	Words   string     `json:"words"`
	Trigger RawTrigger `json:"trigger"`
}

func rawTrigger(t schedule.Trigger) RawTrigger {
	encoded, _ := json.Marshal(t) // a trigger always encodes
	return RawTrigger{encoded}
}

// Of adds what a text was read as.
func (p Preview) Of(read reading.Reading) Preview {
	p.Trigger = rawTrigger(read.Trigger)
	p.Assumed = append([]string{}, read.Assumed...)
	return p
}

func (s *server) previewText(ctx context.Context, who auth.Actor, request PreviewRequest) (Preview, error) {
	read, err := s.App.Flows.ReadText(ctx, who, authoring.TextRequest{
		Text: *request.Text, Timezone: request.Timezone, Flow: strings.TrimSpace(request.Flow), After: request.After.Time,
	})
	if refusal, refused := errors.AsType[*reading.Refusal](err); refused {
		return Preview{}, errorOfRefusal(refusal)
	}
	if err != nil {
		return Preview{}, err
	}
	preview, err := s.App.Flows.Preview(ctx, who, authoring.PreviewRequest{
		Trigger: read.Trigger, Flow: request.Flow, After: request.After.Time, Count: request.Count,
	})
	return PreviewOf(preview).Of(read), err
}

func errorOfRefusal(refusal *reading.Refusal) *Error {
	problems := problem.New("text", "%s", refusal.Message)
	failure := errorOf(http.StatusUnprocessableEntity, problems.Error(), problems)
	failure.Readings = each(refusal.Readings, func(read reading.Reading) Reading {
		return Reading{Words: read.Words, Trigger: rawTrigger(read.Trigger)}
	})
	return failure
}
