package merge_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"belfry/internal/flow"
	"belfry/internal/flow/edit"
	"belfry/internal/flow/merge"
	httpstep "belfry/internal/step/http"
)

const base = `name: Base
triggers:
- {id: t, rules: [{kind: days, time: "01:00"}, {kind: days, time: "02:00"}]}
steps:
- {id: a, name: A, http: {url: /a, json: {n: 1}}, next: [q]}
- {id: q, condition: {cases: [{if: $.steps.a.status == 200, next: [b]}]}}
- {id: b, wait: {for: 1s}}
`

// edited is the base with texts and their replacements given in turn.
func edited(t *testing.T, pairs ...string) flow.Document {
	t.Helper()
	source := base
	for pair := range slices.Chunk(pairs, 2) {
		if !strings.Contains(source, pair[0]) {
			t.Fatalf("no %q to replace", pair[0])
		}
		source = strings.ReplaceAll(source, pair[0], pair[1])
	}
	doc, err := flow.Parse([]byte(source))
	if err != nil {
		t.Fatal(err)
	}
	return doc
}

var (
	renameA = []string{"id: a, name: A", "id: z, name: Z", "steps.a.", "steps.z."}
	deleteB = []string{", next: [b]", "", "- {id: b, wait: {for: 1s}}\n", ""}
)

func TestEditsOfDifferentPartsAreBothKept(t *testing.T) {
	for name, c := range map[string]struct{ one, other, want []string }{
		"two steps":               {one: []string{"/a", "/x"}, other: []string{"1s", "2s"}},
		"a step and a trigger":    {one: []string{"/a", "/x"}, other: []string{"01:00", "03:00"}},
		"two fields of the flow":  {one: []string{"triggers:", "keep: 3d\ntriggers:"}, other: []string{"Base", "Other"}},
		"no alerts and a step":    {one: []string{"triggers:", "alerts: []\ntriggers:"}, other: []string{"1s", "2s"}},
		"a deletion and an edit":  {one: deleteB, other: []string{"/a", "/x"}},
		"a step and its arrows":   {one: []string{"/a", "/x"}, other: []string{"next: [q]}", "next: [n]}\n- {id: n, set: {v: null}, next: [q]}"}},
		"a case and its arrow":    {one: []string{"200", "201"}, other: deleteB},
		"a step and its rename":   {one: []string{"/a", "/x"}, other: renameA},
		"a trigger and its id":    {one: []string{"01:00", "03:00"}, other: []string{"id: t", "id: u"}},
		"a new use of the old id": {one: []string{"1s", "'{{ $.steps.a.body }}'"}, other: renameA},
		"a new first step":        {one: []string{"steps:\n", "steps:\n- {id: n, set: {}, next: [a]}\n"}, other: []string{"1s", "2s"}},
		"the same edit twice":     {one: renameA, other: renameA, want: renameA},
	} {
		t.Run(name, func(t *testing.T) {
			if c.want == nil {
				c.want = slices.Concat(c.one, c.other)
			}
			want := edited(t, c.want...)
			for _, sides := range [][2][]string{{c.one, c.other}, {c.other, c.one}} {
				got := merge.Edits{Base: edited(t), Mine: edited(t, sides[0]...), Theirs: edited(t, sides[1]...)}.Merge(merge.Mine)
				if got.Conflict || !got.Document.Equal(want) {
					t.Errorf("conflict %v in\n%s\nwant\n%s", got.Conflict, got.Document.YAML(), want.YAML())
				}
			}
		})
	}
}

func TestAConflictIsDecidedForItsOwnPartAlone(t *testing.T) {
	myOther, theirOther := []string{"triggers:", "keep: 3d\ntriggers:"}, []string{"triggers:", "tags: [x]\ntriggers:"}
	for name, c := range map[string]struct{ mine, theirs, keptMine []string }{
		"one field":           {mine: []string{"/a", "/mine"}, theirs: []string{"/a", "/theirs"}},
		"the flow's name":     {mine: []string{"Base", "Mine"}, theirs: []string{"Base", "Theirs"}},
		"one JSON body":       {mine: []string{"n: 1", "n: 2"}, theirs: []string{"n: 1", "n: 1, m: 1"}},
		"two ways to wait":    {mine: []string{"1s", "2s"}, theirs: []string{"for: 1s", "until: noon"}},
		"another kind":        {mine: []string{"1s", "2s"}, theirs: []string{"wait: {for: 1s}", "set: {}"}},
		"two new ids":         {mine: renameA, theirs: []string{"id: a", "id: y", "steps.a.", "steps.y."}},
		"two fields":          {[]string{"/a", "/x"}, []string{"n: 1", "n: 2"}, []string{"/a", "/x", "n: 1", "n: 2"}},
		"two rules":           {[]string{"01:", "03:"}, []string{"02:", "04:"}, []string{"01:", "03:", "02:", "04:"}},
		"an edit, a deletion": {[]string{"1s", "2s"}, deleteB, []string{"1s", "2s", ", next: [b]", ""}},
	} {
		t.Run(name, func(t *testing.T) {
			if c.keptMine == nil {
				c.keptMine = c.mine
			}
			edits := merge.Edits{
				Base: edited(t), Mine: edited(t, slices.Concat(c.mine, myOther)...), Theirs: edited(t, slices.Concat(c.theirs, theirOther)...),
			}
			for side, pairs := range map[merge.Side][]string{merge.Mine: c.keptMine, merge.Theirs: c.theirs} {
				got, want := edits.Merge(side), edited(t, slices.Concat(pairs, myOther, theirOther)...)
				if !got.Conflict || !got.Document.Equal(want) {
					t.Errorf("side %d: conflict %v in\n%s\nwant\n%s", side, got.Conflict, got.Document.YAML(), want.YAML())
				}
			}
		})
	}
}

