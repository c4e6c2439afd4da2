package after_test

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"belfry/internal/flow"
	"belfry/internal/ledger"
	"belfry/internal/trigger"
	"belfry/internal/trigger/after"
	_ "belfry/internal/trigger/kinds"
	"belfry/internal/zone"
)

func parse(t *testing.T, fields string) flow.Document {
	t.Helper()
	document, err := flow.Parse([]byte("{name: F, steps: [{id: s, set: {a: b}}], triggers: [{id: t, " + fields + "}]}"))
	if err != nil {
		t.Fatal(err)
	}
	return document
}

func follower(t *testing.T, fields string) trigger.Follower {
	t.Helper()
	plan, err := after.Kind.Compile(parse(t, fields).Triggers[0], trigger.Env{})
	if err != nil {
		t.Fatal(err)
	}
	return plan.(trigger.Follower)
}

func TestMistakesAreNamedAtTheirField(t *testing.T) {
	for fields, path := range map[string]string{
		"after: {}":                                     "after.flows",
		"after: {flows: [a, ' A']}":                     "after.flows[1]",
		"after: {flows: [Export orders]}":               "after.flows[0]",
		"after: {flows: [a], per: week}":                "after.per",
		"after: {flows: [a], within: 1h}":               "after.within",
		"after: {flows: [a, b], within: 6}":             "after.within",
		"after: {flows: [a, b], within: 0s}":            "after.within",
		"after: {flows: [a]}, timezone: Mars/Olympus":   "timezone",
		"after: {flows: [a]}, rules: [{kind: minutes}]": "rules",
	} {
		problems := flow.Validate(parse(t, fields), flow.Env{})
		if len(problems) != 1 || problems[0].Path != "triggers[0]."+path {
			t.Errorf("%s gives %v, want a problem at %s", fields, problems, path)
		}
	}
}

func TestTheSummaryShowsTheDefaults(t *testing.T) {
	for fields, want := range map[string]string{
		"after: {flows: a}":                           "After each success of a",
		"after: {flows: [' A ', b]}":                  "Once a day, after a and b",
		"after: {flows: [a, b], per: Run}":            "After each success of a or b",
		"timezone: UTC, after: {flows: a, per: hour}": "Once an hour, after a",
	} {
		document := parse(t, fields)
		if got := document.Triggers[0].Summary(); got != want || flow.Validate(document, flow.Env{}) != nil {
			t.Errorf("%s reads %q, with %v", fields, got, flow.Validate(document, flow.Env{}))
		}
	}
}

// Around clock changes, periods leave no gap, do not overlap, and each has a name of its own.
func TestPeriodsDivideTime(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for name := range strings.FieldsSeq("America/New_York America/Santiago America/Havana Australia/Lord_Howe Australia/Adelaide Pacific/Chatham") {
		location, _ := zone.Load(name)
		for _, per := range []string{"hour", "day"} {
			plan := follower(t, "timezone: "+name+", after: {flows: [a], per: "+per+"}")
			for range 200 {
				change, _ := zone.NextChange(time.Date(2027, time.Month(1+random.IntN(24)), 1, 0, 0, 0, 0, time.UTC), location)
				at := ledger.At(change.At.Add(time.Duration(random.IntN(360)-180) * time.Minute))
				period := plan.PeriodOf(at)
				next := plan.PeriodOf(period.EndsAt)
				holds := period.StartsAt <= at && at < period.EndsAt
				steady := *plan.PeriodOf(period.StartsAt) == *period && *plan.PeriodOf(period.EndsAt - 1) == *period
				if !holds || !steady || next.StartsAt != period.EndsAt || next.Name == period.Name {
					t.Fatalf("%s: %v is in %+v, and next comes %+v", name, at.Time(), period, next)
				}
			}
		}
	}
}

func TestARunByHandHasItsPeriodUnlessTheTriggerHasAnInput(t *testing.T) {
	lateOnMonday := time.Date(2027, 1, 4, 23, 0, 0, 0, time.UTC)
	for fields, want := range map[string]string{
		"timezone: Asia/Tokyo, after: {flows: [a, b]}": `{"period":"2027-01-05","runs":{},"missing":["a","b"]}`,
		"input: {value: own}, after: {flows: [a, b]}":  "",
	} {
		if got := parse(t, fields).InputByHand("t", lateOnMonday); got != want {
			t.Errorf("%s gives %s", fields, got)
		}
	}
}
