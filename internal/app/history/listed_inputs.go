package history

import (
	"maps"
	"slices"
	"strings"

	"belfry/internal/flow"
	"belfry/internal/format"
	"belfry/internal/store"
)

// MaxListedInputs is the most bytes of a run's inputs that a list carries.
const MaxListedInputs = 4 << 10

// ListedInputs is what a list shows of the inputs that someone gave a run. It is zero for a run that has its trigger's.
type ListedInputs struct {
	// JSON is the object of values, or "" if they are too large.
	JSON string
	// Summary has the values that are not blank, cut short, on one line and in the flow's order. Of large ones it gives the size.
	Summary string
}

func listedInputs(given store.GivenInputs, declared flow.Inputs) ListedInputs {
	if given.Size > MaxListedInputs {
		return ListedInputs{Summary: format.Bytes(given.Size) + " of inputs"}
	}
	values, err := flow.DecodeInputs(given.Inputs)
	if err != nil {
		return ListedInputs{} // The run's reason tells of the damage.
	}
	const valueLength = 40
	names := declared.Names()
	if len(names) == 0 {
		names = slices.Sorted(maps.Keys(values)) // The version cannot be read.
	}
	var pairs []string
	for _, name := range names {
		if text := strings.Join(strings.Fields(flow.InputText(values[name])), " "); text != "" {
			pairs = append(pairs, name+": "+format.Excerpt(text, valueLength))
		}
	}
	return ListedInputs{JSON: given.Inputs, Summary: strings.Join(pairs, ", ")}
}
