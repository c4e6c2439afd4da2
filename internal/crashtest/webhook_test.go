//go:build linux

package crashtest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"belfry/internal/app"
	"belfry/internal/app/control"
	"belfry/internal/apptest"
	"belfry/internal/ledger"
	"belfry/internal/store"
	"belfry/internal/store/storetest"
)

// deliver sends the delivery with a number, and returns its run. That is 0 unless the answer was 202.
func deliver(url string, number int) int64 {
	request, _ := http.NewRequest(http.MethodPost, url, strings.NewReader(fmt.Sprintf(`{"number": %d}`, number)))
	request.Header.Set("Idempotency-Key", fmt.Sprint(number))
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0
	}
	defer func() { _ = response.Body.Close() }()
	var answer struct{ ID int64 }
	if response.StatusCode != http.StatusAccepted || json.NewDecoder(response.Body).Decode(&answer) != nil {
		return 0
	}
	return answer.ID
}

// hookPath publishes a flow with a webhook, through an app that has the secret key, and returns the path of its address.
func hookPath(t *testing.T, options store.Options) string {
	keyed, err := app.Start(t.Context(), app.Config{DataDir: options.Dir, DatabaseURL: options.URL})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = keyed.Close() }()
	apptest.Publish(t, keyed, "hook", "name: Hook\ntriggers: [{id: in, webhook: {}}]\nsteps: [{id: note, set: {number: '{{ $.trigger.number }}'}}]")
	address, err := keyed.Addresses.Of(t.Context(), apptest.Admin, "hook", "in")
	if err != nil {
		t.Fatal(err)
	}
	return address.Path
}

func TestEachAnsweredDeliveryRunsOnceThroughAKill(t *testing.T) {
	t.Parallel()
	const senders, deliveries = 8, 400
	storetest.EachDatabase(t, func(t *testing.T, options store.Options) {
		options.Dir = t.TempDir()
		path := hookPath(t, options)
		s := newSite(t, options)
		running := s.serve()
		answered := make([]int64, deliveries)
		var count atomic.Int64
		var sending sync.WaitGroup
		for sender := range senders {
			sending.Go(func() {
				for number := sender; number < deliveries; number += senders {
					answered[number] = deliver(running.url+path, number)
					if count.Add(1) == deliveries/2 {
						running.kill()
					}
				}
			})
		}
		sending.Wait()

		restarted := s.serve()
		for number, before := range answered {
			// Senders repeat what got no answer, and some repeat what did.
			id := deliver(restarted.url+path, number)
			if id == 0 || before != 0 && id != before {
				t.Fatalf("delivery %d was answered with run %d, and after the kill with %d", number, before, id)
			}
			answered[number] = id
		}
		for number, id := range answered {
			run := apptest.Await(t, s.admin, id)
			if run.Status != ledger.Succeeded || string(run.Records[len(run.Records)-1].Output) != fmt.Sprintf(`{"number":%d}`, number) {
				t.Fatalf("the run of delivery %d is %s (%s), with %+v", number, run.Status, run.Reason, run.Records)
			}
		}
		rows, err := s.store.Read(t.Context()).Runs(store.RunFilter{}, store.RunPosition{}, ledger.Forever, 2*deliveries)
		if err != nil || len(rows) != deliveries {
			t.Errorf("there are %d runs, %v", len(rows), err)
		}
	})
}

func TestReplicasHoldEachDeliveryOnceThroughAFreezeAndAKill(t *testing.T) {
	t.Parallel()
	const deliveries = 40
	options := store.Options{Dir: t.TempDir(), URL: storetest.PostgresURL(t)}
	path := hookPath(t, options)
	s := newSite(t, options)
	_, err := s.admin.Control.SaveFreeze(t.Context(), apptest.Admin, control.FreezeRequest{Name: "stop", Until: "2199-01-01"})
	s.must(err)
	replicas := []*server{s.replica("a"), s.replica("b")}
	var answered [deliveries][2]int64
	for number := range deliveries {
		var sending sync.WaitGroup
		for i, replica := range replicas {
			sending.Go(func() { answered[number][i] = deliver(replica.url+path, number) })
		}
		sending.Wait()
	}
	replicas[0].kill()

	thawedAt := s.admin.Instant()
	s.must(s.admin.Control.DeleteFreeze(t.Context(), apptest.Admin, "stop"))
	for number, ids := range answered {
		if ids[0] == 0 || ids[0] != ids[1] {
			t.Fatalf("delivery %d was answered with the runs %v", number, ids)
		}
		if run := apptest.Await(t, s.admin, ids[0]); run.Status != ledger.Succeeded || run.StartedAt < thawedAt {
			t.Errorf("the run of delivery %d is %s (%s), and began %v after the freeze", number, run.Status, run.Reason, run.StartedAt.Sub(thawedAt))
		}
	}
}
