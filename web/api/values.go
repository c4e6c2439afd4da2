package api

import (
	"bytes"
	"context"
	"encoding/json"
	"net/url"
	"strconv"

	"github.com/danielgtaylor/huma/v2"

	"belfry/internal/app/access"
	"belfry/internal/app/values"
	"belfry/internal/auth"
	"belfry/internal/flowstate"
	"belfry/internal/problem"
)

// A Value is any JSON, kept as it is written so that long numbers stay exact.
type Value struct{ json.RawMessage }

// Schema implements huma.SchemaProvider.
func (Value) Schema(huma.Registry) *huma.Schema { return &huma.Schema{} }

// A Variable is a setting that is not secret.
type Variable struct {
	Name    string   `json:"name"`
	Value   Value    `json:"value"`
	SavedAt Time     `json:"saved_at"`
	SavedBy string   `json:"saved_by"`
	UsedBy  []string `json:"used_by" doc:"The flows that name it in their draft, their live version or a run under way."`
}

// A VariableList is every variable.
type VariableList struct {
	Vars []Variable `json:"vars"`
}

// A VariableRequest sets a variable.
type VariableRequest struct {
	Value Value `json:"value" doc:"Text, a number, true or false, a list or an object, of up to 64 KiB."`
}

// A State is what a flow remembers, by name.
type State struct{ json.RawMessage }

// Schema implements huma.SchemaProvider.
func (State) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeObject, AdditionalProperties: true, Description: "Values by name, of up to 1 MiB in all. Secrets and credentials show as ***."}
}

// A StateValueRequest sets one name of a flow's state.
type StateValueRequest struct {
	Value Value `json:"value" doc:"Any JSON."`
}

// OneStateValue is the path of an operation on one name of a flow's state.
type OneStateValue struct {
	OneFlow
	OneName
	Reached
}

// name may hold a slash, and Echo leaves a path that has an escaped one as it came.
func (v OneStateValue) name() string {
	unescaped, err := url.PathUnescape(v.Name)
	if err != nil || v.request.Request().URL.RawPath == "" {
		return v.Name
	}
	return unescaped
}

type stateReply struct {
	ETag string `header:"ETag"`
	Body State
}

func (s *server) valueRoutes() {
	s.group("Variables and state")
	handle(s, op{id: "listVariables", route: "GET /vars", action: access.Read, summary: "List variables"},
		func(ctx context.Context, who auth.Actor, _ *none) (*reply[VariableList], error) {
			variables, err := s.App.Values.Variables(ctx, who)
			return ok(VariableList{each(variables, variableOf)}, err)
		})
	handle(s, op{id: "getVariable", route: "GET /vars/{name}", action: access.Read, summary: "Get a variable"},
		func(ctx context.Context, who auth.Actor, in *OneName) (*reply[Variable], error) {
			variable, err := s.App.Values.Variable(ctx, who, in.Name)
			return ok(variableOf(variable), err)
		})
	handle(s, op{
		id: "saveVariable", route: "PUT /vars/{name}", action: access.EditVariables, summary: "Add or replace a variable",
		about: "Runs read it as $.vars.NAME from then on. It takes an admin if a flow that only admins can change names it.",
	}, func(ctx context.Context, who auth.Actor, in *struct {
		OneName
		Body VariableRequest
	},
	) (*none, error) {
		return nil, s.App.Values.SaveVariable(ctx, who, values.VariableChange{Name: in.Name, Value: in.Body.Value.RawMessage})
	})
	handle(s, op{
		id: "deleteVariable", route: "DELETE /vars/{name}", action: access.EditVariables, summary: "Delete a variable",
		about: "Steps that still read it fail.",
	}, byName(s.App.Values.DeleteVariable))

	handle(s, op{id: "getState", route: "GET /flows/{slug}/state", action: access.Read, narrow: access.BySlug, summary: "Get what a flow remembers"},
		func(ctx context.Context, who auth.Actor, in *OneFlow) (*stateReply, error) {
			return stateAnswer(s.App.Values.State(ctx, who, in.Slug))
		})
	save := handle(s, op{
		id: "saveState", route: "PUT /flows/{slug}/state", action: access.EditFlow, narrow: access.BySlug, summary: "Replace what a flow remembers", bodyLimit: 4 * flowstate.MaxBytes,
		about: "Names that are left out are removed, and a value that is sent as it was shown stays as it is. Runs under way do not undo the change.",
	}, s.saveState)
	takes(save, State{}.Schema(nil), "application/json")
	handle(s, op{
		id: "saveStateValue", route: "PUT /flows/{slug}/state/{name}", action: access.EditFlow, narrow: access.BySlug, summary: "Set one value that a flow remembers",
		bodyLimit: 4 * flowstate.MaxBytes,
	}, func(ctx context.Context, who auth.Actor, in *struct {
		OneStateValue
		Body StateValueRequest
	},
	) (*none, error) {
		return s.changeStateValue(ctx, who, in.Slug, in.name(), in.Body.Value.RawMessage)
	})
	handle(s, op{id: "deleteStateValue", route: "DELETE /flows/{slug}/state/{name}", action: access.EditFlow, narrow: access.BySlug, summary: "Remove one value that a flow remembers"},
		func(ctx context.Context, who auth.Actor, in *OneStateValue) (*none, error) {
			return s.changeStateValue(ctx, who, in.Slug, in.name(), nil)
		})
}

func (s *server) changeStateValue(ctx context.Context, who auth.Actor, slug, name string, value json.RawMessage) (*none, error) {
	_, err := s.App.Values.ChangeState(ctx, who, slug, values.StateChange{Values: map[string]json.RawMessage{name: value}})
	return nil, err
}

func variableOf(v values.Variable) Variable {
	return Variable{Name: v.Name, Value: Value{v.Value}, SavedAt: at(v.SavedAt), SavedBy: v.SavedBy, UsedBy: append([]string{}, v.UsedBy...)}
}

func stateAnswer(state flowstate.State, err error) (*stateReply, error) {
	return &stateReply{ETag: `"` + strconv.FormatInt(state.Revision, 10) + `"`, Body: State{state.Shown()}}, err
}

func (s *server) saveState(ctx context.Context, who auth.Actor, in *struct {
	OneFlow
	IfMatch
	RawBody []byte
},
) (*stateReply, error) {
	change := values.StateChange{Whole: true}
	if json.Unmarshal(bytes.TrimPrefix(in.RawBody, []byte("\ufeff")), &change.Values) != nil || change.Values == nil {
		return nil, problem.New("", `send a JSON object, such as {"cursor": 5}, or {} to clear the state`)
	}
	if in.ETag != "" && in.ETag != "*" {
		revision, err := strconv.ParseInt(in.tag(), 10, 64)
		if err != nil {
			revision = -1
		}
		change.Revision = &revision
	}
	state, err := s.App.Values.ChangeState(ctx, who, in.Slug, change)
	return stateAnswer(state, preconditionFailed(err))
}
