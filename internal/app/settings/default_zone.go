package settings

import (
	"context"
	"strings"

	"belfry/internal/app/access"
	"belfry/internal/auth"
	"belfry/internal/problem"
	"belfry/internal/store"
	"belfry/internal/zone"
)

const defaultZoneSetting = "default_zone"

// DefaultZone returns the zone that pre-fills new triggers, or "" to take each author's own.
func (s *Service) DefaultZone(ctx context.Context, who auth.Actor) (string, error) {
	if err := access.Authorize(who, access.Read, access.Any); err != nil {
		return "", err
	}
	return s.store.Read(ctx).Setting(defaultZoneSetting)
}

// SetDefaultZone changes no trigger that exists.
func (s *Service) SetDefaultZone(ctx context.Context, who auth.Actor, name string) error {
	return s.ChangeSettings(ctx, who, SettingsRequest{DefaultZone: &name})
}

func (s *Service) checkDefaultZone(who auth.Actor, name string) (settingWrite, problem.List) {
	name = strings.TrimSpace(name)
	if name != "" {
		location, err := zone.Load(name)
		if err != nil {
			return nil, problem.New("zone", "%v", err)
		}
		name = location.String()
	}
	return func(tx *store.Tx) error {
		if err := tx.SetSetting(defaultZoneSetting, name); err != nil {
			return err
		}
		return s.Audit(tx, who, "changed setting", "default zone", name)
	}, nil
}
