package flow_test

import (
	"strings"
	"testing"

	"belfry/internal/flow"
	"belfry/internal/step"
)

// Versions are compared by their bytes, so a change of spelling or order would make every draft differ from its version.
func TestAStoredDocumentKeepsItsBytes(t *testing.T) {
	const stored = `{"name":"All <&>","tags":["a"],"alerts":[],"triggers":[{"id":"t","rules":[{"kind":"days"}]}],"steps":[` +
		`{"id":"a","name":"A","http":{"method":"PUT","url":"u?a&b","headers":{"A":"<"},"query":{"q":"\u2028"},"body":"b","json":{"n":1.10}},` +
		`"timeout":"5s","retry":{"attempts":2,"delay":"1s"},"idempotent":true,"sensitive":true,"for_each":"[1]","next":["b"],"on_error":["c"]},` +
		`{"id":"b","command":{"run":"a && b","shell":"sh","dir":"/","env":{"A":""},"stdin":"i","user":"u","leave_running":true}},` +
		`{"id":"c","condition":{"cases":[{"if":"1 < 2","next":["d"]}],"else":["e"]}},` +
		`{"id":"d","set":{}},{"id":"e","set":{"big":12345678901234567890,"none":null}},{"id":"f"},` +
		`{"id":"g","http":{"url":""},"command":{"run":""},"condition":{},"set":{},"wait":{"for":"1s","until":"8"},` +
		`"notify":{"channel":"c","subject":"s","message":"m"},"placeholder":{"was":"w","note":"n"},"retry":{}}]}`
	decoded, err := flow.Decode([]byte(stored))
	if err != nil {
		t.Fatal(err)
	}
	for _, doc := range []flow.Document{decoded, parse(t, stored)} {
		if got := string(doc.JSON()); got != stored {
			t.Errorf("got  %s\nwant %s", got, stored)
		}
	}
}

func TestADocumentsRightsAndQueueFollowFromItsKinds(t *testing.T) {
	for steps, want := range map[string]struct {
		admin bool
		queue step.Queue
	}{
		`{id: a, http: {}}, {id: b, set: {}}, {id: c}`: {false, step.DefaultQueue},
		`{id: a, http: {}}, {id: b, command: {}}`:      {true, step.CommandQueue},
		`{id: a, http: {}, command: {}}`:               {true, step.DefaultQueue},
	} {
		doc := parse(t, withSteps(steps))
		if (doc.AdminKind() != nil) != want.admin || doc.Queue() != want.queue {
			t.Errorf("%s needs an admin for %v and takes the queue %q", steps, doc.AdminKind(), doc.Queue())
		}
	}
}

// BenchmarkDecode reads a stored flow of one request, as the engine does for each flow of a burst.
func BenchmarkDecode(b *testing.B) {
	stored := parse(b, `{name: Ping, triggers: [{id: t, rules: [{kind: minutes}]}], steps: [{id: a, http: {url: "http://h/?flow=1"}}]}`).JSON()
	for b.Loop() {
		if _, err := flow.Decode(stored); err != nil {
			b.Fatal(err)
		}
	}
}

func TestAStoredFieldThatIsNotKnownIsNeverDropped(t *testing.T) {
	for _, stored := range []string{
		`{"name":"F","newer":1}`,
		`{"name":"F","steps":[{"id":"a","newer":{}}]}`,
		`{"name":"F","steps":[{"id":"a","command":{"run":"true","newer":"host"}}]}`,
		`{"name":"F","triggers":[{"id":"t","newer":{}}]}`,
		`{"name":"F","triggers":[{"id":"t","rules":[{"kind":"days","newer":[1]}]}]}`,
	} {
		if _, err := flow.Decode([]byte(stored)); err == nil || !strings.Contains(err.Error(), `"newer"`) {
			t.Errorf("%s gives %v", stored, err)
		}
	}
}
