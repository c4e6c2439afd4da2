package settings

import (
	"context"
	"strings"

	"belfry/internal/alert"
	"belfry/internal/app/access"
	"belfry/internal/auth"
	"belfry/internal/outbound"
	"belfry/internal/problem"
	"belfry/internal/store"
)

// HeartbeatHost returns the host that heartbeats go to, or "". The rest of the address is secret.
func (s *Service) HeartbeatHost(ctx context.Context, who auth.Actor) (string, error) {
	if err := access.Authorize(who, access.ChangeSettings, access.Any); err != nil {
		return "", err
	}
	stored, err := s.vault.Heartbeat(ctx)
	if address, invalid := outbound.ParseURL(stored); invalid == nil {
		return address.Host, err
	}
	return "", err
}

// SetHeartbeat stores the address of an outside monitor, once that has answered; "" turns heartbeats off.
func (s *Service) SetHeartbeat(ctx context.Context, who auth.Actor, text string) error {
	return s.ChangeSettings(ctx, who, SettingsRequest{Heartbeat: &text})
}

func (s *Service) checkHeartbeat(ctx context.Context, who auth.Actor, text string) (settingWrite, problem.List) {
	action := "turned off heartbeat"
	host := ""
	text = strings.TrimSpace(text)
	if text != "" {
		address, err := outbound.ParseURL(text)
		if err == nil {
			err = s.vault.Ping(ctx, address)
		}
		if err != nil {
			return nil, problem.New("url", "%v", err)
		}
		action = "set heartbeat"
		host = address.Host
	}
	return func(tx *store.Tx) error {
		if err := s.vault.SaveHeartbeat(tx, text); err != nil {
			return err
		}
		if err := tx.DeleteHeartbeatFailures(); err != nil {
			return err
		}
		return s.Audit(tx, who, action, host, "")
	}, nil
}

// KeepHeartbeat leaves out a server that only serves pages, whose being up says nothing of whether flows fire.
func (s *Service) KeepHeartbeat(ctx context.Context) {
	if s.config.PagesOnly {
		return
	}
	healthy := func() bool {
		health := s.engine.Health()
		return health.Turning && health.Trouble == ""
	}
	report := func(ctx context.Context, failure error) error {
		return s.alerts.NoteHeartbeat(ctx, s.config.Name, failure)
	}
	alert.Heartbeat{Every: alert.HeartbeatEvery, Healthy: healthy, Address: s.vault.Heartbeat, Ping: s.vault.Ping, Report: report, Log: s.log}.Run(ctx)
}
