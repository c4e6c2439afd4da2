package values

import (
	"context"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"

	"belfry/internal/app/access"
	"belfry/internal/app/authoring"
	"belfry/internal/app/refusal"
	"belfry/internal/auth"
	"belfry/internal/expression"
	"belfry/internal/flow"
	"belfry/internal/ledger"
	"belfry/internal/problem"
	"belfry/internal/store"
)

const variableLimit = 64 << 10

var variableName = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_-]{0,63}$`)

// A Variable is a setting that is not secret.
type Variable struct {
	Name  string
	Value json.RawMessage
	// Revision counts its changes from 1.
	Revision int64
	SavedAt  ledger.Millis
	SavedBy  string
	// UsedBy has the slugs of the flows that name it in their draft, their live version or a run under way.
	UsedBy []string
	// Barred says why whoever asked may not change it, or is nil.
	Barred error
}

func variableOf(row *store.Variable) Variable {
	return Variable{Name: row.Name, Value: json.RawMessage(row.Value), Revision: row.Revision, SavedAt: row.SavedAt, SavedBy: row.SavedBy}
}

// A use is one document that names a variable.
type use struct {
	slug     string
	document *flow.Document
}

// usesIn finds, by variable, its uses among the documents that have a word.
func usesIn(r *store.Reader, word string) (map[string][]use, error) {
	rows, err := r.DocumentsWithWord(word)
	uses := map[string][]use{}
	for _, row := range rows {
		document, _ := flow.Decode([]byte(row.Document)) // one that cannot be read names nothing
		for _, name := range document.Variables() {
			uses[name] = append(uses[name], use{slug: row.Slug, document: &document})
		}
	}
	return uses, err
}

// barred keeps an editor from steering a flow that only admins may change, as by sending its secret to another address.
func barred(who auth.Actor, rights authoring.Rights, name string, uses []use) error {
	if err := access.Authorize(who, access.EditVariables, access.Any); err != nil {
		return err
	}
	for _, use := range uses {
		err := rights.ChangeVariableOf(*use.document)
		if errors.Is(err, refusal.ErrForbidden) {
			return refusal.New(refusal.ErrForbidden, "The flow %s uses %s. %v", use.slug, name, err)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (v *Variable) addUses(who auth.Actor, rights authoring.Rights, uses []use) {
	for _, use := range uses {
		v.UsedBy = append(v.UsedBy, use.slug)
	}
	v.UsedBy = slices.Compact(v.UsedBy)
	v.Barred = barred(who, rights, v.Name, uses)
}

// BareVariables lists the variables without UsedBy and Barred, which take reading the flows.
func (s *Service) BareVariables(ctx context.Context, who auth.Actor) ([]Variable, error) {
	if err := access.Authorize(who, access.Read, access.Any); err != nil {
		return nil, err
	}
	rows, err := s.store.Read(ctx).Variables()
	variables := make([]Variable, len(rows))
	for i, row := range rows {
		variables[i] = variableOf(row)
	}
	return variables, err
}

// Variables lists the variables by name.
func (s *Service) Variables(ctx context.Context, who auth.Actor) ([]Variable, error) {
	variables, err := s.BareVariables(ctx, who)
	if err != nil || len(variables) == 0 {
		return nil, err
	}
	uses, err := usesIn(s.store.Read(ctx), "vars")
	rights := s.flows.Rights(ctx, who)
	for i := range variables {
		variables[i].addUses(who, rights, uses[variables[i].Name])
	}
	return variables, err
}

// Variable returns one variable.
func (s *Service) Variable(ctx context.Context, who auth.Actor, name string) (Variable, error) {
	if err := access.Authorize(who, access.Read, access.Any); err != nil {
		return Variable{}, err
	}
	r := s.store.Read(ctx)
	row, err := r.Variable(name)
	if err != nil {
		return Variable{}, refusal.IfMissing(err, "variable %q", name)
	}
	uses, err := usesIn(r, name)
	variable := variableOf(row)
	variable.addUses(who, s.flows.Rights(ctx, who), uses[name])
	return variable, err
}

// mayChange also holds for a variable that a flow names before it exists.
func (s *Service) mayChange(ctx context.Context, who auth.Actor, name string) error {
	if err := access.Authorize(who, access.EditVariables, access.Any); err != nil {
		return err
	}
	if access.Allowed(who, access.Approve) || !variableName.MatchString(name) {
		return nil
	}
	uses, err := usesIn(s.store.Read(ctx), name)
	if err != nil {
		return err
	}
	return barred(who, s.flows.Rights(ctx, who), name, uses[name])
}

// A VariableChange adds a variable or replaces its value.
type VariableChange struct {
	Name  string
	Value json.RawMessage
	// Revision, if set, is the one that the variable must have. One that does not exist has 0.
	Revision *int64
}

// checked returns the value as it is stored.
func (change VariableChange) checked() (json.RawMessage, error) {
	var problems problem.List
	if !variableName.MatchString(change.Name) {
		problems.Add("name", "use up to 64 letters, digits, _ and -, as in SHOP_URL")
	}
	value, err := expression.FromExactJSON(change.Value)
	// A pasted address brings spaces and its line end with it.
	text, _ := value.(string)
	if trimmed := strings.TrimSpace(text); trimmed != "" && !strings.Contains(trimmed, "\n") {
		value = trimmed
	}
	encoded := expression.AppendJSON(nil, value)
	switch {
	case err != nil || value == nil:
		problems.Add("value", "give a value: text, a number, true or false, a list or an object")
	case len(encoded) > variableLimit:
		problems.Add("value", "is larger than the limit of 64 KiB")
	}
	return encoded, problems.Err()
}

// SaveVariable makes a change, which runs see from then on. Saving the same value again changes nothing.
func (s *Service) SaveVariable(ctx context.Context, who auth.Actor, change VariableChange) error {
	if err := s.mayChange(ctx, who, change.Name); err != nil {
		return err
	}
	value, err := change.checked()
	if err != nil {
		return err
	}
	return s.store.Write(ctx, func(tx *store.Tx) error {
		old, err := lockedVariable(tx, change.Name)
		if err != nil || slices.Equal(old.Value, value) {
			return err
		}
		if change.Revision != nil && *change.Revision != old.Revision {
			return overtaken(change.Name, old)
		}
		row := &store.Variable{Name: change.Name, Value: string(value), Revision: old.Revision + 1, SavedAt: s.Instant(), SavedBy: who.Name}
		if err := tx.SaveVariable(row); err != nil {
			return err
		}
		mask := s.vault.Strays()
		return s.Audit(tx, who, "saved variable", row.Name, "from "+inBrief(old.Value, mask)+" to "+inBrief(value, mask))
	})
}

func overtaken(name string, current Variable) error {
	if current.Revision == 0 {
		return refusal.New(refusal.ErrConflict, "%s has since been deleted.", name)
	}
	return refusal.New(refusal.ErrConflict, "%s has set %s to %s.", current.SavedBy, name, inBrief(current.Value, nil))
}

// lockedVariable gives the zero Variable for one that does not exist.
func lockedVariable(tx *store.Tx, name string) (Variable, error) {
	if err := tx.LockVariables(); err != nil {
		return Variable{}, err
	}
	row, err := tx.Variable(name)
	if errors.Is(err, store.ErrNotFound) {
		return Variable{}, nil
	}
	if err != nil {
		return Variable{}, err
	}
	return variableOf(row), nil
}

// DeleteVariable removes a variable, even one in use. Steps that read it then fail.
func (s *Service) DeleteVariable(ctx context.Context, who auth.Actor, name string) error {
	if err := s.mayChange(ctx, who, name); err != nil {
		return err
	}
	return s.store.Write(ctx, func(tx *store.Tx) error {
		old, err := lockedVariable(tx, name)
		if err != nil {
			return err
		}
		if err := tx.DeleteVariable(name); err != nil {
			return refusal.IfMissing(err, "variable %q", name)
		}
		return s.Audit(tx, who, "deleted variable", name, "it was "+inBrief(old.Value, s.vault.Strays()))
	})
}
