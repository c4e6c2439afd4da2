package app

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
func (a *App) HeartbeatHost(ctx context.Context, who auth.Actor) (string, error) {
	if err := access.Authorize(who, access.ChangeSettings, access.Any); err != nil {
		return "", err
	}
	stored, err := a.vault.Heartbeat(ctx)
	if address, invalid := outbound.ParseURL(stored); invalid == nil {
		return address.Host, err
	}
	return "", err
}

// SetHeartbeat stores the address of an outside monitor, once that has answered; "" turns heartbeats off.
func (a *App) SetHeartbeat(ctx context.Context, who auth.Actor, text string) error {
	return a.ChangeSettings(ctx, who, SettingsRequest{Heartbeat: &text})
}

func (a *App) checkHeartbeat(ctx context.Context, who auth.Actor, text string) (settingWrite, problem.List) {
	action, host := "turned off heartbeat", ""
	if text = strings.TrimSpace(text); text != "" {
		address, err := outbound.ParseURL(text)
		if err == nil {
			err = a.vault.Ping(ctx, address)
		}
		if err != nil {
			return nil, problem.New("url", "%v", err)
		}
		action, host = "set heartbeat", address.Host
	}
	return func(tx *store.Tx) error {
		if err := a.vault.SaveHeartbeat(tx, text); err != nil {
			return err
		}
		if err := tx.DeleteHeartbeatFailures(); err != nil {
			return err
		}
		return a.audit(tx, who, action, host, "")
	}, nil
}

// keepHeartbeat leaves out a server that only serves pages, whose being up says nothing of whether flows fire.
func (a *App) keepHeartbeat(ctx context.Context) {
	if a.config.Role == RoleWeb {
		return
	}
	healthy := func() bool {
		health := a.Health()
		return health.Turning && health.Trouble == ""
	}
	report := func(ctx context.Context, failure error) error {
		return a.alerts.NoteHeartbeat(ctx, a.config.Name, failure)
	}
	alert.Heartbeat{Every: alert.HeartbeatEvery, Healthy: healthy, Address: a.vault.Heartbeat, Ping: a.vault.Ping, Report: report, Log: a.log}.Run(ctx)
}
