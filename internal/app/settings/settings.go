package settings

import (
	"context"

	"belfry/internal/app/access"
	"belfry/internal/auth"
	"belfry/internal/problem"
	"belfry/internal/store"
)

// A SettingsRequest changes the server's settings that it gives, as they were typed.
type SettingsRequest struct {
	DefaultZone, CommandLimit, Heartbeat *string
}

// A settingWrite stores and audits a setting that has been checked.
type settingWrite func(*store.Tx) error

// ChangeSettings stores all of a request or none of it. Problems have the paths zone, limit and url.
func (s *Service) ChangeSettings(ctx context.Context, who auth.Actor, request SettingsRequest) error {
	if err := access.Authorize(who, access.ChangeSettings, access.Any); err != nil {
		return err
	}
	var writes []settingWrite
	var problems problem.List
	add := func(write settingWrite, found problem.List) {
		writes = append(writes, write)
		problems = append(problems, found...)
	}
	if request.DefaultZone != nil {
		add(s.checkDefaultZone(who, *request.DefaultZone))
	}
	if request.CommandLimit != nil {
		add(s.checkCommandLimit(who, *request.CommandLimit))
	}
	// Checking the heartbeat calls the monitor, which a refused request must not do.
	if request.Heartbeat != nil && problems == nil {
		add(s.checkHeartbeat(ctx, who, *request.Heartbeat))
	}
	if problems != nil {
		return problems
	}
	err := s.store.Write(ctx, func(tx *store.Tx) error {
		for _, write := range writes {
			if err := write(tx); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return s.loadCommandLimit(context.WithoutCancel(ctx))
}
