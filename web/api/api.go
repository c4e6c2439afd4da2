// Package api is the JSON API under /api/v1. Its handlers only translate: app decides.
package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humaecho"
	"github.com/labstack/echo/v4"

	"belfry/internal/app"
	"belfry/internal/app/access"
	"belfry/internal/auth"
	"belfry/internal/flow"
	"belfry/internal/version"
)

// Prefix is where the API is served.
const Prefix = "/api/v1"

// Config ties the API to the server that it is part of.
type Config struct {
	App *app.App
	Log *slog.Logger
	// Allow is told each route's Echo path and its rule.
	Allow func(method, path string, rule Rule)
	// Origin is the address by which a request reached Belfry.
	Origin func(echo.Context) string
	// Explain gives the status for an error and a message that is safe to show, and logs what is not.
	Explain func(route string, err error) (status int, message string)
}

// A Rule is what the server must know of an operation before its handler runs. Its fields are as in op.
type Rule struct {
	Action    access.Action
	BodyLimit int64
	OnlyReads func(echo.Context) bool
	OwnKeys   bool
	Narrowing access.Narrowing
}

type server struct {
	Config
	huma huma.API
	// tag groups the operations now being registered.
	tag string
}

// Mount registers every operation and returns their description.
func Mount(e *echo.Echo, config Config) *huma.OpenAPI {
	spec := &huma.OpenAPI{
		Info:    &huma.Info{Title: "Belfry API", Version: version.String()},
		Servers: []*huma.Server{{URL: Prefix}},
		Components: &huma.Components{
			Schemas:         huma.NewMapRegistry("#/components/schemas/", schemaName),
			SecuritySchemes: map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}},
		},
		Security: []map[string][]string{{"token": {}}},
	}
	s := &server{Config: config}
	s.huma = humaecho.NewV4WithGroup(e, e.Group(Prefix), huma.Config{
		OpenAPI:                      spec,
		Formats:                      map[string]huma.Format{echo.MIMEApplicationJSON: jsonFormat, "json": jsonFormat},
		RejectUnknownQueryParameters: true,
	})
	s.huma.UseMiddleware(assumeJSON)
	describeDocument(spec.Components.Schemas)
	s.routes()
	return spec
}

func (s *server) routes() {
	s.flowRoutes()
	s.controlRoutes()
	s.freezeRoutes()
	s.runRoutes()
	s.scheduleRoutes()
	s.fileRoutes()
	s.valueRoutes()
	s.secretRoutes()
	s.connectionRoutes()
	s.accountRoutes()
	s.serverRoutes()
	s.descriptionRoutes()
}

func (s *server) group(tag string) {
	s.tag = tag
	spec := s.huma.OpenAPI()
	spec.Tags = append(spec.Tags, &huma.Tag{Name: tag})
}

// An op is what is stated about an operation beside its handler.
type op struct {
	id string
	// route is the method and path, as in "GET /flows/{slug}".
	route  string
	action access.Action
	// narrow says how it keeps a token that is limited to some flows within them. Without that, such a token is refused.
	narrow  access.Narrowing
	summary string
	about   string
	// bodyLimit defaults to the size of a flow document.
	bodyLimit int64
	// unchecked leaves checking the body to the use case, which words its problems better than a schema can.
	unchecked bool
	// onlyReads is for a POST that may change nothing, and tells whether this request is such a one.
	onlyReads func(echo.Context) bool
	// ownKeys says that the handler heeds Idempotency-Key itself.
	ownKeys bool
}

// RoleExtension is the field of an operation that names the least role that may call it.
const RoleExtension = "x-role"

// NarrowExtension is the field that says whether a token which is limited to some flows may call it.
const NarrowExtension = "x-narrow-tokens"

// repeatKey describes a header that the server heeds before any handler runs.
var repeatKey = &huma.Param{
	Name: "Idempotency-Key", In: "header", Schema: &huma.Schema{Type: huma.TypeString},
	Description: "New for each action. For 24 hours, the same request with this key and token does nothing and gets the first answer.",
}

// handle registers an operation with its action, and returns its entry in the OpenAPI document.
func handle[In, Out any](s *server, o op, handler func(context.Context, auth.Actor, *In) (*Out, error)) *huma.Operation {
	method, path, _ := strings.Cut(o.route, " ")
	if o.bodyLimit == 0 {
		o.bodyLimit = flow.MaxBytes
	}
	rule := Rule{Action: o.action, BodyLimit: o.bodyLimit, OnlyReads: o.onlyReads, OwnKeys: o.ownKeys, Narrowing: o.narrow}
	s.Allow(method, Prefix+strings.NewReplacer("{", ":", "}", "").Replace(path), rule)
	operation := huma.Operation{
		OperationID: o.id, Method: method, Path: path, Summary: o.summary, Description: o.about, Tags: []string{s.tag},
		SkipValidateBody: o.unchecked,
		MaxBodyBytes:     o.bodyLimit, BodyReadTimeout: time.Minute,
		Extensions: map[string]any{RoleExtension: o.action.Role(), NarrowExtension: o.narrow != access.NotNarrowed || o.action == access.Enter},
	}
	if o.action == access.Enter {
		operation.Security = []map[string][]string{{}}
	} else if method != http.MethodGet && !o.ownKeys {
		operation.Parameters = []*huma.Param{repeatKey}
	}
	huma.Register(s.huma, operation, func(ctx context.Context, in *In) (*Out, error) {
		out, err := handler(ctx, auth.ActorOf(ctx), in)
		if err != nil {
			return nil, s.answer(ctx, o.route, err)
		}
		return out, nil
	})
	operations := Operations(s.huma.OpenAPI().Paths[path])
	return operations[slices.IndexFunc(operations, func(o *huma.Operation) bool { return o.Method == method })]
}

// Operations lists the operations on a path.
func Operations(path *huma.PathItem) []*huma.Operation {
	all := []*huma.Operation{path.Get, path.Put, path.Post, path.Delete}
	return slices.DeleteFunc(all, func(o *huma.Operation) bool { return o == nil })
}

// A reply is an answer that is only a JSON body.
type reply[T any] struct{ Body T }

func ok[T any](body T, err error) (*reply[T], error) { return &reply[T]{Body: body}, err }

// none is the input of an operation that takes nothing, and the output of one that answers 204.
type none struct{}

// A file is an answer that is sent as it is.
type file struct {
	ContentType string `header:"Content-Type"`
	Body        []byte
}

// orZero is the body that was sent, or an empty one where it may be left out.
func orZero[T any](body *T) T {
	if body == nil {
		body = new(T)
	}
	return *body
}

// each converts a list. The result is never nil, so that JSON has [] for none.
func each[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// assumeJSON spares callers a Content-Type header; curl -d sends that of a form.
func assumeJSON(ctx huma.Context, next func(huma.Context)) {
	humaecho.UnwrapV4(ctx).Request().Header.Set(echo.HeaderContentType, echo.MIMEApplicationJSON)
	next(ctx)
}

var jsonFormat = huma.Format{
	Marshal: func(w io.Writer, value any) error {
		if large, ok := value.(interface{ writeJSON(io.Writer) error }); ok {
			return large.writeJSON(w)
		}
		encoder := json.NewEncoder(w)
		encoder.SetEscapeHTML(false)
		return encoder.Encode(value)
	},
	Unmarshal: func(data []byte, value any) error {
		if bytes.Contains(bytes.ReplaceAll(data, []byte(`\\`), nil), []byte(`\u0000`)) {
			return errors.New("text may not hold a NUL character")
		}
		return json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), value)
	},
}
