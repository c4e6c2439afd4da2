package format

import (
	"strings"
	"testing"
)

func TestListsAreWrittenAsTheWholeObjectWouldBe(t *testing.T) {
	items := []any{map[string]any{"a": []int{1, 2}}, "<b>"}
	lists := []JSONList{{Name: "some", Length: len(items), Item: func(i int) any { return items[i] }}, {Name: "zero"}}
	for _, indent := range []string{"", "  "} {
		for _, head := range []map[string]any{{}, {"first": map[string]int{"n": 1}}} {
			var got strings.Builder
			if err := WriteJSONLists(&got, indent, head, lists...); err != nil {
				t.Fatal(err)
			}
			head["some"] = items
			head["zero"] = []any{}
			want, _ := encodeJSON(head, "", indent)
			if got.String() != string(want)+"\n" {
				t.Errorf("got %s, want %s", got.String(), want)
			}
		}
	}
}
