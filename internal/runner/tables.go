package runner

import (
	"maps"
	"slices"
	"strings"

	"belfry/internal/expression"
	"belfry/internal/flow"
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

func makesTables(source *flow.Step) bool {
	return slices.ContainsFunc(source.Sources(), func(field step.Source) bool {
		return field.Bare && source.Traits().Reports || strings.Contains(field.Text, "toCSV")
	})
}

func spelledIn(source *flow.Step) (all [][]string) {
	for _, field := range source.Sources() {
		all = append(all, field.Spelled()...)
	}
	return all
}

// noteColumns keeps the order of the columns that an output names, or else those that its step and its texts suggest.
func (r *run) noteColumns(t *task, output any) {
	if !r.program.makesTables {
		return
	}
	if names := expression.ColumnsOf(output); names != nil {
		r.columns = append(r.columns, expression.ColumnOrder{Step: t.id, Names: names})
		return
	}
	r.guessFromTexts(t.id, output)
	r.guessColumns(t.id, t.spelled)
}

// noteSample takes JSON as a step was given it. Of a for_each, the first item stands for all.
func (r *run) noteSample(t *task, sample []byte) {
	if r.program.makesTables && t.index == 0 {
		r.guessColumns(t.id, expression.OrdersIn(string(sample[:min(len(sample), expression.SampleSize)])))
	}
}

func (r *run) noteTrigger(input any) {
	if r.program.makesTables && input != nil {
		r.guessColumns("", expression.OrdersIn(r.job.Fire.Input))
		r.guessFromTexts("", input)
	}
}

// guessFromTexts looks at those that fromCSV or fromJSON may be given, such as a body or a command's output.
func (r *run) guessFromTexts(id string, value any) {
	switch value := value.(type) {
	case string:
		r.guessColumns(id, expression.OrdersIn(value))
	case []any:
		if len(value) > 0 {
			r.guessFromTexts(id, value[0])
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			if text, ok := value[name].(string); ok {
				r.guessFromTexts(id, text)
			}
		}
	}
}

// guessColumns puts the first order last, as later ones are preferred.
func (r *run) guessColumns(id string, orders [][]string) {
	for _, names := range slices.Backward(orders) {
		r.columns = append(r.columns, expression.ColumnOrder{Step: id, Names: names, Guessed: true})
	}
}
