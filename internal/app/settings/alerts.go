package settings

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"belfry/internal/alert"
	"belfry/internal/app/access"
	"belfry/internal/app/usecase"
	"belfry/internal/auth"
	"belfry/internal/flow"
	"belfry/internal/ledger"
	"belfry/internal/store"
)

// DefaultAlerts returns what applies to flows without alerts of their own.
func (s *Service) DefaultAlerts(ctx context.Context, who auth.Actor) (alert.Defaults, error) {
	if err := access.Authorize(who, access.Read, access.Any); err != nil {
		return alert.Defaults{}, err
	}
	return alert.LoadDefaults(s.store.Read(ctx))
}

// SetDefaultAlerts changes that.
func (s *Service) SetDefaultAlerts(ctx context.Context, who auth.Actor, defaults alert.Defaults) error {
	if err := access.Authorize(who, access.ManageAlerts, access.Any); err != nil {
		return err
	}
	return s.store.Write(ctx, func(tx *store.Tx) error {
		env := flow.Env{Channels: usecase.Among(tx.ChannelNames)}
		problems := flow.ValidateAlerts(defaults.Alerts, env)
		if defaults.Channel != "" && !env.Channels(defaults.Channel) {
			problems.Add("channel", "there is no channel named %q", defaults.Channel)
		}
		for i, one := range defaults.Alerts {
			if threshold, _ := one.Threshold(); threshold.When == flow.WhenNoSuccess && threshold.For > 0 {
				problems.Add(fmt.Sprintf("alerts[%d].after", i), "give a count here: how long is too long depends on each flow's schedule")
			}
		}
		if problems != nil {
			return problems
		}
		if err := s.saveDefaultAlerts(tx, defaults); err != nil {
			return err
		}
		return s.Audit(tx, who, "changed default alerts", defaults.Channel, "")
	})
}

// saveDefaultAlerts also gives the default channel the alerts of channels that were deleted while there was none.
func (s *Service) saveDefaultAlerts(tx *store.Tx, defaults alert.Defaults) error {
	if err := defaults.Save(tx); err != nil || defaults.Channel == "" {
		return err
	}
	return s.alerts.Redirect(tx, "", defaults.Channel)
}

// AlertsWithoutChannel counts the alerts that wait for there to be a default channel.
func (s *Service) AlertsWithoutChannel(ctx context.Context, who auth.Actor) (int64, error) {
	if err := access.Authorize(who, access.ManageAlerts, access.Any); err != nil {
		return 0, err
	}
	backlogs, err := s.store.Read(ctx).Backlogs()
	for _, backlog := range backlogs {
		if backlog.Channel == "" {
			return backlog.Count, nil
		}
	}
	return 0, err
}

// A HeartbeatFailure says that a server's heartbeats have failed since a time, the latest At another.
type HeartbeatFailure struct {
	Server    string
	Since, At ledger.Millis
	Reason    string
}

// HeartbeatFailures returns the servers whose calls to the outside monitor fail at present.
func (s *Service) HeartbeatFailures(ctx context.Context, who auth.Actor) ([]HeartbeatFailure, error) {
	if err := access.Authorize(who, access.ManageAlerts, access.Any); err != nil {
		return nil, err
	}
	rows, err := s.alerts.HeartbeatFailures(ctx)
	return usecase.Views(rows, func(row store.HeartbeatFailure) HeartbeatFailure { return HeartbeatFailure(row) }), err
}

// An Incident is trouble that has raised an alert and is not over.
type Incident struct {
	Slug, Flow string
	// Trouble follows the flow's name, as in "failed 3 times in a row".
	Trouble, Reason string
	Since           time.Time
	RunID           int64
}

// Incidents returns the newest open incidents.
func (s *Service) Incidents(ctx context.Context, who auth.Actor, limit int) ([]Incident, error) {
	if err := access.Authorize(who, access.Read, access.Any); err != nil {
		return nil, err
	}
	r := s.store.Read(ctx)
	rows, err := r.ToldIncidents(limit)
	ids := make([]int64, len(rows))
	for i, row := range rows {
		ids[i] = row.FlowID
	}
	flows, flowsErr := r.AlertFlows(ids)
	var incidents []Incident
	for _, row := range rows {
		if i := slices.IndexFunc(flows, func(f *store.Flow) bool { return f.ID == row.FlowID }); i >= 0 && who.Reach.Has(row.FlowID) {
			incidents = append(incidents, Incident{flows[i].Slug, flows[i].Name, alert.Trouble(row, s.Instant()), row.Reason, row.Since.Time(), row.RunID})
		}
	}
	return incidents, errors.Join(err, flowsErr)
}
