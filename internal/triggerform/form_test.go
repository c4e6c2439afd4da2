package triggerform

import (
	"encoding/json"
	"net/url"
	"reflect"
	"strings"
	"testing"
	"time"

	"belfry/internal/schedule"
)

// A page holds a trigger and what its controls show, as a browser does between posts.
type page struct {
	t       *testing.T
	trigger schedule.Trigger
	form    url.Values
	result  Result
}

func open(t *testing.T, document string) *page {
	t.Helper()
	p := &page{t: t}
	if err := json.Unmarshal([]byte(document), &p.trigger); err != nil {
		t.Fatal(err)
	}
	p.form = Values(p.trigger, nil)
	return p
}

func openRule(t *testing.T, rule string) *page { return open(t, `{"rules":[`+rule+`]}`) }

func (p *page) press(action string) *page {
	p.result = Edit{Form: p.form, Action: action, Now: time.Date(2027, 3, 9, 12, 0, 0, 0, time.UTC)}.Apply(&p.trigger)
	p.form = Values(p.trigger, p.result.Kept)
	return p
}

func (p *page) set(name string, values ...string) *page {
	p.form[name] = values
	return p.press("")
}

func (p *page) wantRule(want string) *page {
	p.t.Helper()
	if got, _ := json.Marshal(p.trigger.Rules[0]); string(got) != want {
		p.t.Errorf("got  %s\nwant %s", got, want)
	}
	return p
}

func (p *page) wantExpr(want string) *page {
	p.t.Helper()
	return p.wantRule(`{"kind":"cron","expr":"` + want + `"}`)
}

func TestPostingAnUntouchedFormChangesNothing(t *testing.T) {
	const document = `{"timezone":"asia/calcutta","missed":"Skip","overlap":"sometimes","not_after":"1 March 2028",
		"not_before":"2027-01-01T00:00:00Z","window":{"weekdays":["Friday","mon"]},"input":{"value":" a\r\nb "},"rules":[
		{"kind":"Day"},{"kind":"weeks","weekdays":["WED","mon","noday"],"time":"9am"},{"kind":"months","days":[-2,15,-1,1]},
		{"kind":"months","nth":2,"day":"Tuesday"},{"kind":"interval","period":"1.5 hours","start":"soon"},
		{"kind":"once","in":"0s"},{"kind":"cron","expr":"00 09 ? * mon-FRI"},{"kind":"cron","expr":"1-"},{"kind":"odd"}]}`
	got, want := open(t, document).press("").press("month:2027-05"), open(t, document)
	if !reflect.DeepEqual(got.trigger, want.trigger) || got.result.Unsaved != nil {
		t.Errorf("got  %+v\nwant %+v\nunsaved %v", got.trigger, want.trigger, got.result.Unsaved)
	}
	if shown := got.form["not_before"]; shown[0]+" "+shown[1] != "2027-01-01 05:30" {
		t.Errorf("an instant is shown as %v, not in the trigger's zone", shown)
	}
}

func TestWhatCannotBeStoredStaysOnScreen(t *testing.T) {
	p := openRule(t, `{"kind":"hours","every":6}`).set("rules[0].every", "six").set("not_after", "", "09:00").set("rules[0].minute", " 30 ")
	p.wantRule(`{"kind":"hours","every":6,"minute":30}`)
	if p.form.Get("rules[0].every") != "six" || p.form["not_after"][1] != "09:00" || len(p.result.Unsaved) != 2 {
		t.Errorf("shown %v, unsaved %v", p.form, p.result.Unsaved)
	}
}

func TestLookingThroughTheKindsLosesNothing(t *testing.T) {
	const fortnight = `{"kind":"weeks","every":2,"weekdays":["mon","wed"],"time":"08:15"}`
	p := openRule(t, fortnight)
	for _, kind := range schedule.Kinds() {
		if p.set("rules[0].kind", kind); p.trigger.Rules[0].Kind != kind {
			t.Fatalf("%s became %+v", kind, p.trigger.Rules[0])
		}
	}
	p.wantRule(`{"kind":"cron"}`).set("rules[0].kind", "weeks").wantRule(fortnight)
	p.set("rules[0].kind", "days").set("rules[0].every", "1").set("rules[0].time", "10:00").set("rules[0].kind", "cron").wantExpr("0 10 * * *")
}

