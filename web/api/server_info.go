package api

import (
	"cmp"
	"context"
	"strconv"

	"belfry/internal/app"
	"belfry/internal/app/access"
	"belfry/internal/app/account"
	"belfry/internal/app/settings"
	"belfry/internal/auth"
)

// Settings are those that apply to the whole server.
type Settings struct {
	DefaultZone   *string `json:"default_zone,omitempty" doc:"Pre-fills new triggers. Empty takes each author's own zone."`
	CommandLimit  *int    `json:"command_limit,omitempty" doc:"How many commands each server runs at once. Only admins see it."`
	HeartbeatURL  *string `json:"heartbeat_url,omitempty" writeOnly:"true" doc:"An address that is called while the engine works; empty switches that off."`
	HeartbeatHost string  `json:"heartbeat_host,omitempty" readOnly:"true" doc:"All that admins are shown of that address."`
}

// An AuditEntry says who did what.
type AuditEntry struct {
	At      Time   `json:"at"`
	Actor   string `json:"actor"`
	Action  string `json:"action"`
	Subject string `json:"subject"`
	Detail  string `json:"detail"`
}

// An AuditPage is some entries, newest first.
type AuditPage struct {
	Entries    []AuditEntry `json:"entries"`
	NextCursor Cursor       `json:"next_cursor"`
}

// A Replica is a server that is running.
type Replica struct {
	Name      string `json:"name"`
	Role      string `json:"role"`
	Version   string `json:"version"`
	ZoneData  string `json:"zone_data"`
	StartedAt Time   `json:"started_at"`
	SeenAt    Time   `json:"seen_at"`
	Running   int64  `json:"running" doc:"How many runs it had in hand when last seen."`
	Capacity  int64  `json:"capacity"`
}

// A ReplicaList is the running servers, oldest first.
type ReplicaList struct {
	Replicas []Replica `json:"replicas"`
}

// A Fault is a trigger that is set aside because what is stored of it cannot be read.
type Fault struct {
	Flow    string `json:"flow"`
	Trigger string `json:"trigger"`
	Message string `json:"message"`
}

// Health is what the banners on every page tell.
type Health struct {
	Turning bool    `json:"turning" doc:"This server's engine is running."`
	Trouble string  `json:"trouble,omitempty" doc:"Why it cannot work at present."`
	Disk    string  `json:"disk,omitempty" doc:"Says that the database's disk is full, or nearly."`
	Faults  []Fault `json:"faults" doc:"The first few triggers that are set aside."`
}

func (s *server) serverRoutes() {
	s.group("The server")
	handle(s, op{id: "getSettings", route: "GET /settings", action: access.Read, summary: "Get the settings"}, s.settings)
	handle(s, op{
		id: "saveSettings", route: "PUT /settings", action: access.ChangeSettings, summary: "Change settings", about: "Those left out stay as they are.",
	}, s.saveSettings)
	s.storageRoutes()
	handle(s, op{id: "listAudit", route: "GET /audit", action: access.ReadAuditLog, summary: "Read the audit log"}, s.listAudit)
	handle(s, op{id: "listReplicas", route: "GET /replicas", action: access.Read, summary: "List the running servers"},
		func(ctx context.Context, who auth.Actor, _ *none) (*reply[ReplicaList], error) {
			replicas, err := s.App.Replicas(ctx, who)
			return ok(ReplicaList{each(replicas, func(r *app.Replica) Replica {
				return Replica{r.Name, string(r.Role), r.Version, r.ZoneData, at(r.StartedAt), at(r.SeenAt), r.Running, r.Capacity}
			})}, err)
		})
	handle(s, op{id: "getHealth", route: "GET /health", action: access.Read, narrow: access.ByUseCase, summary: "See what trouble the server has"},
		func(ctx context.Context, who auth.Actor, _ *none) (*reply[Health], error) {
			health := s.App.Health()
			faults, err := s.App.Faults(ctx, who)
			return ok(Health{health.Turning, health.Trouble, s.App.DiskWarning(), each(faults, func(f app.Fault) Fault { return Fault(f) })}, err)
		})
}

func (s *server) settings(ctx context.Context, who auth.Actor, _ *none) (*reply[Settings], error) {
	name, err := s.App.Settings.DefaultZone(ctx, who)
	if err != nil || !access.Allowed(who, access.ChangeSettings) {
		return ok(Settings{DefaultZone: &name}, err)
	}
	steps, stepsErr := s.App.Settings.StepSettings(ctx, who)
	host, err := s.App.Settings.HeartbeatHost(ctx, who)
	return ok(Settings{DefaultZone: &name, CommandLimit: &steps.CommandLimit, HeartbeatHost: host}, cmp.Or(stepsErr, err))
}

func (s *server) saveSettings(ctx context.Context, who auth.Actor, in *struct{ Body Settings }) (*reply[Settings], error) {
	request := settings.SettingsRequest{DefaultZone: in.Body.DefaultZone, Heartbeat: in.Body.HeartbeatURL}
	if limit := in.Body.CommandLimit; limit != nil {
		request.CommandLimit = new(strconv.Itoa(*limit))
	}
	if err := s.App.Settings.ChangeSettings(ctx, who, request); err != nil {
		err = renamePath(err, "zone", "default_zone")
		err = renamePath(err, "limit", "command_limit")
		return nil, renamePath(err, "url", "heartbeat_url")
	}
	return s.settings(ctx, who, nil)
}

func (s *server) listAudit(ctx context.Context, who auth.Actor, in *struct {
	Actor   string `query:"actor"`
	Subject string `query:"subject" doc:"What it was done to, such as a flow's slug."`
	NumberedPage
},
) (*reply[AuditPage], error) {
	entries, next, err := s.App.Accounts.AuditLog(ctx, who, account.AuditFilter{Actor: in.Actor, Subject: in.Subject, Before: in.Cursor, Limit: in.Limit})
	page := AuditPage{Entries: each(entries, func(e *account.AuditEntry) AuditEntry {
		return AuditEntry{at(e.At), e.Actor, e.Action, e.Subject, e.Detail}
	})}
	if next != 0 {
		page.NextCursor = Cursor(strconv.FormatInt(next, 10))
	}
	return ok(page, err)
}
