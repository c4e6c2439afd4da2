package flow_test

import (
	"encoding/json"
	"strings"
	"testing"

	"belfry/internal/flow"
)

const everyInput = `
name: Refund
inputs:
  - {name: customer, required: true}
  - {name: amount, type: number}
  - {name: dry, type: Boolean, default: yes}
  - {name: day, type: date}
  - {name: region, type: choice, choices: [eu, us, 3], default: eu}
  - {name: extra, type: json}
triggers:
  - {id: nightly, rules: [{kind: days}], inputs: {customer: 1042, region: 3, day: 2030-01-31, extra: {ids: [12345678901234567890]}}}
steps:
  - {id: note, set: {who: "{{ $.inputs.customer }}"}}
`

func documentOf(t testing.TB, source string) flow.Document {
	t.Helper()
	doc, err := flow.Parse([]byte(source))
	if err != nil {
		t.Fatal(err)
	}
	return doc
}

func TestGivenValuesAreCheckedAndFilledIn(t *testing.T) {
	inputs := documentOf(t, everyInput).Inputs
	for given, want := range map[string]string{
		`{"customer": "{{ 1 }} <b>"}`: `{"amount":null,"customer":"{{ 1 }} <b>","day":null,"dry":true,"extra":null,"region":"eu"}`,

		`{"customer": "c", "amount": 123456789012345678901234567890}`: `"amount":123456789012345678901234567890,`,
		`{"customer": "c", "amount": 19.90}`:                          `"amount":19.90,`,
		`{"customer": "c", "dry": false}`:                             `"dry":false`,
		`{"customer": "c", "region": null}`:                           `"region":"eu"`,
		`{"customer": "c", "region": " US "}`:                         `"region":"us"`,
		`{"customer": "c", "extra": [9007199254740993, "x"]}`:         `"extra":[9007199254740993,"x"]`,

		`{}`:                                     "inputs.customer: is required",
		`{"customer": " "}`:                      "inputs.customer: is required",
		`{"customer": 7}`:                        "inputs.customer: must be text, not 7",
		`{"customer": "c", "amount": "7"}`:       "inputs.amount: must be a number",
		`{"customer": "c", "dry": [true]}`:       "inputs.dry: must be true or false",
		`{"customer": "c", "day": "2030-02-30"}`: `inputs.day: "2030-02-30" is not a date`,
		`{"customer": "c", "region": "asia"}`:    `inputs.region: "asia" is not one of eu, us or 3`,
		`{"customer": "c", "Region": "eu"}`:      "inputs.Region: the flow has no such input; it takes customer, amount",

		`{"customer": "c", "amount": 1.234567890123456789e5}`:                "inputs.amount: 1.234567890123456789e5 would be rounded",
		`{"customer": "c", "extra": "` + strings.Repeat("x", 256<<10) + `"}`: "inputs.extra: is too large: a run's inputs may be 256 KiB in all",
	} {
		values, err := flow.DecodeInputs(given)
		if err != nil {
			t.Fatal(err)
		}
		encoded, problems := inputs.Check(values, nil)
		if got := encoded + problems.Error(); !strings.Contains(got, want) || encoded != "" && problems != nil {
			t.Errorf("%.80s gives %.200s, want %s", given, got, want)
		}
	}
}

func TestATriggersValuesAreReadAsYAMLIsWritten(t *testing.T) {
	doc := documentOf(t, everyInput)
	if problems := flow.Validate(doc, flow.Env{}); problems != nil {
		t.Fatal(problems)
	}
	const want = `{"amount":null,"customer":"1042","day":"2030-01-31","dry":true,"extra":{"ids":[12345678901234567890]},"region":"3"}`
	for _, copied := range []flow.Document{doc, doc.Clone(), documentOf(t, string(doc.YAML()))} {
		if got, problems := copied.Inputs.Check(nil, copied.InputsOf("nightly")); got != want {
			t.Errorf("got %s %v", got, problems)
		}
	}
}

