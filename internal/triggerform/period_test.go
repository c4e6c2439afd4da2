package triggerform

import "testing"

func TestATypedUnitHoldsOnlyWhileItStandsInTheField(t *testing.T) {
	const name = "rules[0].period"
	p := openRule(t, `{"kind":"interval","period":"3d"}`)
	typed := func(count string) *page { return p.set(name, count, p.form[name][1]) }
	want := func(period string) { p.wantRule(`{"kind":"interval","period":"` + period + `"}`) }

	typed("3w").set("name", "Other")
	want("3w")
	typed("3wq")
	typed("3w")
	typed("3")
	want("3d")

	typed("90m")
	typed("45")
	want("45m")

	typed("2h").set(name, "2h", "d")
	want("2d")
}
