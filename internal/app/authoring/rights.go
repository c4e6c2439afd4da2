package authoring

import (
	"context"
	"maps"
	"slices"
	"sync"

	"belfry/internal/app/access"
	"belfry/internal/app/refusal"
	"belfry/internal/auth"
	"belfry/internal/flow"
	"belfry/internal/ledger"
	"belfry/internal/step"
	"belfry/internal/store"
)

// Rights asks access.Authorize about flows, for one person and one request. A use case refuses
// with the error that it gives, and a page offers the action only if there is none.
type Rights struct {
	who auth.Actor
	// closedSecrets lists those that editors may not use. It asks the database once at most.
	closedSecrets func() ([]string, error)
	// closedConnections is the same for connections.
	closedConnections func() ([]string, error)
	// closedChannels lists those for which editors may not name recipients.
	closedChannels  func() ([]string, error)
	connectionKinds func() (map[string]string, error)
	server          step.Env
	// freezeOf finds the freeze that a flow is in. It is nil within a transaction, where the engine judges that.
	freezeOf func(flowID int64) ledger.Freeze
}

// Rights returns someone's rights as they are now.
func (s *Service) Rights(ctx context.Context, who auth.Actor) Rights {
	reader := s.store.Read(ctx)
	rights := RightsIn(reader, who)
	rights.freezeOf = freezeFinder(reader, s.Instant())
	rights.server = step.Env{NoCommands: s.config.NoCommands}
	return rights
}

// RightsIn is Service.Rights within a transaction.
func RightsIn(r *store.Reader, who auth.Actor) Rights {
	return Rights{
		who: who, closedSecrets: sync.OnceValues(r.ClosedSecretNames), closedConnections: sync.OnceValues(r.ClosedConnectionNames),
		closedChannels: sync.OnceValues(r.ClosedChannelNames), connectionKinds: sync.OnceValues(r.ConnectionKinds),
	}
}

// Change returns why the person may not edit, publish, try or delete a flow, or nil. Incoming are documents that
// would become its draft or go live. The zero Flow stands for one that does not exist yet.
func (r Rights) Change(f Flow, incoming ...flow.Document) error {
	documents := append([]flow.Document{f.Draft}, incoming...)
	if f.Live != nil {
		documents = append(documents, *f.Live)
	}
	return r.authorize(access.EditFlow, documents...)
}

// Operate returns why the person may not start or cancel runs of a flow's live version, or nil.
func (r Rights) Operate(f Head) error {
	return access.Authorize(r.who, access.OperateFlow, access.Resource{NoOperators: !f.Operators})
}

// StoppedBy returns the freeze that a flow is in, if the person cannot override that.
func (r Rights) StoppedBy(f Head) (freeze ledger.Freeze, stopped bool) {
	if r.freezeOf == nil || access.Allowed(r.who, access.RunFlow) {
		return ledger.Freeze{}, false
	}
	freeze = r.freezeOf(f.ID)
	return freeze, freeze.Until != 0
}

// MayStart reports whether the person can set a run of a flow's live version going now.
func (r Rights) MayStart(f Head) bool {
	if r.Operate(f) != nil {
		return false
	}
	_, stopped := r.StoppedBy(f)
	return !stopped
}

// MayOperate is Rights.Operate for a stored flow.
func MayOperate(who auth.Actor, row *store.Flow) error {
	return authorizeOn(who, access.OperateFlow, row)
}

// authorizeOn asks about a flow as far as its row bears on rights.
func authorizeOn(who auth.Actor, action access.Action, row *store.Flow) error {
	if !who.Reach.Has(row.ID) {
		return access.OutOfReach(row.Slug)
	}
	return access.Authorize(who, action, access.Resource{NoOperators: !row.Operators})
}

// Repeat returns why the person may not rerun or resume a run of this version of a flow, or nil.
// What an admin has withdrawn, or never published, is not for editors to set going.
func (r Rights) Repeat(f Head, versionID int64, document flow.Document) error {
	if versionID == f.LiveVersionID {
		return r.Operate(f)
	}
	if !access.Allowed(r.who, access.RunOtherVersion) && r.Operate(f) == nil {
		return refusal.New(refusal.ErrForbidden, "This version is no longer live, so only an editor can run it again.")
	}
	return r.authorize(access.RunOtherVersion, document)
}

// Create returns why the person cannot make a flow of a document whose steps will run here, or nil.
func (r Rights) Create(document flow.Document) error {
	for _, s := range document.Steps {
		kind := s.Kind()
		if kind.Unavailable == nil {
			continue
		}
		if reason := kind.Unavailable(r.server, s.Spec); reason != "" {
			return refusal.New(refusal.ErrForbidden, "%s", reason)
		}
	}
	return r.Change(Flow{}, document)
}

// AddStep returns why the person cannot give a flow a step of that kind that will run, or nil.
func (r Rights) AddStep(kind *step.Kind) error {
	return r.Prepare(&flow.Step{Spec: kind.New()})
}

// Prepare gives a new step the first connection that lets the person have it, if they may not without one,
// as an editor may have a command only on another host. It returns why there is no way, or nil.
func (r Rights) Prepare(s *flow.Step) error {
	doc := flow.Document{Steps: []flow.Step{*s}}
	barred := r.Create(doc)
	if barred == nil || r.connectionKinds == nil {
		return barred
	}
	for _, field := range s.ConnectionFields() {
		kinds, _ := r.connectionKinds() // Without them, the refusal stands.
		for _, name := range slices.Sorted(maps.Keys(kinds)) {
			*field.Value = name
			if slices.Contains(field.Kinds, kinds[name]) && r.Create(doc) == nil {
				return nil
			}
		}
		*field.Value = ""
	}
	return barred
}

// UseAddress returns why the person may not see or replace the secret addresses of a flow's triggers, or nil.
func (r Rights) UseAddress(f Flow) error {
	if f.Live == nil {
		return r.authorize(access.UseAddress, f.Draft)
	}
	return r.authorize(access.UseAddress, f.Draft, *f.Live)
}

// UseSecret reports whether the person may name a secret in a flow.
func (r Rights) UseSecret(name string) bool {
	return access.Authorize(r.who, access.EditFlow, access.Resource{Secrets: []string{name}, ClosedSecrets: r.closedSecrets}) == nil
}

// UseConnection reports whether the person may name a connection in a flow.
func (r Rights) UseConnection(name string) bool {
	return access.Authorize(r.who, access.EditFlow, access.Resource{Connections: []string{name}, ClosedConnections: r.closedConnections}) == nil
}

func (r Rights) authorize(action access.Action, documents ...flow.Document) error {
	return access.Authorize(r.who, action, access.Resource{
		Documents: documents, ClosedSecrets: r.closedSecrets, ClosedConnections: r.closedConnections, ClosedChannels: r.closedChannels,
	})
}

// ChangeVariableOf returns why the person may not change a variable that a document names, or nil.
func (r Rights) ChangeVariableOf(document flow.Document) error {
	return r.authorize(access.EditVariables, document)
}