func TestTypedValuesAreReadAsPeopleTypeThem(t *testing.T) {
	for _, test := range []struct{ kind, typed, want string }{
		{"number", " +007.50\r\n", "7.50"},
		{"number", "-.5", "-0.5"},
		{"number", "1e3", "1e3"},
		{"number", "1,200", "is not a number"},
		{"number", "NaN", "is not a number"},
		{"number", ".", "is not a number"},
		{"number", "1e-999", "would be rounded"},
		{"boolean", "Yes", "true"},
		{"boolean", "maybe", "must be true or false"},
		{"date", "2030-1-5 ", "2030-01-05"},
		{"date", "05/01/2030", "is not a date"},
		{"json", "\ufeff{ \"a\": 1.0 }\n", `{"a":1.0}`},
		{"json", "{} x", "not valid JSON"},
		{"json", `"\u0000"`, "NUL"},
		{"text", "caf\xe9", "UTF-8"},
	} {
		field := flow.InputField{Type: test.kind}
		value, err := field.Read(test.typed)
		if err == nil && field.Typed(value) != test.want || err != nil && !strings.Contains(err.Error(), test.want) {
			t.Errorf("the %s %q gives %v, %v; want %s", test.kind, test.typed, value, err, test.want)
		}
	}
}

func TestANumberStaysInItsRange(t *testing.T) {
	field := documentOf(t, "name: F\ninputs: [{name: n, type: number, min: 0.01, max: 9007199254740992}]").Inputs[0]
	for typed, fits := range map[string]bool{"0.01": true, "1e-2": true, "0.009": false, "-1": false, "9007199254740992": true, "9007199254740993": false} {
		_, err := field.Read(typed)
		_, problems := flow.Inputs{field}.Check(flow.InputValues{"n": json.Number(typed)}, nil)
		if fits != (err == nil) || fits != (problems == nil) {
			t.Errorf("%s: typed it gives %v, and as JSON %v", typed, err, problems)
		}
	}
}

func TestPublishingNamesWhatIsWrongWithInputs(t *testing.T) {
	for _, test := range []struct{ from, to, want string }{
		{"name: amount", "name: customer", "inputs[1].name: another input"},
		{"name: amount", "name: the amount", "inputs[1].name: \"the amount\" cannot be a name"},
		{"type: number", "type: integer", "inputs[1].type: \"integer\" is not one of text, number"},
		{"type: number", "type: number, default: many", "inputs[1].default: \"many\" is not a number"},
		{"type: number", "type: number, choices: [1]", "inputs[1].choices: only"},
		{"type: number", "type: number, min: 0, default: -1", "inputs[1].default: must be at least 0"},
		{"type: number", "type: number, min: 2, max: 1", "inputs[1].max: is less than"},
		{"type: number", "type: number, max: lots", "inputs[1].max: \"lots\" is not a number"},
		{"type: date", "type: date, min: 1", "inputs[3].min: only"},
		{"choices: [eu, us, 3]", "choices: []", "inputs[4].choices: list"},
		{"choices: [eu, us, 3]", "choices: [eu, eu, 3]", "inputs[4].choices: \"eu\" is listed twice"},
		{"customer: 1042, ", "", "triggers[0].inputs.customer: the input customer is required"},
		{"region: 3", "region: mars", "triggers[0].inputs.region: \"mars\" is not one of"},
		{"region: 3", "planet: 3", "triggers[0].inputs.planet: the flow has no such input"},
		{"$.inputs.customer", "$.inputs.client ?? 1", "$.inputs.client does not exist; $.inputs has customer, amount"},
	} {
		problems := flow.Validate(documentOf(t, strings.Replace(everyInput, test.from, test.to, 1)), flow.Env{})
		if !strings.Contains(problems.Error(), test.want) {
			t.Errorf("with %q: %v; want %s", test.to, problems, test.want)
		}
	}
}

func FuzzWhatIsReadIsAcceptedAndShownAsItReads(f *testing.F) {
	for i, typed := range []string{"text", "-01.50e2", "no", "2030-1-31", "EU", `{"a": [1e2, null]}`} {
		f.Add(uint8(i), typed)
	}
	f.Fuzz(func(t *testing.T, kind uint8, typed string) {
		field := flow.InputField{Name: "x", Type: flow.InputTypes[int(kind)%len(flow.InputTypes)], Choices: []string{"eu"}}
		value, err := field.Read(typed)
		if err != nil || len(typed) > flow.MaxInputBytes/8 {
			return
		}
		if _, problems := (flow.Inputs{field}).Check(flow.InputValues{"x": value}, nil); problems != nil {
			t.Errorf("%q is read and then refused: %v", typed, problems)
		}
		if again, err := field.Read(field.Typed(value)); err != nil || field.Typed(again) != field.Typed(value) {
			t.Errorf("%q is shown as %q, which reads as %v, %v", typed, field.Typed(value), again, err)
		}
	})
}
