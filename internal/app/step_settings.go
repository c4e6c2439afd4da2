package app

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"belfry/internal/app/access"
	"belfry/internal/auth"
	"belfry/internal/format"
	"belfry/internal/outbound"
	"belfry/internal/problem"
	"belfry/internal/runner"
	"belfry/internal/store"
)

const (
	commandLimitSetting = "command_limit"
	mostCommands        = 10_000
)

// StepSettings is what steps may do. All but CommandLimit comes from this server's flags.
type StepSettings struct {
	CommandLimit int
	NoCommands   bool
	Guard        outbound.Guard
}

// StepSettings returns them.
func (a *App) StepSettings(ctx context.Context, who auth.Actor) (StepSettings, error) {
	if err := access.Authorize(who, access.ChangeSettings, access.Any); err != nil {
		return StepSettings{}, err
	}
	err := a.loadCommandLimit(ctx)
	return StepSettings{a.runner.CommandLimit(), a.config.NoCommands, a.config.Guard}, err
}

// SetCommandLimit changes how many commands each server runs at once.
func (a *App) SetCommandLimit(ctx context.Context, who auth.Actor, text string) error {
	return a.ChangeSettings(ctx, who, SettingsRequest{CommandLimit: &text})
}

func (a *App) checkCommandLimit(who auth.Actor, text string) (settingWrite, problem.List) {
	limit, err := strconv.Atoi(strings.TrimSpace(text))
	if err != nil || limit < 1 || limit > mostCommands {
		return nil, problem.New("limit", "give a whole number from 1 to %s", format.Count(mostCommands))
	}
	return func(tx *store.Tx) error {
		if err := tx.SetSetting(commandLimitSetting, strconv.Itoa(limit)); err != nil {
			return err
		}
		return a.audit(tx, who, "changed command limit", strconv.Itoa(limit), "")
	}, nil
}

// prepareSteps has what steps need in place before any runs.
func (a *App) prepareSteps(ctx context.Context) error {
	if err := a.vault.Unlock(ctx, a.config.SecretKey, a.config.DataDir, a.config.ResetSecretKey); err != nil {
		return err
	}
	return a.loadStepSettings(ctx)
}

func (a *App) loadStepSettings(ctx context.Context) error {
	return errors.Join(a.loadCommandLimit(ctx), a.vault.ReadStrays(ctx))
}

func (a *App) loadCommandLimit(ctx context.Context) error {
	text, err := a.store.Read(ctx).Setting(commandLimitSetting)
	if err != nil {
		return err
	}
	limit, _ := strconv.Atoi(text)
	if limit < 1 {
		limit = runner.DefaultCommandLimit
	}
	a.runner.SetCommandLimit(limit)
	return nil
}

// followStepSettings picks up changes made on another replica.
func (a *App) followStepSettings(ctx context.Context) {
	for a.store.Shared() {
		select {
		case <-ctx.Done():
			return
		case <-time.After(5 * time.Second):
			// The engine reports a database that is away, and what was last read stands meanwhile.
			_ = a.loadStepSettings(ctx)
		}
	}
}
