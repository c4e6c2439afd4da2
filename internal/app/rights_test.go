package app_test

import (
	"errors"
	"testing"

	"belfry/internal/app"
	"belfry/internal/apptest"
	"belfry/internal/store"
	"belfry/internal/store/storetest"
)

const harmless = "{name: Job, steps: [{id: s, set: {}}]}"

func wantForbidden(t *testing.T, action string, err error) {
	t.Helper()
	if !errors.Is(err, app.ErrForbidden) {
		t.Errorf("%s: got %v, want a refusal", action, err)
	}
}

func TestAWithdrawnCommandIsForAdminsWhateverItsRowSays(t *testing.T) {
	storetest.EachDatabase(t, func(t *testing.T, options store.Options) {
		a := apptest.New(t, func(c *app.Config) { c.DataDir, c.DatabaseURL = options.Dir, options.URL })
		withdrawn := apptest.Publish(t, a, "job", "{name: Job, steps: [{id: s, command: {run: 'true'}}]}")
		apptest.Publish(t, a, "job", harmless)
		now := store.At(a.Now())
		unflagged := &store.Run{
			FlowID: withdrawn.FlowID, VersionID: withdrawn.ID, Source: store.Manual, Status: store.Failed, Count: 1,
			PlannedAt: now, LastPlannedAt: now, ScheduledAt: now, StartedAt: now, FinishedAt: now,
		}
		sure(0, storetest.Open(t, options).Write(t.Context(), func(tx *store.Tx) error {
			unflagged.ID = sure(tx.NewRunIDs(1))(t)[0]
			_, err := tx.AddRuns([]*store.Run{unflagged})
			return err
		}))(t)

		_, err := a.Rerun(t.Context(), apptest.Editor, unflagged.ID)
		wantForbidden(t, "rerun", err)
		_, err = a.ResumeRun(t.Context(), apptest.Editor, unflagged.ID)
		wantForbidden(t, "resume", err)
		sure(a.Rerun(t.Context(), apptest.Admin, unflagged.ID))(t)
	})
}
