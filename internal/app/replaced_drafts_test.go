package app_test

import (
	"fmt"
	"testing"

	"belfry/internal/app"
	"belfry/internal/app/authoring"
	"belfry/internal/apptest"
	"belfry/internal/flow"
)

func TestScriptsNeitherPileUpDraftsNorPushOutAPersonsWork(t *testing.T) {
	apptest.Each(t, func(t *testing.T, a *app.App) {
		ctx, admin := t.Context(), apptest.Admin
		named := func(name string, n int) flow.Document { return flow.Document{Name: fmt.Sprint(name, n)} }
		listed := func() []*authoring.ReplacedDraft { return sure(a.Flows.ReplacedDrafts(ctx, admin, "f"))(t) }
		apptest.Save(t, a, "f", "name: By hand")
		for n := range 3 {
			sure(a.Flows.Apply(ctx, admin, authoring.ApplyRequest{Files: []authoring.FlowFile{{Slug: "f", Document: named("File", n)}}}))(t)
		}
		if drafts := listed(); len(drafts) != 1 {
			t.Fatalf("three applies kept %d drafts", len(drafts))
		}
		for n := range 2 * authoring.KeptDrafts {
			_, _, err := a.Flows.ReplaceDraft(ctx, admin, "f", authoring.Replacement{Document: named("Put", n), Revision: authoring.AnyRevision, Source: authoring.FromAPI})
			sure(0, err)(t)
		}
		drafts := listed()
		oldest := sure(a.Flows.ReplacedDraft(ctx, admin, "f", drafts[len(drafts)-1].ID))(t)
		if len(drafts) != authoring.KeptDrafts+2 || oldest.Document.Name != "By hand" {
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
	_, kept, err := a.Flows.ReplaceDraft(t.Context(), apptest.Admin, "f", authoring.Replacement{Revision: authoring.AnyRevision, Source: authoring.FromAPI})
	if kept != nil || err != nil {
		t.Errorf("kept %+v: %v", kept, err)
	}
}
