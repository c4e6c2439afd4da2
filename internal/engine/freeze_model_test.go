package engine

import (
	"errors"
	"time"

	"belfry/internal/ledger"
	"belfry/internal/store"
)

// A freezeModel knows each freeze and each flow's tag as they stood from one moment on.
type freezeModel struct {
	freezeEdits []freezeEdit
	tagEdits    []tagEdit
}

// A freezeEdit with the zero span deletes the freeze.
type freezeEdit struct {
	at        ledger.Millis
	name, tag string
	span
}

type tagEdit struct {
	at        ledger.Millis
	flow, tag string
}

// frozen reports whether a flow was frozen at an instant. It is unsure at the very moment of an edit.
func (m *freezeModel) frozen(flow string, at ledger.Millis) (frozen, sure bool) {
	sure = true
	tag := ""
	for _, edit := range m.tagEdits {
		sure = sure && (edit.flow != flow || edit.at != at)
		if edit.flow == flow && edit.at < at {
			tag = edit.tag
		}
	}
	standing := map[string]freezeEdit{}
	for _, edit := range m.freezeEdits {
		sure = sure && edit.at != at
		if edit.at < at {
			standing[edit.name] = edit
		}
	}
	for _, f := range standing {
		frozen = frozen || (f.tag == "" || f.tag == tag) && f.from <= at && at < f.to
	}
	return frozen, sure
}

func (m *model) surelyFrozen(id string, at ledger.Millis) bool {
	frozen, sure := m.frozen(m.triggersByID[id].flow, at)
	return frozen && sure
}

func (m *model) mayBeFrozen(id string, at ledger.Millis) bool {
	frozen, sure := m.frozen(m.triggersByID[id].flow, at)
	return frozen || !sure
}

// retag draws the tag with which a flow is about to be published.
func (s *simulation) retag(slug string) {
	tag := pick(s, "red", "blue")
	s.tags = []string{tag}
	s.tagEdits = append(s.tagEdits, tagEdit{s.now(), slug, tag})
}

func (s *simulation) freezeRandom(slug string) {
	edit := freezeEdit{at: s.now(), name: pick(s, "first", "second"), tag: pick(s, "", "red", "red", "blue")}
	if s.random.IntN(4) > 0 {
		edit.from = pick(s, s.now().Add(s.upTo(2*time.Hour)-time.Hour), s.now()-s.now()%1_800_000)
		edit.to = edit.from.Add(pick(s, time.Hour, s.upTo(4*time.Hour)))
	}
	s.change(slug, func(c *Change, _ *store.Flow) error {
		if edit.to != 0 {
			return c.SaveFreeze(store.Freeze{Name: edit.name, FromAt: edit.from, UntilAt: edit.to, Tags: edit.tag})
		}
		if err := c.DeleteFreeze(edit.name); !errors.Is(err, store.ErrNotFound) {
			return err
		}
		return nil
	})
	s.freezeEdits = append(s.freezeEdits, edit)
}
