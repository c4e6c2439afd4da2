package authoring

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"belfry/internal/alert"
	"belfry/internal/app/access"
	"belfry/internal/app/usecase"
	"belfry/internal/auth"
	"belfry/internal/flow"
	"belfry/internal/problem"
	"belfry/internal/store"
)

const noteLimit = 500

// A Publication is a version that has just gone live.
type Publication struct {
	Version
	// Warnings tell of once rules whose time had passed.
	Warnings []string
}

// Publish makes the draft live, if it has the given revision (or with AnyRevision) and no errors.
// It returns the live version, which is a new one unless the draft was live already. Any trial ends,
// since it would fire everything twice.
func (s *Service) Publish(ctx context.Context, who auth.Actor, slug, note string, revision int64) (live Publication, err error) {
	if note, err = CleanNote(note); err != nil {
		return Publication{}, err
	}
	err = s.ChangeFlow(ctx, who, access.EditFlow, slug, func(c *usecase.Change, row *store.Flow) error {
		if err := checkRevision(row, revision); err != nil {
			return err
		}
		live, err = s.publishDraft(c, who, row, note)
		return err
	})
	return live, err
}

// publishDraft is Publish for a locked flow. The caller saves the flow.
func (s *Service) publishDraft(c *usecase.Change, who auth.Actor, row *store.Flow, note string) (Publication, error) {
	draft, err := s.runnableDraft(c, who, row)
	if err != nil {
		return Publication{}, err
	}
	if err := checkChain(c, who, row.Slug, draft); err != nil {
		return Publication{}, err
	}
	if err := endTrial(c, row); err != nil {
		return Publication{}, err
	}
	version, err := versionOfDraft(c, row, store.Version{
		FlowID: row.ID, Note: note, Author: who.Name, PublishedAt: c.Now(), Document: string(draft.JSON()), ByEditor: !access.Allowed(who, access.Approve),
	})
	if err != nil {
		return Publication{}, err
	}
	if err := vouch(c.Tx, who, version); err != nil {
		return Publication{}, err
	}
	if version.ID != row.LiveVersionID {
		if err := s.Audit(c.Tx, who, "published flow", row.Slug, strings.TrimSpace(fmt.Sprintf("v%d %s", version.Number, note))); err != nil {
			return Publication{}, err
		}
	}
	// Publishing what is live changes no time, and repairs a trigger that was set aside.
	row.LiveVersionID = version.ID
	row.LiveNumber = version.Number
	row.Differs = false
	row.Operators = draft.Operators
	if err := alert.Watch(c.Tx, row.ID, draft, c.Now()); err != nil {
		return Publication{}, err
	}
	if err := c.Engine.Publish(row, version); err != nil {
		return Publication{}, err
	}
	return Publication{Version: StoredVersion{Row: version, Flow: draft}.view(), Warnings: overdueWarnings(c)}, nil
}

// versionOfDraft returns the live version if it has next's document, and else stores next as the newest.
func versionOfDraft(c *usecase.Change, row *store.Flow, next store.Version) (*store.Version, error) {
	if row.LiveVersionID != 0 {
		live, err := c.Version(row.LiveVersionID)
		if err != nil || live.Document == next.Document {
			return live, err
		}
		if next.Number, err = c.LastVersionNumber(row.ID); err != nil {
			return nil, err
		}
	}
	next.Number++
	return &next, c.AddVersion(&next)
}

// CleanNote checks the note of a publish or a pause.
func CleanNote(note string) (string, error) {
	note = strings.TrimSpace(note)
	if utf8.RuneCountInString(note) > noteLimit {
		return "", problem.New("note", "A note can have at most %d characters.", noteLimit)
	}
	return store.Text(note), nil
}

// Activate makes an earlier version live again. The draft stays as it is.
func (s *Service) Activate(ctx context.Context, who auth.Actor, slug string, number int64) (live Publication, err error) {
	err = s.ChangeFlow(ctx, who, access.EditFlow, slug, func(c *usecase.Change, row *store.Flow) error {
		version, err := numberedVersion(&c.Reader, row, number)
		if err != nil {
			return err
		}
		live.Version = version.view()
		if err := s.MayChange(&c.Reader, who, row, live.Flow); err != nil {
			return err
		}
		// A secret, channel or calendar that it names may have gone since.
		if err := flow.Validate(live.Flow, s.flowEnv(&c.Reader)).Err(); err != nil {
			return err
		}
		if err := checkChain(c, who, row.Slug, live.Flow); err != nil {
			return err
		}
		if err := vouch(c.Tx, who, version.Row); err != nil {
			return err
		}
		draft, err := c.Draft(row.ID)
		if err != nil {
			return err
		}
		row.LiveVersionID = version.Row.ID
		row.LiveNumber = live.Number
		row.Operators = live.Flow.Operators
		row.Differs = string(draft) != version.Row.Document
		if err := alert.Watch(c.Tx, row.ID, live.Flow, c.Now()); err != nil {
			return err
		}
		if err := c.Engine.Publish(row, version.Row); err != nil {
			return err
		}
		live.Warnings = overdueWarnings(c)
		return s.Audit(c.Tx, who, "activated version", slug, fmt.Sprintf("v%d", number))
	})
	return live, err
}

// ChooseTrigger returns the id asked for or, by default, the first, with monitors last; "" in a flow that has none.
func ChooseTrigger(document flow.Document, id string) (string, error) {
	if id == "" && len(document.Triggers) > 0 {
		return document.Triggers[max(document.FirstFiring(), 0)].ID, nil
	}
	if id != "" && !slices.ContainsFunc(document.Triggers, func(t flow.Trigger) bool { return t.ID == id }) {
		return "", problem.New("trigger", "This version has no trigger %q.", id)
	}
	return id, nil
}
