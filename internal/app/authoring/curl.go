package authoring

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"belfry/internal/app/access"
	"belfry/internal/app/refusal"
	"belfry/internal/app/settings"
	"belfry/internal/auth"
	httpconn "belfry/internal/connection/http"
	"belfry/internal/flow"
	"belfry/internal/importer"
	"belfry/internal/problem"
	httpstep "belfry/internal/step/http"
	"belfry/internal/store"
)

// Where the credentials of a pasted command can go. A connection that exists is ToConnection and its name.
const (
	ToConnection    = "connection:"
	ToNewConnection = "new"
	ToSecrets       = "secrets"
	// ToNowhere leaves them out, and has the step read secrets that an admin is yet to add.
	ToNowhere = "nowhere"
	ToDraft   = "draft"
)

// A Curl is a pasted command, and what can be done with its credentials.
type Curl struct {
	// Tokens names the fields that hold credentials.
	Tokens []string
	// Places lists where they can go, the best first. It is empty if there is nothing to choose.
	Places []string
	// Origin and Name are the base URL and a free name for a new connection.
	Origin, Name string

	pasted *importer.Pasted
	// baseURLs has those of the connections among Places.
	baseURLs map[string]string
}

// ReadCurl reads a command, and stores nothing.
func (s *Service) ReadCurl(ctx context.Context, who auth.Actor, command string) (*Curl, error) {
	if err := access.Authorize(who, access.EditFlow, access.Any); err != nil {
		return nil, err
	}
	pasted, err := importer.ReadCurl(command)
	if err != nil {
		return nil, problem.New("command", "%v", err)
	}
	r := s.store.Read(ctx)
	rows, err := r.Connections()
	if err != nil {
		return nil, err
	}
	c := &Curl{Origin: pasted.Origin, pasted: pasted, baseURLs: map[string]string{}}
	rights := RightsIn(r, who)
	var names []string
	for _, row := range rows {
		names = append(names, row.Name)
		if base := s.baseURLFor(pasted, row); base != "" && rights.UseConnection(row.Name) {
			c.Places = append(c.Places, ToConnection+row.Name)
			c.baseURLs[row.Name] = base
		}
	}
	c.Name = freeName(pasted.Site(), "-", names)
	for _, token := range pasted.Tokens() {
		c.Tokens = append(c.Tokens, token.Field)
	}
	c.addOtherPlaces(who)
	return c, nil
}

// baseURLFor returns a connection's, if it could sign the command in.
func (s *Service) baseURLFor(pasted *importer.Pasted, row *store.Connection) string {
	if row.Kind != httpconn.Kind.Name || !pasted.SignsIn() {
		return ""
	}
	_, spec, err := s.vault.ReadConnection(row)
	if err != nil {
		return ""
	}
	if _, under := pasted.Under(spec.Summary()); !under {
		return ""
	}
	return spec.Summary()
}

func (c *Curl) addOtherPlaces(who auth.Actor) {
	if c.pasted.Connection() != nil && access.Allowed(who, access.ManageConnections) {
		c.Places = append(c.Places, ToNewConnection)
	}
	switch {
	case c.Tokens == nil:
	case access.Allowed(who, access.ManageSecrets):
		c.Places = append(c.Places, ToSecrets)
	default:
		c.Places = append(c.Places, ToNowhere)
	}
	if c.Places != nil {
		c.Places = append(c.Places, ToDraft)
	}
}

func freeName(wanted, separator string, taken []string) string {
	name := wanted
	for n := 2; slices.Contains(taken, name); n++ {
		name = fmt.Sprint(wanted, separator, n)
	}
	return name
}

// A CurlChoice is one of a Curl's Places, and with ToNewConnection a name.
type CurlChoice struct{ Place, Name string }

// PlaceCurl puts a command's credentials where they are to go. It returns the edit that
// then fills in a request, and what to tell the person. Only ToDraft leaves a credential in the step.
func (s *Service) PlaceCurl(ctx context.Context, who auth.Actor, c *Curl, choice CurlChoice) (fill func(*flow.Step) error, notes []string, err error) {
	if c.Places != nil && !slices.Contains(c.Places, choice.Place) {
		return nil, nil, problem.New("place", "choose where the credentials go")
	}
	name, existing := strings.CutPrefix(choice.Place, ToConnection)
	switch {
	case c.Places == nil:
	case existing:
		c.pasted.UseConnection(name, c.baseURLs[name])
	case choice.Place == ToNewConnection:
		change := settings.ConnectionChange{Name: choice.Name, Kind: httpconn.Kind.Name, Values: c.pasted.Connection(), New: true}
		if err := s.settings.SaveConnection(ctx, who, change); err != nil {
			return nil, nil, err
		}
		c.pasted.UseConnection(choice.Name, c.Origin)
		notes = append(notes, "Added the connection "+choice.Name+".")
	}
	if choice.Place != ToDraft {
		moved, err := s.moveCurlTokens(ctx, who, c.pasted)
		if err != nil {
			return nil, nil, err
		}
		notes = append(notes, moved...)
	}
	return c.fill, append(notes, c.pasted.Notes...), nil
}

// moveCurlTokens stores the tokens as secrets or, for someone who may not, names secrets that do not exist yet.
func (s *Service) moveCurlTokens(ctx context.Context, who auth.Actor, pasted *importer.Pasted) (notes []string, err error) {
	tokens := pasted.Tokens()
	if len(tokens) == 0 {
		return nil, nil
	}
	words := "%s is in the secret %s."
	if access.Allowed(who, access.ManageSecrets) {
		all, _ := importer.TokenChoice{All: true}.Among(tokens) // Only a number can be wrong.
		err = s.storeTokens(ctx, who, &Import{Result: &importer.Result{Tokens: tokens}, Present: []bool{false}}, all)
	} else {
		words = "%s was left out. Ask an admin to put it in the secret %s."
		err = nameMissingSecrets(s.store.Read(ctx), tokens)
	}
	pasted.MoveTokens(tokens)
	for _, token := range tokens {
		notes = append(notes, fmt.Sprintf(words, token.Field, token.Secret))
	}
	return notes, err
}

// nameMissingSecrets keeps a secret that happens to have a token's name from being sent in its place.
func nameMissingSecrets(r *store.Reader, tokens []importer.Token) error {
	taken, err := r.SecretNames()
	for i := range tokens {
		tokens[i].Secret = freeName(tokens[i].Secret, "_", taken)
		taken = append(taken, tokens[i].Secret)
	}
	return err
}

// Losses names the parameters and headers with expressions, such as a cursor, that the command takes from a step.
func (c *Curl) Losses(step *flow.Step) (notes []string) {
	before, isRequest := step.Spec.(*httpstep.HTTP)
	if !isRequest {
		return nil
	}
	note := func(noun string, old, pasted map[string]string) {
		for _, name := range slices.Sorted(maps.Keys(old)) {
			if strings.Contains(old[name], "{{") && !strings.Contains(pasted[name], "{{") {
				notes = append(notes, fmt.Sprintf("It no longer sends the %s %s as %s.", noun, name, old[name]))
			}
		}
	}
	note("parameter", before.Query, c.pasted.Request.Query)
	note("header", before.Headers, c.pasted.Request.Headers)
	return notes
}

// fill replaces a step's request, and keeps its paging.
func (c *Curl) fill(step *flow.Step) error {
	before, isRequest := step.Spec.(*httpstep.HTTP)
	if !isRequest {
		return refusal.New(refusal.ErrConflict, "That step is no longer an HTTP request.")
	}
	after := *c.pasted.Request
	after.Paginate = before.Paginate
	step.Spec = &after
	return nil
}
