package importer

import (
	"testing"

	"belfry/internal/flow"
	httpstep "belfry/internal/step/http"
)

func afterWebhook(t *testing.T, parameters string) *Result {
	t.Helper()
	request := requestNode(`"url": "=https://shop.test/{{ $json.body.id }}/{{ $json.query.shop }}/{{ $json.headers['x-event'] }}"`)
	return read(t, `{"nodes": [{"name": "New order", "type": "n8n-nodes-base.webhook", "parameters": {`+parameters+`}}, {"name": "Get", `+request+`}],
		"connections": {"New order": {"main": [[{"node": "Get"}]]}}}`, Options{})
}

func TestAWebhookForPostsBecomesATriggerWhoseDeliveryIsTheItem(t *testing.T) {
	result := afterWebhook(t, `"httpMethod": "POST", "path": "orders", "options": {"rawBody": false}`)
	doc := result.Flows[0].Document()
	sameJSON(t, doc.Triggers, `[{"id": "new_order", "webhook": {}, "next": ["get"]}]`)
	const want = `https://shop.test/{{ $.trigger.id }}/{{ $.request.query.shop }}/{{ $.request.headers["x-event"] }}`
	if problems := flow.Validate(doc, flow.Env{Now: now}); problems != nil || doc.Steps[0].Spec.(*httpstep.HTTP).URL != want {
		t.Errorf("got %v for %s", problems, doc.JSON())
	}
	wantNote(t, result, "New order", "new address")
}

func TestAnyOtherWebhookIsLeftOutWithItsReason(t *testing.T) {
	const post = `"httpMethod": "POST", `
	for parameters, want := range map[string]string{
		`"path": "orders"`:                              "only POST",
		post + `"multipleMethods": true`:                "only POST",
		post + `"authentication": "headerAuth"`:         "sign in",
		post + `"responseMode": "lastNode"`:             "answers with a result",
		post + `"path": "orders/:id"`:                   "from its path",
		post + `"options": {"ipWhitelist": "10.0.0.1"}`: "no option ipWhitelist",
	} {
		result := afterWebhook(t, parameters)
		wantNote(t, result, "New order", want)
		if doc := result.Flows[0].Document(); len(doc.Triggers) > 0 {
			t.Errorf("%s: got %s", parameters, doc.JSON())
		}
	}
}
