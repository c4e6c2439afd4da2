package site

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"belfry/internal/app"
	"belfry/internal/format"
	"belfry/internal/ledger"
	"belfry/templates"
)

// Inability is the part of the engine's trouble that strangers may read. The cause that follows may name hosts and paths.
func Inability(trouble string) string {
	what, _, _ := strings.Cut(trouble, ":")
	return what
}

// Banners never fails, since the page that explains a failure shows them too.
func (s *Site) Banners(c echo.Context) templates.Banners {
	ctx := c.Request().Context()
	who := Actor(c)
	pause, pauseErr := s.App.GlobalPause(ctx)
	faults, faultsErr := s.App.Faults(ctx, who)
	replicas, replicasErr := s.App.Replicas(ctx, who)

	banners := templates.Banners{Paused: pause.At != 0, PausedBy: pause.By, PausedNote: pause.Note}
	if pause.Until != ledger.Forever {
		banners.PausedUntil = pause.Until.Time()
	}
	report := func(url, text string, args ...any) {
		banners.Troubles = append(banners.Troubles, templates.Trouble{Text: fmt.Sprintf(text, args...), URL: url})
	}
	if health := s.App.Health(); health.Trouble != "" {
		report("", "Belfry %s. It has been trying since %s, and carries on by itself once it can.",
			health.Trouble, format.DateTime(health.Since.In(ViewerZone(c)), s.Now()))
	} else if err := errors.Join(pauseErr, faultsErr, replicasErr); err != nil {
		report("", "Belfry cannot read its database: %v", err)
	}
	if warning := s.App.DiskWarning(); warning != "" {
		report(templates.StoragePath, "%s", warning)
	}
	for _, fault := range faults {
		report("/flows/"+fault.Flow, "The trigger %s of %s is not firing: %s", fault.Trigger, fault.Flow, fault.Message)
	}
	fires := func(r *app.Replica) bool { return r.Role != app.RoleWeb }
	if len(replicas) > 0 && !slices.ContainsFunc(replicas, fires) {
		report(ReplicasPath, "Nothing is firing: no replica has the role worker or all.")
	}
	if slices.ContainsFunc(replicas, func(r *app.Replica) bool { return r.ZoneData != replicas[0].ZoneData }) {
		report(ReplicasPath, "Replicas have different time zone data, so they may disagree about when a schedule fires.")
	}
	return banners
}

const ReplicasPath = "/settings/replicas"
