package notify

import (
	"slices"
	"testing"

	"belfry/internal/expression"
)

func TestFormattedNumbersStandToTheRightToo(t *testing.T) {
	table := expression.NewTable([]string{"due", "share", "day", "who"}, 2, slices.Values([][]any{
		{"-1,234.50", "5 %", "2027-03-31", "7"},
		{"1.234,50 €", "", "2027-04-01", "Ann"},
	}))
	if got := gridOf(&table, 2, 1000).Numeric; !slices.Equal(got, []bool{true, true, false, false}) {
		t.Errorf("got %v", got)
	}
}
