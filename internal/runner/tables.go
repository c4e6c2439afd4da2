package runner

import (
	"belfry/internal/expression"
	"belfry/internal/secret"
	"belfry/internal/step"
)

// valueForSteps is an output as it stands in $.steps.
func valueForSteps(output step.Data) any {
	if packed, ok := output.(step.Packed); ok {
		return packed.PackedValue()
	}
	return output.Value()
}

// mayHoldSecrets is a quick first look, which spares a large table the making of its Value.
func mayHoldSecrets(data step.Data, mask *secret.Masker) bool {
	if mask == nil {
		return false
	}
	packed, ok := data.(step.Packed)
	return !ok || packed.MayHoldSecrets(mask)
}

// noteColumns keeps the order of the columns that an output names, if it does.
func (r *run) noteColumns(id string, output any) {
	if names := expression.ColumnsOf(output); names != nil {
		r.columns = append(r.columns, expression.ColumnOrder{Step: id, Names: names})
	}
}
