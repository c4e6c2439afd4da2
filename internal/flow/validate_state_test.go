package flow

import "testing"

func TestOnlyWhatLooksLikeASlipIsTakenForOne(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"curser", "cursor"}: true, {"cusror", "cursor"}: true, {"cursr", "cursor"}: true, {"currsor", "cursor"}: true,
		{"lastId", "last_id"}: true, {"N", "n"}: true,
		{"cursor2", "cursor"}: false, {"page_1", "page_2"}: false, {"max", "min"}: false, {"a", "b"}: false,
		{"cursor_eu", "cursor_us"}: false, {"limit", "cursor"}: false,
	} {
		if got := isSlip(pair[0], pair[1]); got != want {
			t.Errorf("%s for %s: got %t", pair[0], pair[1], got)
		}
	}
}