func TestFormsOfARuleReplaceEachOther(t *testing.T) {
	openRule(t, `{"kind":"months","days":[15]}`).
		set("rules[0].by", "nth").set("rules[0].day", "business").set("rules[0].nth", "-1").wantRule(`{"kind":"months","nth":-1,"day":"business"}`).
		set("rules[0].by", "days").set("rules[0].days", "", "1", "-1").wantRule(`{"kind":"months","days":[1,-1]}`)
	openRule(t, `{"kind":"once","in":"5m"}`).set("rules[0].in", "").wantRule(`{"kind":"once","in":"5m"}`).
		set("rules[0].when", "at").wantRule(`{"kind":"once","at":"2027-03-10 09:00"}`).
		set("rules[0].when", "now").wantRule(`{"kind":"once","in":"0m"}`)
	openRule(t, `{"kind":"interval","period":"1h"}`).set("rules[0].period", "1.5", "h").wantRule(`{"kind":"interval","period":"1.5h"}`).
		set("rules[0].period", "90m", "h").wantRule(`{"kind":"interval","period":"90m"}`)
}

func TestTypedCronIsTheTruth(t *testing.T) {
	p := openRule(t, `{"kind":"cron","expr":"0 9 * * MON"}`)
	p.set("rules[0].build.weekdays", "", "mon", "tue", "wed").wantExpr("0 9 * * 1-3")
	p.set("rules[0].build.time", "5:30pm").wantExpr("30 17 * * 1-3")
	p.set("rules[0].build.time", "5:").wantExpr("30 17 * * 1-3")
	if p.result.Unsaved.At("rules[0].build.time") == "" || p.form.Get("rules[0].build.time") != "5:" {
		t.Errorf("a half-typed time: %v, %v", p.result.Unsaved, p.form)
	}
	p.set("rules[0].expr", "*/7 9-17 * * *").press("").wantExpr("*/7 9-17 * * *")
	if got := p.form.Get("rules[0].build.period"); got != Custom {
		t.Errorf("the builder shows %q", got)
	}
	p.set("rules[0].build.period", "week").wantExpr("0 9 * * 1").set("rules[0].build.weekdays", "").wantExpr("0 9 * * *")
	if got := p.form.Get("rules[0].build.period"); got != "week" {
		t.Errorf("with no day ticked the builder jumps to %q", got)
	}
	p.set("rules[0].build.period", "month").wantExpr("0 9 1 * *")
}

func TestAPostWhoseAnswerWasLostDoesNotUndoItself(t *testing.T) {
	for name, value := range map[string]string{"rules[0].expr": "5 4 * * *", "rules[0].build.time": "04:05"} {
		p := openRule(t, `{"kind":"cron","expr":"0 9 * * *"}`)
		sent := p.form
		p.set(name, value).form = sent
		p.press("").wantExpr("5 4 * * *")
	}
}

func TestFixes(t *testing.T) {
	openRule(t, `{"kind":"cron","expr":"*/90 * * * *"}`).press("fix:0:0").wantRule(`{"kind":"interval","period":"90m"}`)
	openRule(t, `{"kind":"cron","expr":"0 15 10 ? * 6L"}`).press("fix:0:1").wantExpr("0 15 10 ? * FRIL")
	if p := openRule(t, `{"kind":"cron","expr":"TZ=Asia/Tokyo @daily"}`).press("fix:0:0").wantExpr("@daily"); p.trigger.Timezone != "Asia/Tokyo" {
		t.Errorf("the zone is %q", p.trigger.Timezone)
	}
}

func TestStaleActionsDoNothing(t *testing.T) {
	for action := range strings.FieldsSeq("remove-rule:1 remove-rule:-1 remove-rule fix:0:0 fix:0:-1 skip:never preset:0:@daily what:0") {
		if p := openRule(t, `{"kind":"days"}`).press(action).wantRule(`{"kind":"days"}`); p.trigger.SkipDates != nil {
			t.Errorf("%s skips %v", action, p.trigger.SkipDates)
		}
	}
	p := openRule(t, `{"kind":"days"}`)
	for range schedule.MaxRules + 1 {
		p.press("add-rule")
	}
	if len(p.trigger.Rules) != schedule.MaxRules {
		t.Errorf("%d rules", len(p.trigger.Rules))
	}
}

