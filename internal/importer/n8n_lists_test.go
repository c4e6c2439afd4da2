package importer

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"belfry/internal/flow"
	"belfry/internal/runner"
	httpstep "belfry/internal/step/http"
	placeholderstep "belfry/internal/step/placeholder"
)

// chain imports a schedule and nodes that follow one another, named N1, N2 and so on.
func chain(t *testing.T, nodes ...string) *Result {
	t.Helper()
	all := []string{`{"name": "N0", "type": "n8n-nodes-base.scheduleTrigger"}`}
	var links []string
	for i, node := range nodes {
		all = append(all, fmt.Sprintf(`{"name": "N%d", %s}`, i+1, node))
		links = append(links, fmt.Sprintf(`"N%d": {"main": [[{"node": "N%d"}]]}`, i, i+1))
	}
	return read(t, `{"nodes": [`+strings.Join(all, ",")+`], "connections": {`+strings.Join(links, ",")+`}}`, Options{Zone: "UTC"})
}

func requestNode(parameters string) string {
	return `"type": "n8n-nodes-base.httpRequest", "typeVersion": 4.2, "parameters": {` + parameters + `}`
}

func pagedNode(address, pagination string) string {
	return requestNode(`"url": "` + address + `", "options": {"pagination": {"pagination": {` + pagination + `}}}`)
}

const splitData = `"type": "n8n-nodes-base.splitOut", "parameters": {"fieldToSplitOut": "data"}`

type noJournal struct{}

func (noJournal) Note(runner.Record)         {}
func (noJournal) Sync(context.Context) error { return nil }

// A pagedShop has the orders 1 to 5, two on a page: as a bare list at /bare, and with cursors at /wrapped. Order 2 cannot be fetched.
type pagedShop struct {
	*httptest.Server
	mu    sync.Mutex
	asked []string
}

func newPagedShop(t *testing.T) *pagedShop {
	shop := &pagedShop{}
	shop.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		var sent struct{ Skip *int }
		if json.NewDecoder(request.Body).Decode(&sent) == nil && sent.Skip != nil {
			request.URL.RawQuery = fmt.Sprintf("skip=%d&in=body", *sent.Skip)
		}
		shop.mu.Lock()
		shop.asked = append(shop.asked, request.URL.RequestURI()[1:])
		shop.mu.Unlock()
		skip, _ := strconv.Atoi(request.FormValue("skip"))
		page := strings.Join([]string{`{"id": 1}`, `{"id": 2}`, `{"id": 3}`, `{"id": 4}`, `{"id": 5}`}[min(skip, 5):min(skip+2, 5)], ",")
		switch path := request.URL.Path; {
		case path == "/bare":
			fmt.Fprintf(w, "[%s]", page)
		case path == "/wrapped" && skip < 4:
			fmt.Fprintf(w, `{"data": [%s], "more": true, "cursor": %d, "next": "%s/wrapped?skip=%[2]d"}`, page, skip+2, shop.URL)
		case path == "/wrapped":
			fmt.Fprintf(w, `{"data": [%s], "more": false}`, page)
		case path == "/2":
			w.WriteHeader(http.StatusNotFound)
		}
	}))
	t.Cleanup(shop.Close)
	return shop
}

// run returns what the flow asks for, in order of name.
func (s *pagedShop) run(t *testing.T, doc flow.Document) string {
	t.Helper()
	if problems := flow.Validate(doc, flow.Env{Now: now}); problems != nil {
		t.Fatalf("%v in %s", problems, doc.JSON())
	}
	program, err := runner.Compile(doc)
	if err != nil {
		t.Fatal(err)
	}
	server := runner.New(runner.Config{})
	defer server.Close()
	if result := server.Run(t.Context(), program, runner.Job{Key: "run"}, noJournal{}); result.Status != runner.Succeeded {
		t.Fatalf("%s: %s", doc.JSON(), result.Reason)
	}
	return strings.Join(slices.Sorted(slices.Values(s.asked)), " ")
}

func TestPagesAndItemsAreAskedForAsN8NDid(t *testing.T) {
	const skip = `"parameters": {"parameters": [{"name": "skip", "value": "={{ %s }}"}]}`
	const until = `, "paginationCompleteWhen": "other", "completeExpression": "={{ %s }}"`
	for _, test := range []struct{ path, pagination, want string }{
		{"bare", fmt.Sprintf(skip, "$pageCount * 2"), "1 2 3 4 5 bare?skip=0 bare?skip=2 bare?skip=4 bare?skip=6"},
		{"bare", fmt.Sprintf(skip, "$pageCount * 2 + 1") + `, "limitPagesFetched": true, "maxRequests": 1`, "2 3 bare?skip=1"},
		{"bare", fmt.Sprintf(skip+until, "$pageCount * 2", "$response.body.length < 2"), "1 2 3 4 5 bare?skip=0 bare?skip=2 bare?skip=4"},
		{"wrapped", fmt.Sprintf(skip+until, "$response.body.cursor", "$response.body.more === false"), "1 2 3 4 5 wrapped wrapped?skip=2 wrapped?skip=4"},
		{
			"wrapped", `"paginationMode": "responseContainsNextURL", "nextURL": "={{ $response.body['next'] }}"` + fmt.Sprintf(until, "!$response.body.next"),
			"1 2 3 4 5 wrapped wrapped?skip=2 wrapped?skip=4",
		},
		{"wrapped", `"paginationMode": "off"`, "1 2 wrapped"},
	} {
		shop := newPagedShop(t)
		nodes := []string{pagedNode(shop.URL+"/"+test.path, test.pagination)}
		if test.path == "wrapped" {
			nodes = append(nodes, splitData)
		}
		nodes = append(nodes,
			`"type": "n8n-nodes-base.set", "typeVersion": 3.4, "parameters": {"assignments": {"assignments": [{"name": "order", "value": "={{ $json.id }}"}]}}`,
			`"type": "n8n-nodes-base.noOp"`,
			requestNode(`"url": "=`+shop.URL+`/{{ $json.order }}"`)+`, "onError": "continueRegularOutput"`,
		)
		doc := chain(t, nodes...).Flows[0].Document()
		if got := shop.run(t, doc); got != test.want {
			t.Errorf("%s\n got %s\nwant %s", test.pagination, got, test.want)
		}
		if last := doc.Steps[len(doc.Steps)-1]; last.Parallel < 2 || last.OnError != nil {
			t.Errorf("got %+v", last)
		}
	}
}

