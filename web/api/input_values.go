package api

import (
	"github.com/danielgtaylor/huma/v2"

	"belfry/internal/flow"
)

// InputValues are the values of a flow's inputs, by name. Their numbers stay exact.
type InputValues flow.InputValues

// UnmarshalJSON implements json.Unmarshaler.
func (v *InputValues) UnmarshalJSON(data []byte) (err error) {
	*v, err = flow.DecodeInputs(string(data))
	return err
}

// Schema implements huma.SchemaProvider.
func (InputValues) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeObject, AdditionalProperties: true, Nullable: true}
}