func TestOptionalPartsComeAndGo(t *testing.T) {
	p := openRule(t, `{"kind":"days"}`).set("window.to", "17:00").set("input.value", " x\n").set("missed", "all")
	if p.trigger.Window.To != "17:00" || p.trigger.Input.Value != " x\n" || p.trigger.Missed != "all" {
		t.Errorf("got %+v", p.trigger)
	}
	p.set("window.to", "").set("input.value", "").set("missed", "skip")
	if want := openRule(t, `{"kind":"days"}`).trigger; !reflect.DeepEqual(p.trigger, want) {
		t.Errorf("got %+v", p.trigger)
	}
}

func TestADateThatCannotBeReadKeepsTheOldOne(t *testing.T) {
	for _, posted := range [][]string{{Unfinished, ""}, {"0002-03-31", ""}, {"2027-06-31", ""}, {"", "09:00"}, {"2027-03-31", "9:"}} {
		p := open(t, `{"not_after":"2027-03-31","rules":[{"kind":"days"}]}`).set("not_after", posted...)
		if p.trigger.NotAfter != "2027-03-31" || p.result.Unsaved.At("not_after") == "" {
			t.Errorf("%q gives %q, unsaved %v", posted, p.trigger.NotAfter, p.result.Unsaved)
		}
		if p.set("not_after", "", "").trigger.NotAfter != "" {
			t.Errorf("after %q the date cannot be removed", posted)
		}
	}
}

func TestAnImpossibleDateTakesBackThoseItPassedThrough(t *testing.T) {
	p := open(t, `{"not_after":"2027-03-31 17:00","rules":[{"kind":"days"}]}`).
		set("not_after", "2027-01-31", "17:00").set("not_after", Unfinished+" 2027-03-31", "17:00")
	if p.trigger.NotAfter != "2027-03-31 17:00" || p.result.Unsaved.At("not_after") == "" {
		t.Errorf("got %q, unsaved %v", p.trigger.NotAfter, p.result.Unsaved)
	}
}

func TestASlipInAPeriodKeepsItsUnit(t *testing.T) {
	for _, slip := range []string{"3q", "3h30", "3d12h", "three", "3;"} {
		p := openRule(t, `{"kind":"interval","period":"3d"}`).set("rules[0].period", slip, "d")
		p.set("rules[0].period", "3", p.form["rules[0].period"][1]).wantRule(`{"kind":"interval","period":"3d"}`)
	}
	openRule(t, `{"kind":"interval","period":"3d"}`).set("rules[0].period", "1h30m", "d").
		press("period:0:90m").press("").wantRule(`{"kind":"interval","period":"90m"}`)
}

func TestTheWayBackStaysUntilTheNewRuleIsWritten(t *testing.T) {
	const third = `{"kind":"months","nth":3,"day":"business"}`
	p := openRule(t, third).set("rules[0].kind", "cron").set("rules[0].expr", "0 9")
	if _, changed := ChangedFrom(p.form.Get("rules[0].origin")); !changed {
		t.Error("the change is not reported")
	}
	p.press("switch-back:0").wantRule(third)
	p.set("rules[0].kind", "cron").set("rules[0].expr", "0 9 3 * *").press("switch-back:0").wantExpr("0 9 3 * *")
}

func TestATypedStartBeginsWithTheNextWeekday(t *testing.T) {
	const (
		fortnight = `{"kind":"weeks","every":2,"weekdays":["fri"]`
		aligned   = fortnight + `,"from":"2027-01-15"}`
	)
	p := openRule(t, fortnight+"}").set("rules[0].from", "2027-01-09", "").wantRule(aligned).press("").wantRule(aligned)
	p.set("rules[0].weekdays", "", "sun").wantRule(`{"kind":"weeks","every":2,"weekdays":["sun"],"from":"2027-01-09"}`)
	p.set("rules[0].weekdays", "", "fri").set("rules[0].kind", "cron").press("switch-back:0").wantRule(aligned)

	openRule(t, `{"kind":"days"}`).set("rules[0].from", "2027-01-09", "").set("rules[0].kind", "weeks").
		set("rules[0].weekdays", "", "fri").set("rules[0].every", "2").
		wantRule(fortnight + `,"time":"09:00","from":"2027-01-15"}`)
	openRule(t, fortnight+`,"from":"2027-01-09"}`).set("rules[0].time", "10:00").
		wantRule(fortnight + `,"time":"10:00","from":"2027-01-09"}`)
}
