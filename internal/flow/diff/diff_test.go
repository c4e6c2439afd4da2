package diff_test

import (
	"fmt"
	"testing"

	"belfry/internal/flow"
	"belfry/internal/flow/diff"
)

func TestBetweenNamesEachPartAndField(t *testing.T) {
	for _, c := range []struct{ name, old, edited, want string }{
		{"nothing", `{name: A, steps: [{id: a, set: {x: 1}}]}`, `{steps: [{set: {x: 1}, id: a}], name: A}`, `[]`},
		{"settings", `{name: A}`, `{name: B, tags: [x, z]}`, `[{changed flow   [{name A B} {tags  x, z}]}]`},
		{
			"a rule", `{triggers: [{id: t, rules: [{kind: days, time: "09:00"}]}]}`, `{triggers: [{id: t, rules: [{kind: days, time: "09:30"}]}]}`,
			`[{changed trigger t  [{rules[0].time 09:00 09:30}]}]`,
		},
		{
			"steps", `{steps: [{id: a, wait: {for: 1s}}]}`, `{steps: [{id: b, name: B, http: {url: u}}]}`,
			`[{added step b B [{http.url  u} {name  B}]} {removed step a  [{wait.for 1s }]}]`,
		},
		{"only the order", `{steps: [{id: a, next: []}, {id: b}]}`, `{steps: [{id: b}, {id: a, next: []}]}`, `[{changed flow   [{order of steps a, b b, a}]}]`},
		{"only the type", `{steps: [{id: a, set: {x: 1}}]}`, `{steps: [{id: a, set: {x: "1"}}]}`, `[{changed step a  [{set.x 1 "1"}]}]`},
		{"null", `{steps: [{id: a, set: {x: 1}}]}`, `{steps: [{id: a, set: {x: 1, z: null}}]}`, `[{changed step a  [{set.z  null}]}]`},
		{"alerts switched off", `{name: A}`, `{name: A, alerts: []}`, `[{changed flow   [{alerts  []}]}]`},
		{"a delay alone", `{steps: [{id: a}]}`, `{steps: [{id: a, retry: {delay: 5s}}]}`, `[{changed step a  [{retry.attempts  3} {retry.delay  5s}]}]`},
		{"a default spelled out", `{steps: [{id: a, retry: {delay: 5s}}]}`, `{steps: [{id: a, retry: {attempts: 3, delay: 5s}}]}`, `[{changed step a  [{retry.attempts  3}]}]`},
		{"a repeated id", `{steps: [{id: a}, {id: a}]}`, `{steps: [{id: a}]}`, `[{removed step a  []}]`},
	} {
		t.Run(c.name, func(t *testing.T) {
			old, err := flow.Parse([]byte(c.old))
			if err != nil {
				t.Fatal(err)
			}
			edited, err := flow.Parse([]byte(c.edited))
			if err != nil {
				t.Fatal(err)
			}
			if got := fmt.Sprint(diff.Between(old, edited)); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}
