package main

import (
	"strings"
	"testing"

	"belfry/internal/app/authoring"
)

func TestAReviewCountsNoRunsOfATriggerThatIsNoSchedule(t *testing.T) {
	var out strings.Builder
	printReview(&out, authoring.Review{Live: 1, Triggers: []authoring.TriggerReview{{ID: "front", Was: "When rung", Is: "When rung"}}})
	if want := "  Runs of front cannot be foreseen:\n    When rung\n\n"; !strings.HasSuffix(out.String(), want) {
		t.Errorf("got %q, want it to end in %q", out.String(), want)
	}
}
