package settings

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
func (s *Service) StepSettings(ctx context.Context, who auth.Actor) (StepSettings, error) {
	if err := access.Authorize(who, access.ChangeSettings, access.Any); err != nil {
		return StepSettings{}, err
	}
	err := s.loadCommandLimit(ctx)
	return StepSettings{s.runner.CommandLimit(), s.config.NoCommands, s.config.Guard}, err
}

// SetCommandLimit changes how many commands each server runs at once.
func (s *Service) SetCommandLimit(ctx context.Context, who auth.Actor, text string) error {
	return s.ChangeSettings(ctx, who, SettingsRequest{CommandLimit: &text})
}

func (s *Service) checkCommandLimit(who auth.Actor, text string) (settingWrite, problem.List) {
	limit, err := strconv.Atoi(strings.TrimSpace(text))
	if err != nil || limit < 1 || limit > mostCommands {
		return nil, problem.New("limit", "give a whole number from 1 to %s", format.Count(mostCommands))
	}
	return func(tx *store.Tx) error {
		if err := tx.SetSetting(commandLimitSetting, strconv.Itoa(limit)); err != nil {
			return err
		}
		return s.Audit(tx, who, "changed command limit", strconv.Itoa(limit), "")
	}, nil
}

// LoadStepSettings reads what steps go by from the database.
func (s *Service) LoadStepSettings(ctx context.Context) error {
	return errors.Join(s.loadCommandLimit(ctx), s.vault.ReadStrays(ctx), s.vault.CloseChangedConnections(ctx))
}

func (s *Service) loadCommandLimit(ctx context.Context) error {
	text, err := s.store.Read(ctx).Setting(commandLimitSetting)
	if err != nil {
		return err
	}
	limit, _ := strconv.Atoi(text)
	if limit < 1 {
		limit = runner.DefaultCommandLimit
	}
	s.runner.SetCommandLimit(limit)
	return nil
}

// FollowStepSettings picks up changes made on another replica.
func (s *Service) FollowStepSettings(ctx context.Context) {
	for s.store.Shared() {
		select {
		case <-ctx.Done():
			return
		case <-time.After(5 * time.Second):
			// The engine reports a database that is away, and what was last read stands meanwhile.
			_ = s.LoadStepSettings(ctx)
		}
	}
}
