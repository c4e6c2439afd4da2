package kinds

import (
	"slices"
	"testing"

	"belfry/internal/ledger"
	"belfry/internal/schedule"
	"belfry/internal/trigger"
)

func TestEachKindHasASourceOfItsOwnThatChartsCount(t *testing.T) {
	seen := map[ledger.Source]bool{}
	for _, kind := range All {
		if seen[kind.Source] || !slices.Contains(ledger.Sources, kind.Source) {
			t.Errorf("the source %q is used twice, or is not in ledger.Sources", kind.Source)
		}
		seen[kind.Source] = true
	}
}

func TestNoKindTakesAnotherKindsTrigger(t *testing.T) {
	for want, definition := range map[ledger.Source]trigger.Definition{
		ledger.Scheduled: {Rules: []schedule.Rule{{Kind: "minutes"}}},
		ledger.Manual:    {},
	} {
		kind, err := All.Of(definition)
		if err != nil || kind.Source != want {
			t.Errorf("a %s trigger went to %q: %v", want, kind.Source, err)
		}
	}
}