func TestPagesAreAskedForInTheBodyAsN8NDid(t *testing.T) {
	for value, want := range map[string]string{
		"$pageCount * 2":        "wrapped?skip=0&in=body wrapped?skip=2&in=body wrapped?skip=4&in=body",
		"$response.body.cursor": "wrapped wrapped?skip=2&in=body wrapped?skip=4&in=body",
	} {
		shop := newPagedShop(t)
		pagination := `"parameters": {"parameters": [{"type": "body", "name": "skip", "value": "={{ ` + value + ` }}"}]},
			"paginationCompleteWhen": "other", "completeExpression": "={{ !$response.body.more }}"`
		const posts = `"method": "POST", "sendBody": true, "bodyParameters": {"parameters": [{"name": "status", "value": "open"}]}, "url"`
		node := strings.Replace(pagedNode(shop.URL+"/wrapped", pagination), `"url"`, posts, 1)
		if got := shop.run(t, chain(t, node).Flows[0].Document()); got != want {
			t.Errorf("%s\n got %s\nwant %s", value, got, want)
		}
	}
}

func TestPagingWithoutAnEquivalentBlocksPublishing(t *testing.T) {
	const byPage = `"parameters": {"parameters": [{"name": "page", "value": "={{ $pageCount }}"}]}`
	for pagination, want := range map[string]string{
		byPage + `, "requestInterval": 500`:                                                                                      "a pause",
		byPage + `, "paginationCompleteWhen": "receiveSpecificStatusCodes"`:                                                      "a status code",
		byPage + `, "paginationCompleteWhen": "other", "completeExpression": "={{ $response.body.a == 1 && $response.body.b }}"`: "an expression",
		strings.Replace(byPage, `"name"`, `"type": "body", "name"`, 1):                                                           "of the query",
		strings.Replace(byPage, `$pageCount`, `$pageCount ** 2`, 1):                                                              "no exact equivalent",
		`"paginationMode": "responseContainsNextURL", "nextURL": "={{ a() }}"`:                                                   "by a URL",
	} {
		first := chain(t, pagedNode("https://shop.test", pagination)).Flows[0].Document().Steps[0]
		if guard, ok := first.Spec.(*placeholderstep.Placeholder); !ok || !strings.Contains(guard.Note, want) {
			t.Errorf("%s: got %+v", pagination, first.Spec)
		}
	}
}

func TestAnItemIsReadOnlyWhereItIsInHand(t *testing.T) {
	reads := func(js string) string { return requestNode(`"url": "=https://shop.test/{{ ` + js + ` }}"`) }
	for _, later := range [][]string{
		{reads("$input.first().json.id")},
		{reads("$json.id") + `, "executeOnce": true`},
		{reads("$json.id"), reads("$('N2').item.json.id")},
		{`"type": "n8n-nodes-base.if", "parameters": {"conditions": {"string": [{"value1": "={{ $json.id }}", "value2": "a"}]}}`},
	} {
		doc := chain(t, append([]string{requestNode(`"url": "https://shop.test"`), splitData}, later...)...).Flows[0].Document()
		if problems := flow.Validate(doc, flow.Env{Now: now}); len(problems) != 1 || !strings.Contains(problems.Error(), "could not translate") {
			t.Errorf("got %v for %s", problems, doc.JSON())
		}
	}
}

func TestACredentialBecomesAConnectionForEachOfItsServers(t *testing.T) {
	signed := func(address, kind string) string {
		return requestNode(`"url": "`+address+`", "authentication": "genericCredentialType", "genericAuthType": "`+kind+`"`) +
			`, "credentials": {"` + kind + `": {"name": "Shop key"}}`
	}
	result := chain(t, signed("https://shop.test/a", "httpHeaderAuth"), signed("=https://shop.test/{{ $vars.PATH }}", "httpHeaderAuth"), signed("https://eu.shop.test", "httpHeaderAuth"))
	var got []string
	for _, step := range result.Flows[0].Document().Steps {
		request := step.Spec.(*httpstep.HTTP)
		got = append(got, request.Connection+" "+request.URL)
	}
	sameJSON(t, got, `["shop-key https://shop.test/a", "shop-key https://shop.test/{{ $.vars.PATH }}", "shop-key-2 https://eu.shop.test"]`)
	if notes := fmt.Sprint(result.Notes); !strings.Contains(notes, "named shop-key-2, with the base URL https://eu.shop.test and its header") {
		t.Errorf("got %s", notes)
	}
}
