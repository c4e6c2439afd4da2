package api

import (
	"context"
	"strings"

	"belfry/internal/app/history"
	"belfry/internal/auth"
	"belfry/internal/problem"
	"belfry/internal/zone"
)

// A Why says what became, or will become, of a time or a day.
type Why struct {
	Planned bool            `json:"planned" doc:"Whether the schedule wanted a run then. A time that was missed, paused or frozen was planned; a holiday that it skips was not."`
	Verdict history.Verdict `json:"verdict" enum:"not_planned,left_out,not_run,frozen,paused,expired,runs"`
	Reason  string          `json:"reason"`
	Run     *int64          `json:"run" doc:"The run, or the record of why there was none."`
}

func (s *server) why(ctx context.Context, who auth.Actor, in *struct {
	OneFlow
	At       string `query:"at" required:"true" doc:"RFC 3339, a local date and time, or a date for the whole day. A whole minute stands for that minute."`
	Timezone string `query:"timezone" doc:"The zone of a local time and of the answer; by default that of the first live schedule asked about."`
	Trigger  string `query:"trigger" doc:"A trigger's id; by default all."`
},
) (*reply[Why], error) {
	query := history.WhyQuery{Flow: in.Slug, Trigger: strings.TrimSpace(in.Trigger), At: in.At}
	if strings.TrimSpace(in.Timezone) != "" {
		location, err := zone.Load(in.Timezone)
		if err != nil {
			return nil, problem.New("timezone", "%v", err)
		}
		query.Zone = location
	}
	found, err := s.App.History.Why(ctx, who, query)
	why := Why{Planned: found.Planned(), Verdict: found.Verdict(), Reason: found.Reason()}
	if id := found.RowID(); id != 0 {
		why.Run = &id
	}
	return ok(why, err)
}
