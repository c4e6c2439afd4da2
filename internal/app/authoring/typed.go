package authoring

import (
	"cmp"
	"context"
	"time"

	"belfry/internal/app/access"
	"belfry/internal/auth"
	"belfry/internal/problem"
	"belfry/internal/store"
	"belfry/internal/typed"
	"belfry/internal/typed/reading"
	"belfry/internal/zone"
)

// A TextRequest is a schedule as someone typed or pasted it.
type TextRequest struct {
	Text string
	// Timezone is that of a text which names none; by default UTC.
	Timezone string
	// Flow is the slug that fixes what the text leaves open, such as Jenkins's H. The flow need not exist.
	Flow string
	// After is what "tomorrow" counts from; by default now.
	After time.Time
}

// ReadText returns what a text means. If it has no one meaning, the error is a *reading.Refusal.
func (s *Service) ReadText(ctx context.Context, who auth.Actor, request TextRequest) (reading.Reading, error) {
	r := s.store.Read(ctx)
	setting, err := s.settingOf(r, who, request)
	if err != nil {
		return reading.Reading{}, err
	}
	read, err := typed.Read(request.Text, setting)
	return read, cmp.Or(r.Failure(), err)
}

// CompleteText suggests whole texts that begin as a half-typed one does.
func (s *Service) CompleteText(ctx context.Context, who auth.Actor, request TextRequest) ([]string, error) {
	setting, err := s.settingOf(s.store.Read(ctx), who, request)
	if err != nil {
		return nil, err
	}
	return typed.Complete(request.Text, setting), nil
}

func (s *Service) settingOf(r *store.Reader, who auth.Actor, request TextRequest) (reading.Setting, error) {
	if err := access.Authorize(who, access.Read, access.Any); err != nil {
		return reading.Setting{}, err
	}
	setting := reading.Setting{Timezone: request.Timezone, Now: request.After, Seed: request.Flow, Calendar: s.engine.Calendars(r)}
	if setting.Now.IsZero() {
		setting.Now = s.Now()
	}
	var problems problem.List
	if _, err := zone.Load(request.Timezone); err != nil {
		problems.Add("timezone", "%v", err)
	}
	checkAfter(setting.Now, &problems)
	return setting, problems.Err()
}

func checkAfter(after time.Time, problems *problem.List) {
	if year := after.UTC().Year(); year < 1970 || year > 2199 {
		problems.Add("after", "must be in the years 1970 to 2199")
	}
}
