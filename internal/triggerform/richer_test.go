package triggerform

import "testing"

func TestTimesAreAddedAndRemoved(t *testing.T) {
	p := openRule(t, `{"kind":"days","time":"7am"}`).press("add-time:0").wantRule(`{"kind":"days","times":["7am","08:00"]}`)
	p.set("rules[0].time", "7am", " 6am ").press("add-time:0").wantRule(`{"kind":"days","times":["7am","6am","07:15"]}`)
	p.press("remove-time:7:0").press("remove-time:0:0").press("remove-time:1:0").wantRule(`{"kind":"days","time":"6am"}`)
	p.press("remove-time:0:0").wantRule(`{"kind":"days","time":"6am"}`)
	openRule(t, `{"kind":"days"}`).press("add-time:0").wantRule(`{"kind":"days","times":["00:00","01:00"]}`)
	openRule(t, `{"kind":"hours"}`).press("add-time:0").wantRule(`{"kind":"hours"}`)
}

func TestMonthsStayOnShowUntilTheyAreCleared(t *testing.T) {
	p := openRule(t, `{"kind":"days"}`).press("ask-months:0").set("rules[0].months", "", "apr", "jan").wantRule(`{"kind":"days","months":["jan","apr"]}`)
	if p.set("rules[0].months", "").wantRule(`{"kind":"days"}`); !p.form.Has("rules[0]." + AskMonths) {
		t.Error("the months vanished with the last tick")
	}
	if p.set("rules[0].months", "", "may").press("clear-months:0").wantRule(`{"kind":"days"}`); p.form.Has("rules[0]." + AskMonths) {
		t.Error("the months stayed after they were cleared")
	}
}

func TestOpeningARicherRuleRespellsNothing(t *testing.T) {
	for _, rule := range []string{
		`{"kind":"years","months":["December","3"],"days":[24],"times":["6pm"]}`,
		`{"kind":"days","time":"9am","times":["1pm"]}`,
		`{"kind":"rrule","start":"1 March 2027","expr":"rrule:byday=fr,mo;until=20280101T090000Z;freq=weekly"}`,
		`{"kind":"rrule","expr":"FREQ="}`,
	} {
		openRule(t, rule).press("").wantRule(rule)
	}
}

func TestTheRRULEBuilderKeepsWhatItDoesNotShow(t *testing.T) {
	p := openRule(t, `{"kind":"months","days":[13],"time":"09:00"}`).press("as-rrule:0")
	want := func(expr string) {
		t.Helper()
		p.wantRule(`{"kind":"rrule","start":"2027-03-13 09:00","expr":"` + expr + `"}`)
	}
	want("FREQ=MONTHLY;BYMONTHDAY=13")
	p.set("rules[0].build.weekdays", "", "fri").set("rules[0].build.ends", "count").set("rules[0].build.count", "3")
	want("FREQ=MONTHLY;COUNT=3;BYMONTHDAY=13;BYDAY=FR")
	p.set("rules[0].build.ends", "until").set("rules[0].build.until", "2030-01-01", "5pm")
	want("FREQ=MONTHLY;UNTIL=20300101T170000;BYMONTHDAY=13;BYDAY=FR")
	p.set("rules[0].build.ends", "never")
	for name, refused := range map[string]string{"rules[0].build.freq": "WEEKLY", "rules[0].build.interval": "0"} {
		if p.set(name, refused); p.result.Unsaved.At(name) == "" {
			t.Errorf("%s took %s", name, refused)
		}
		want("FREQ=MONTHLY;BYMONTHDAY=13;BYDAY=FR")
	}
}

func TestEveryExampleIsAValidRule(t *testing.T) {
	p := openRule(t, `{"kind":"rrule"}`)
	for i, example := range Examples {
		if r := p.press("example:0:" + string(rune('0'+i))).trigger.Rules[0]; r.Expr != example.Expr || !r.IsValid() {
			t.Errorf("%s gives %+v", example.Label, r)
		}
	}
}
