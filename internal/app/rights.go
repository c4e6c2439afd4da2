package app

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"belfry/internal/auth"
	"belfry/internal/flow"
	"belfry/internal/step"
	"belfry/internal/store"
)

// Rights says what one person may do with flows, where that depends on what is in them. A use case refuses
// with the error that it gives, and a page offers the action only if there is none. It serves one request.
type Rights struct {
	who auth.Actor
	// closedSecrets lists those that editors may not use. It asks the database once at most.
	closedSecrets func() ([]string, error)
	server        step.Env
}

// Rights returns someone's rights as they are now.
func (a *App) Rights(ctx context.Context, who auth.Actor) Rights {
	rights := rightsIn(a.store.Read(ctx), who)
	rights.server = step.Env{NoCommands: a.config.NoCommands}
	return rights
}

func rightsIn(r *store.Reader, who auth.Actor) Rights {
	return Rights{who: who, closedSecrets: sync.OnceValues(r.ClosedSecretNames)}
}

// Change returns why the person may not edit, publish, try or delete a flow, or nil. Incoming are documents that
// would become its draft or go live. The zero Flow stands for one that does not exist yet.
func (r Rights) Change(f Flow, incoming ...flow.Document) error {
	documents := append([]flow.Document{f.Draft}, incoming...)
	if f.Live != nil {
		documents = append(documents, *f.Live)
	}
	return r.guard("change a flow", documents...)
}

// Repeat returns why the person may not rerun or resume a run of this version of a flow, or nil.
// What an admin has withdrawn, or never published, is not for editors to set going.
func (r Rights) Repeat(owner store.Flow, versionID int64, document flow.Document) error {
	if versionID == owner.LiveVersionID {
		return require(r.who, auth.Editor)
	}
	return r.guard("run a draft or an earlier version", document)
}

// Rerun is Repeat for a row of the ledger. A planned time that did not run is made up on the live version.
func (r Rights) Rerun(run Run) error {
	if !run.Ran() && run.Version > 0 {
		return require(r.who, auth.Editor)
	}
	return r.Repeat(run.Flow, run.VersionID, run.Document)
}

// Create returns why the person cannot make a flow of a document whose steps will run here, or nil.
func (r Rights) Create(document flow.Document) error {
	for _, kind := range document.Kinds() {
		if kind.Unavailable == nil {
			continue
		}
		if reason := kind.Unavailable(r.server); reason != "" {
			return refuse(ErrForbidden, "%s", reason)
		}
	}
	return r.Change(Flow{}, document)
}

// AddStep returns why the person cannot give a flow a step of that kind that will run, or nil.
func (r Rights) AddStep(kind *step.Kind) error {
	return r.Create(flow.Document{Steps: []flow.Step{{Spec: kind.New()}}})
}

// UseSecret reports whether the person may name a secret in a flow.
func (r Rights) UseSecret(secret *store.Secret) bool {
	return r.who.Role.Includes(auth.Admin) || secret.Editors && r.who.Role.Includes(auth.Editor)
}

func (r Rights) guard(action string, documents ...flow.Document) error {
	if err := require(r.who, auth.Editor); err != nil {
		return err
	}
	if r.who.Role.Includes(auth.Admin) {
		return nil
	}
	for _, document := range documents {
		reason, err := r.adminOnly(document)
		if err != nil {
			return err
		}
		if reason != "" {
			return refuse(ErrForbidden, "Only an admin can %s that %s.", action, reason)
		}
	}
	return nil
}

// adminOnly says what in a document needs an admin, or "".
func (r Rights) adminOnly(document flow.Document) (string, error) {
	if kind := document.AdminKind(); kind != nil {
		return "has a " + kind.Name + " step", nil
	}
	for _, name := range document.Secrets() {
		closed, err := r.closedSecrets()
		if err != nil {
			return "", err
		}
		if slices.Contains(closed, name) {
			return fmt.Sprintf("uses the secret %s, which is not open to editors", name), nil
		}
	}
	return "", nil
}

// versionToRepeat returns the version of a row of the ledger, if who may run it again.
// It goes by the version's document: a row's own flag for commands only picks its queue, and not every row has it.
func versionToRepeat(r *store.Reader, who auth.Actor, owner *store.Flow, row *store.Run) (*store.Version, error) {
	stored, err := r.Version(row.VersionID)
	if err != nil {
		return nil, fmt.Errorf("reading the version of run %d: %w", row.ID, err)
	}
	version, err := decodeVersion(stored)
	if err != nil {
		return nil, refuse(ErrConflict, "The version of run %d cannot be read, so it cannot run again.", row.ID)
	}
	return stored, rightsIn(r, who).Repeat(*owner, version.ID, version.Flow)
}
