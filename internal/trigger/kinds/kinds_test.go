package kinds

import (
	"slices"
	"testing"

	"belfry/internal/schedule"
	"belfry/internal/store"
	"belfry/internal/trigger"
)

func TestEachKindHasASourceOfItsOwnThatChartsCount(t *testing.T) {
	seen := map[store.Source]bool{}
	for _, kind := range All {
		if seen[kind.Source] || !slices.Contains(store.Sources, kind.Source) {
			t.Errorf("the source %q is used twice, or is not in store.Sources", kind.Source)
		}
		seen[kind.Source] = true
	}
}

func TestNoKindTakesAnotherKindsTrigger(t *testing.T) {
	for want, definition := range map[store.Source]trigger.Definition{
		store.Scheduled: {Rules: []schedule.Rule{{Kind: "minutes"}}},
		store.Manual:    {},
	} {
		kind, err := All.Of(definition)
		if err != nil || kind.Source != want {
			t.Errorf("a %s trigger went to %q: %v", want, kind.Source, err)
		}
	}
}
