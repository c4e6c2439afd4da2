package authoring

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"belfry/internal/app/access"
	"belfry/internal/app/usecase"
	"belfry/internal/auth"
	"belfry/internal/flow"
	"belfry/internal/importer"
	"belfry/internal/secret"
	"belfry/internal/store"
	"belfry/internal/zone"
)

// An ImportRequest is a crontab or an n8n export, with the answers to what it leaves open.
type ImportRequest struct {
	File []byte
	// Text stands in for File where the caller has a string, which is then not copied.
	Text    string
	Options importer.Options
	// Move says which of the file's tokens become secrets, which the flows then read.
	Move   importer.TokenChoice
	DryRun bool
}

// An Import is what a file became, or would. Its flows have the slugs that they are stored under.
type Import struct {
	*importer.Result
	// ID finds the flows that it created, with ImportedSlugs. It is the same for the same jobs.
	ID string
	// Present goes with Flows. A flow is present if its job was imported before, even if it has been edited since.
	Present []bool
	// Moved goes with Tokens.
	Moved []bool
	// Refusal says why the caller may look but not store, or is nil.
	Refusal error

	box *secret.Box
	// publishes is set for monitors, which run nothing and must be live before their crontab is installed.
	publishes bool
	// env is the server as it is once the moved tokens are stored.
	env flow.Env
	// slugs holds those that are spoken for.
	slugs map[string]bool
}

// Import converts a file and stores its flows as drafts, or publishes them if they are monitors. It never changes a flow that exists, and
// never stores a job twice. While the file leaves a question open, only a dry run succeeds.
func (s *Service) Import(ctx context.Context, who auth.Actor, request ImportRequest) (*Import, error) {
	if err := access.Authorize(who, access.EditFlow, access.Any); err != nil {
		return nil, err
	}
	imported, err := s.readImport(ctx, request)
	if err != nil {
		return nil, err
	}
	if imported.Questions != nil && !request.DryRun {
		return nil, imported.Questions
	}
	if err := s.moveTokens(ctx, who, imported, request); err != nil {
		return nil, err
	}
	fresh := s.judgeImport(s.store.Read(ctx), who, imported)
	if request.DryRun {
		return imported, nil
	}
	if imported.Refusal != nil {
		return nil, imported.Refusal
	}
	return imported, inBatches(ctx, s, fresh, func(c *usecase.Change, i int) error { return s.storeImported(c, who, imported, i) })
}

// readImport converts the file, and finds each flow's place among those that exist.
func (s *Service) readImport(ctx context.Context, request ImportRequest) (*Import, error) {
	request.Options.Now = s.Now()
	request.Options.SuggestedZone = zone.Host()
	result, err := importer.ReadString(cmp.Or(request.Text, string(request.File)), request.Options)
	if err != nil {
		return nil, err
	}
	if err := checkHost(s.store.Read(ctx), request.Options.Host); err != nil {
		return nil, err
	}
	imported := &Import{
		Result: result, Present: make([]bool, len(result.Flows)), Moved: make([]bool, len(result.Tokens)), slugs: map[string]bool{},
		box: s.vault.Box(), publishes: request.Options.Monitor,
	}
	whole := make([]byte, 0, len(result.Flows)*sha256.Size)
	for _, f := range result.Flows {
		imported.slugs[f.Slug] = true
		whole = append(whole, f.Source[:]...)
	}
	imported.ID = s.vault.Box().Digest(whole)
	r := s.store.Read(ctx)
	for i := range result.Flows {
		if err := imported.place(r, i); err != nil {
			return nil, err
		}
	}
	return imported, nil
}

// source is a flow's store.Flow.ImportSource. With the key in it, that is of no use for guessing a password in the job.
func (i *Import) source(index int) string { return i.box.Digest(i.Flows[index].Source[:]) }

// Outlook describes one of Flows. It is worked out when asked for, as a file may have 200,000.
func (i *Import) Outlook(index int) importer.Outlook { return i.Flows[index].Outlook(i.env) }

// place finds the flow that a job became before, or else numbers its slug until that is free.
func (i *Import) place(r *store.Reader, index int) error {
	f := &i.Flows[index]
	earlier, err := r.FlowImportedFrom(i.source(index))
	if err == nil {
		f.Slug = earlier.Slug
		i.Present[index] = true
	}
	if !errors.Is(err, store.ErrNotFound) {
		return err
	}
	for wanted, n := f.Slug, 1; ; {
		row, err := r.Flow(f.Slug)
		if errors.Is(err, store.ErrNotFound) {
			i.Present[index] = false
			return nil
		} else if err != nil {
			return err
		}
		// It may have come by way of a flow file, before imports left their mark, or from another import this very moment.
		draft, err := DraftOf(r, row)
		if err != nil || row.ImportSource == i.source(index) || row.ImportSource == "" && sameJob(draft, f.Document()) {
			i.Present[index] = true
			return err
		}
		for i.slugs[f.Slug] {
			n++
			f.Slug = fmt.Sprintf("%s-%d", wanted, n)
		}
		i.slugs[f.Slug] = true
	}
}

// sameJob reports whether two documents do the same things on the same rules, whatever their settings.
func sameJob(a, b flow.Document) bool {
	sameRules := func(x, y flow.Trigger) bool { return reflect.DeepEqual(x.Rules, y.Rules) }
	sameWork := func(x, y flow.Step) bool { return x.Kind() == y.Kind() && x.Summary() == y.Summary() }
	return slices.EqualFunc(a.Triggers, b.Triggers, sameRules) && slices.EqualFunc(a.Steps, b.Steps, sameWork)
}

// judgeImport fills in env and Refusal, and returns the positions of the flows that are not present.
func (s *Service) judgeImport(r *store.Reader, who auth.Actor, imported *Import) (fresh []int) {
	env := s.flowEnv(r)
	stored := env.Secrets
	planned := map[string]bool{}
	for i, token := range imported.Tokens {
		planned[token.Secret] = planned[token.Secret] || imported.Moved[i]
	}
	env.Secrets = func(name string) bool { return planned[name] || stored(name) }
	imported.env = env
	rights := RightsIn(r, who)
	imported.Refusal = rights.Change(Flow{})
	mayStoreAnything := access.Allowed(who, access.Approve)
	for i, f := range imported.Flows {
		if imported.Present[i] {
			continue
		}
		fresh = append(fresh, i)
		if imported.Refusal == nil && !mayStoreAnything {
			imported.Refusal = rights.Change(Flow{}, f.Document())
		}
	}
	return fresh
}

// storeImported looks again under the lock, since a second click may have come first.
func (s *Service) storeImported(c *usecase.Change, who auth.Actor, imported *Import, index int) error {
	if err := c.LockImports(); err != nil {
		return err
	}
	if err := imported.place(&c.Reader, index); err != nil || imported.Present[index] {
		return err
	}
	f := imported.Flows[index]
	row, err := s.saveDraft(c, who, f.Slug, f.Document(), NewFlow)
	if err != nil {
		return err
	}
	row.ImportSource = imported.source(index)
	row.ImportID = imported.ID
	// One that needs work, such as a zone, stays a draft.
	if imported.publishes && len(imported.Outlook(index).Problems) == 0 {
		if _, err := s.publishDraft(c, who, row, ""); err != nil {
			return err
		}
	}
	return c.SaveFlow(row)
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
