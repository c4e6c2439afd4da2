package authoring

import (
	"context"
	"math"

	"belfry/internal/app/access"
	"belfry/internal/app/refusal"
	"belfry/internal/app/usecase"
	"belfry/internal/auth"
	"belfry/internal/flow"
	"belfry/internal/ledger"
	"belfry/internal/store"
)

// A Version is a published document. Note, Author and PublishedAt are of its first publishing.
type Version struct {
	Number      int64
	Note        string
	Author      string
	PublishedAt ledger.Millis
	Flow        flow.Document
}

// A StoredVersion is a row with its document read. It passes between use cases, and pages get a Version.
type StoredVersion struct {
	Row  *store.Version
	Flow flow.Document
}

func (v StoredVersion) view() Version {
	return Version{Number: v.Row.Number, Note: v.Row.Note, Author: v.Row.Author, PublishedAt: v.Row.PublishedAt, Flow: v.Flow}
}

// Version returns one published version of a flow.
func (s *Service) Version(ctx context.Context, who auth.Actor, slug string, number int64) (Version, error) {
	if err := access.Authorize(who, access.Read, access.Any); err != nil {
		return Version{}, err
	}
	r := s.store.Read(ctx)
	row, err := usecase.FindFlow(r, slug)
	if err != nil {
		return Version{}, err
	}
	version, err := numberedVersion(r, row, number)
	if err != nil {
		return Version{}, err
	}
	return version.view(), nil
}

func numberedVersion(r *store.Reader, row *store.Flow, number int64) (StoredVersion, error) {
	version, err := r.NumberedVersion(row.ID, number)
	if number < 1 {
		err = store.ErrNotFound
	}
	if err != nil {
		return StoredVersion{}, refusal.IfMissing(err, "version %d of flow %q", number, row.Slug)
	}
	return DecodeVersion(version)
}

// DecodeVersion reads a stored version.
func DecodeVersion(row *store.Version) (StoredVersion, error) {
	document, err := flow.Decode([]byte(row.Document))
	return StoredVersion{Row: row, Flow: document}, err
}

// Versions returns up to limit of a flow's versions numbered below before (0 for the newest), newest first.
func (s *Service) Versions(ctx context.Context, who auth.Actor, slug string, before int64, limit int) ([]Version, error) {
	if err := access.Authorize(who, access.Read, access.Any); err != nil {
		return nil, err
	}
	r := s.store.Read(ctx)
	row, err := usecase.FindFlow(r, slug)
	if err != nil {
		return nil, err
	}
	if before <= 0 {
		before = math.MaxInt64
	}
	rows, err := r.Versions(row.ID, before, limit)
	versions := make([]Version, len(rows))
	for i, row := range rows {
		version, _ := DecodeVersion(row) // one that cannot be read is still listed
		versions[i] = version.view()
	}
	return versions, err
}

// LiveVersion refuses a flow that has none.
func LiveVersion(r *store.Reader, row *store.Flow) (StoredVersion, error) {
	if row.LiveVersionID == 0 {
		return StoredVersion{}, refusal.New(refusal.ErrConflict, "Flow %q is not published yet. Publish it, or run its draft.", row.Slug)
	}
	return numberedVersion(r, row, row.LiveNumber)
}
