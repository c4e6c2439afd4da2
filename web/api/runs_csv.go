package api

import (
	"cmp"
	"context"
	"encoding/csv"
	"log/slog"
	"net/http"
	"regexp"
	"strconv"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humaecho"
	"github.com/labstack/echo/v4"

	"belfry/internal/app"
	"belfry/internal/app/history"
	"belfry/internal/auth"
	"belfry/internal/format"
	"belfry/internal/ledger"
)

var csvColumns = []string{
	"id", "flow", "flow_name", "version", "trigger", "source", "status", "reason", "count",
	"planned_at", "last_planned_at", "started_at", "finished_at", "delay_ms", "duration_ms", "made_good", "made_good_by", "stands_for", "resumed_by", "inputs",
}

// spreadsheetValue matches text that a spreadsheet would take for a number or a date.
var spreadsheetValue = regexp.MustCompile(`^[\d\s.,:/%-]+([eE][-+]?\d+)?$`)

// spreadsheetText marks such text, and formulas, with the apostrophe that keeps it text.
func spreadsheetText(text string) string {
	if format.LooksLikeFormula(text) || spreadsheetValue.MatchString(text) {
		return "'" + text
	}
	return text
}

func (s *server) exportRuns(ctx context.Context, _ auth.Actor, in *RunSelection) (*huma.StreamResponse, error) {
	query := in.query()
	query.Zone = time.UTC
	return &huma.StreamResponse{Body: func(stream huma.Context) {
		c := humaecho.UnwrapV4(stream)
		if err := SendRunsCSV(c, s.App, query, s.Log); err != nil {
			refusal := s.answer(ctx, c.Path(), err)
			stream.SetHeader(echo.HeaderContentType, refusal.ContentType(""))
			_ = c.JSON(refusal.Status, refusal) // it fails only if the caller has gone
		}
	}}, nil
}

// SendRunsCSV answers with every row that matches, for the API and the runs page. It returns an
// error only if nothing has been sent.
func SendRunsCSV(c echo.Context, a *app.App, query history.RunQuery, log *slog.Logger) error {
	const stall = time.Minute
	ctx := c.Request().Context()
	response := c.Response()
	writer := csv.NewWriter(response)
	err := a.History.ExportRuns(ctx, auth.ActorOf(ctx), query, func(runs []history.ListedRun) error {
		// A download may be long, but not stalled. Only a recorder in a test has no deadline to set.
		_ = http.NewResponseController(response).SetWriteDeadline(time.Now().Add(stall))
		if !response.Committed {
			response.Header().Set(echo.HeaderContentType, "text/csv; charset=utf-8")
			response.Header().Set(echo.HeaderContentDisposition, `attachment; filename="runs.csv"`)
			// Excel reads UTF-8 only after a byte order mark. The writer keeps its errors for the end of the page.
			_, _ = response.Write([]byte("\uFEFF"))
			_ = writer.Write(csvColumns)
		}
		for _, run := range runs {
			_ = writer.Write(csvRow(run, cmp.Or(run.Zone, query.Zone)))
		}
		writer.Flush()
		return writer.Error()
	})
	if err != nil && response.Committed {
		log.Warn("an export of runs broke off", "error", err)
		// Dropping the connection tells the browser that the file is not whole.
		panic(http.ErrAbortHandler)
	}
	return err
}

func csvRow(run history.ListedRun, zone *time.Location) []string {
	number := func(n int64, known bool) string {
		if !known {
			return ""
		}
		return strconv.FormatInt(n, 10)
	}
	instant := func(at ledger.Millis) string {
		if at == 0 {
			return ""
		}
		return at.Time().In(zone).Format("2006-01-02T15:04:05.000Z07:00")
	}
	var last ledger.Millis
	if run.Count > 1 {
		last = run.LastPlannedAt
	}
	return []string{
		number(run.ID, true), spreadsheetText(run.Flow.Slug), spreadsheetText(run.Flow.Name), number(run.Version, run.Version > 0),
		spreadsheetText(run.TriggerName), string(run.Source), string(run.Status), spreadsheetText(run.Reason), number(run.Count, true),
		instant(run.ScheduledAt), instant(last), instant(run.StartedAt), instant(run.FinishedAt),
		number(run.Delay()), number(int64(run.FinishedAt-run.StartedAt), run.StartedAt > 0 && run.Finished() && run.Ran() && !run.OnlyEndKnown),
		number(run.Fate.MadeGood, run.Unmet()), number(run.Fate.RunID, run.Fate.RunID != 0),
		number(run.StandsFor, run.StandsFor != 0), spreadsheetText(run.ResumedBy), cmp.Or(run.Inputs.JSON, run.Inputs.Summary),
	}
}
