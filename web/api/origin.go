package api

import (
	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humaecho"
	"github.com/labstack/echo/v4"
)

// Reached is part of the input of an operation that answers with an address. It keeps the request, which says where Belfry is reached.
type Reached struct{ request echo.Context }

// Resolve implements huma.Resolver.
func (r *Reached) Resolve(ctx huma.Context) []error {
	r.request = humaecho.UnwrapV4(ctx)
	return nil
}
