package app_test

import (
	"fmt"
	"testing"

	"belfry/internal/app"
	"belfry/internal/apptest"
	"belfry/internal/flow"
)

func TestScriptsNeitherPileUpDraftsNorPushOutAPersonsWork(t *testing.T) {
	apptest.Each(t, func(t *testing.T, a *app.App) {
		ctx, admin := t.Context(), apptest.Admin
		named := func(name string, n int) flow.Document { return flow.Document{Name: fmt.Sprint(name, n)} }
		listed := func() []*app.ReplacedDraft { return sure(a.ReplacedDrafts(ctx, admin, "f"))(t) }
		apptest.Save(t, a, "f", "name: By hand")
		for n := range 3 {
			sure(a.Apply(ctx, admin, app.ApplyRequest{Files: []app.FlowFile{{Slug: "f", Document: named("File", n)}}}))(t)
		}
		if drafts := listed(); len(drafts) != 1 {
			t.Fatalf("three applies kept %d drafts", len(drafts))
		}
		for n := range 2 * app.KeptDrafts {
			_, _, err := a.ReplaceDraft(ctx, admin, "f", app.Replacement{Document: named("Put", n), Revision: app.AnyRevision, Source: app.FromAPI})
			sure(0, err)(t)
		}
		drafts := listed()
		oldest := sure(a.ReplacedDraft(ctx, admin, "f", drafts[len(drafts)-1].ID))(t)
		if len(drafts) != app.KeptDrafts+2 || oldest.Document.Name != "By hand" {
			t.Errorf("%d drafts are kept, back to %q", len(drafts), oldest.Document.Name)
		}
	})
}

func TestADraftThatIsAnOlderVersionIsNotKept(t *testing.T) {
	a := apptest.New(t)
	const first = "name: First\nsteps: [{id: a, set: {x: 1}}]"
	apptest.Publish(t, a, "f", first)
	apptest.Publish(t, a, "f", first+"\ndescription: Second")
	apptest.Save(t, a, "f", first)
	_, kept, err := a.ReplaceDraft(t.Context(), apptest.Admin, "f", app.Replacement{Revision: app.AnyRevision, Source: app.FromAPI})
	if kept != nil || err != nil {
		t.Errorf("kept %+v: %v", kept, err)
	}
}