func TestTypingThatIsNotSavedYetConflictsAndFollowsARename(t *testing.T) {
	edits := merge.Edits{Base: edited(t), Mine: edited(t), Theirs: edited(t, renameA...), Typing: "step:a"}
	if got := edits.Merge(merge.Mine); got.Conflict || got.Follow("step:a") != "step:z" {
		t.Errorf("after a rename: %+v", got)
	}
	edits.Theirs = edited(t, "n: 1", "n: 2", "1s", "2s")
	got := edits.Merge(merge.Mine)
	if contested := fmt.Sprint(got.Contested); !got.Conflict || contested != "[{changed step a A [{http.json.n 1 2}]}]" {
		t.Errorf("conflict %v over %s", got.Conflict, contested)
	}
}

func TestAnyShapingOfTheFlowKeepsWhatWasTypedInAStepThatStays(t *testing.T) {
	start := edited(t)
	mine := edited(t, "/a", "/typed")
	rapid.Check(t, func(t *rapid.T) {
		theirs := start.Clone()
		typedIn := edit.StepNode("a")
		for i := range rapid.IntRange(1, 6).Draw(t, "changes") {
			node := rapid.SampledFrom(edit.Steps(&theirs)).Draw(t, "node")
			arrow := rapid.SampledFrom(edit.Arrows(&theirs)).Draw(t, "arrow")
			switch rapid.IntRange(0, 3).Draw(t, "change") {
			case 0:
				_, _ = edit.Insert(&theirs, arrow, flow.Step{ID: "n", Spec: &httpstep.HTTP{}})
			case 1:
				_ = edit.Move(&theirs, node, arrow)
			case 2:
				if node != typedIn {
					_ = edit.Delete(&theirs, node)
				}
			default:
				renamed, _ := edit.Rename(&theirs, node, fmt.Sprint("r", i))
				if node == typedIn {
					typedIn = renamed
				}
			}
		}
		want := theirs.Clone()
		want.Steps[typedIn.Step(&want)].Spec.(*httpstep.HTTP).URL = "/typed"
		got := merge.Edits{Base: start, Mine: mine, Theirs: theirs}.Merge(merge.Mine)
		if got.Conflict || !got.Document.Equal(want) || got.Follow("step:a") != typedIn {
			t.Fatalf("conflict %v in\n%s\nwant\n%s", got.Conflict, got.Document.YAML(), want.YAML())
		}
	})
}

func TestKeepingMineKeepsTheirOtherEditsOfAList(t *testing.T) {
	const (
		one, two, three = `{kind: days, time: "01:00"}`, `{kind: weeks, weekdays: [fri], time: "02:00"}`, `{kind: hours}`
		later, slower   = `{kind: weeks, weekdays: [fri], time: "03:00"}`, `{kind: weeks, every: 2, weekdays: [fri], time: "02:00"}`
		both            = `{kind: weeks, every: 2, weekdays: [fri], time: "03:00"}`
	)
	rules := func(all ...string) string { return "rules: [" + strings.Join(all, ", ") + "]" }
	for name, c := range map[string]struct{ base, mine, theirs, want string }{
		"they add a rule":        {rules(two), rules(later), rules(three, two), rules(three, later)},
		"they remove a rule":     {rules(one, two), rules(one, later), rules(two), rules(later)},
		"they remove and edit":   {rules(one, two), rules(one, later), rules(slower), rules(both)},
		"they remove my rule":    {rules(one, two), rules(one, later), rules(one), rules(one, later)},
		"we each add a rule":     {rules(one), rules(one, two), rules(one, three), rules(one, two, three)},
		"we add the same rule":   {rules(two), rules(later, one), rules(two, one), rules(later, one)},
		"two fields of one rule": {rules(two), rules(later), rules(slower), rules(both)},
		"they change its kind":   {rules(two), rules(later), rules(three), rules(later)},
		"two forms of one rule": {
			rules("{kind: once, in: 1h}"), rules("{kind: once, in: 2h}"), rules("{kind: once, at: '2100-01-01'}"), rules("{kind: once, in: 2h}"),
		},
		"a time and a list of times": {
			rules("{kind: days, time: 7am}"), rules("{kind: days, time: 8am}"), rules("{kind: days, times: [7am, 1pm]}"), rules("{kind: days, time: 8am}"),
		},
		"times and months": {
			rules("{kind: days, time: 7am}"), rules("{kind: days, times: [7am, 1pm]}"), rules("{kind: days, time: 7am, months: [may]}"),
			rules("{kind: days, times: [7am, 1pm], months: [may]}"),
		},
		"we each skip a date": {
			"skip_dates: ['2100-01-01']", "skip_dates: ['2100-01-01', '2100-01-02']", "skip_dates: ['2100-01-03']", "skip_dates: ['2100-01-02', '2100-01-03']",
		},
	} {
		t.Run(name, func(t *testing.T) {
			with := func(fields string) flow.Document {
				return edited(t, `rules: [{kind: days, time: "01:00"}, {kind: days, time: "02:00"}]`, fields)
			}
			got := merge.Edits{Base: with(c.base), Mine: with(c.mine), Theirs: with(c.theirs)}.Merge(merge.Mine)
			if want := with(c.want); !got.Document.Equal(want) {
				t.Errorf("got\n%s\nwant\n%s", got.Document.YAML(), want.YAML())
			}
		})
	}
}
