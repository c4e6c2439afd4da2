package app

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"belfry/internal/auth"
	"belfry/internal/engine"
	"belfry/internal/flow"
	"belfry/internal/importer"
	"belfry/internal/store"
)

// An ImportRequest is a crontab or an n8n export, with the answers to what it leaves open.
type ImportRequest struct {
	File    []byte
	Options importer.Options
	// MoveTokens stores the file's literal tokens as secrets, which the flows then read.
	MoveTokens bool
	DryRun     bool
}

// An Import is what a file became, or would. Its flows have the slugs that they are stored under.
type Import struct {
	*importer.Result
	// Outlooks and Present go with Flows. A flow is present if an earlier import stored the same document.
	Outlooks []importer.Outlook
	Present  []bool
	Tokens   []importer.Token
	// Refusal says why the caller may look but not store, or is nil.
	Refusal error
}

// Import converts a file and stores its flows as drafts. It never changes a flow that exists.
func (a *App) Import(ctx context.Context, who auth.Actor, request ImportRequest) (*Import, error) {
	if err := require(who, auth.Editor); err != nil {
		return nil, err
	}
	request.Options.Now = a.Now()
	result, err := importer.Read(request.File, request.Options)
	if err != nil {
		return nil, err
	}
	imported := &Import{Result: result}
	if imported.Tokens, err = importTokens(a.store.Read(ctx), who, result, request.MoveTokens); err != nil {
		return nil, err
	}
	fresh, err := a.planImport(a.store.Read(ctx), who, imported)
	if err != nil || request.DryRun {
		return imported, err
	}
	if imported.Refusal != nil {
		return nil, imported.Refusal
	}
	if request.MoveTokens {
		for _, token := range imported.Tokens {
			if err := a.storeSecret(ctx, who, token.Secret, token.Value); err != nil {
				return nil, fmt.Errorf("moving %s into a secret: %w", token.Field, err)
			}
		}
		if err := a.vault.ReadStrays(ctx); err != nil {
			return nil, err
		}
	}
	return imported, inBatches(ctx, a, fresh, func(c *engine.Change, f importer.Flow) error {
		_, err := a.saveDraft(c, who, f.Slug, f.Document, NewFlow)
		return err
	})
}

func importTokens(r *store.Reader, who auth.Actor, result *importer.Result, move bool) ([]importer.Token, error) {
	if move && require(who, auth.Admin) != nil {
		return nil, refuse(ErrForbidden, "Only an admin can move tokens into secrets.")
	}
	taken, err := r.SecretNames()
	if move {
		return result.MoveTokens(taken), err
	}
	return result.Tokens(taken), err
}

// planImport fills in what storing would do, and returns the flows that are not present yet.
func (a *App) planImport(r *store.Reader, who auth.Actor, imported *Import) (fresh []importer.Flow, err error) {
	env, reserved := a.flowEnv(r), map[string]bool{}
	stored, moved := env.Secrets, map[string]bool{}
	for _, token := range imported.Tokens {
		moved[token.Secret] = true
	}
	env.Secrets = func(name string) bool { return moved[name] || stored(name) }
	for _, f := range imported.Flows {
		reserved[f.Slug] = true
	}
	imported.Present = make([]bool, len(imported.Flows))
	for i := range imported.Flows {
		f := &imported.Flows[i]
		if imported.Present[i], err = placeImported(r, f, reserved); err != nil {
			return nil, err
		}
		imported.Outlooks = append(imported.Outlooks, f.Outlook(env))
		if !imported.Present[i] {
			fresh = append(fresh, *f)
		}
	}
	documents := make([]flow.Document, len(fresh))
	for i, f := range fresh {
		documents[i] = f.Document
	}
	imported.Refusal = rightsIn(r, who).Change(Flow{}, documents...)
	return fresh, nil
}

// placeImported numbers a flow's slug until it is free, or holds this very document.
func placeImported(r *store.Reader, f *importer.Flow, reserved map[string]bool) (present bool, err error) {
	for wanted, n := f.Slug, 1; ; {
		row, err := r.Flow(f.Slug)
		if errors.Is(err, store.ErrNotFound) {
			return false, nil
		} else if err != nil {
			return false, err
		}
		if draft, err := r.Draft(row.ID); err != nil || bytes.Equal(draft, f.Document.JSON()) {
			return true, err
		}
		for reserved[f.Slug] {
			n++
			f.Slug = fmt.Sprintf("%s-%d", wanted, n)
		}
		reserved[f.Slug] = true
	}
}

// Fresh counts the flows that are not present yet.
func (i *Import) Fresh() (n int) {
	for _, present := range i.Present {
		if !present {
			n++
		}
	}
	return n
}
