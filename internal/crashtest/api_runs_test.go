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

	"belfry/internal/app/access"
	"belfry/internal/app/account"
	"belfry/internal/app/history"
	"belfry/internal/apptest"
	"belfry/internal/store"
	"belfry/internal/store/storetest"
)

// askForRun returns the ID of the run for a number, or 0 if there was no answer.
func askForRun(t *testing.T, on *server, token string, number int) int64 {
	body := strings.NewReader(fmt.Sprintf(`{"inputs": {"number": %d}}`, number))
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, on.url+"/api/v1/flows/form/run", body)
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Idempotency-Key", fmt.Sprint(number))
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0
	}
	defer func() { _ = response.Body.Close() }()
	var run struct{ ID int64 }
	_ = json.NewDecoder(response.Body).Decode(&run) // an answer that broke off is none
	return run.ID
}

const formFlow = `{name: Form, inputs: [{name: number, type: number}], steps: [{id: s, set: {n: "{{ $.inputs.number }}"}}]}`

// The flow has no trigger, whose row would make the replicas take turns.
func TestAKeyThatIsSentToTwoReplicasAtOnceStartsOneRun(t *testing.T) {
	const rounds, keys = 10, 8
	s := newSite(t, store.Options{Dir: t.TempDir(), URL: storetest.PostgresURL(t)})
	apptest.Publish(t, s.admin, "form", formFlow)
	token, err := s.admin.Accounts.CreateToken(t.Context(), access.CommandLine, account.TokenRequest{Name: "caller"})
	s.must(err)
	replicas := []*server{s.replica("a"), s.replica("b")}
	for round := range rounds {
		var answered [keys][2]int64
		var asking sync.WaitGroup
		for key := range keys {
			for i, replica := range replicas {
				asking.Go(func() { answered[key][i] = askForRun(t, replica, token.Secret, round*keys+key) })
			}
		}
		asking.Wait()
		for key, ids := range answered {
			if ids[0] == 0 || ids[0] != ids[1] {
				t.Fatalf("request %d was answered with the runs %v", round*keys+key, ids)
			}
		}
	}
}

func TestAnsweredRunsOutlastAKillWithTheirInputsAndKeys(t *testing.T) {
	storetest.EachDatabase(t, func(t *testing.T, options store.Options) {
		const callers, each = 8, 15
		s := newSite(t, options)
		apptest.Publish(t, s.admin, "form", formFlow)
		token, err := s.admin.Accounts.CreateToken(t.Context(), access.CommandLine, account.TokenRequest{Name: "caller", Flows: []string{"form"}})
		s.must(err)

		first := s.serve()
		var answered [callers * each]int64
		var asked atomic.Int64
		var asking sync.WaitGroup
		for caller := range callers {
			asking.Go(func() {
				for number := caller; number < len(answered); number += callers {
					answered[number] = askForRun(t, first, token.Secret, number)
					if asked.Add(1) == int64(len(answered)/2) {
						first.kill()
					}
				}
			})
		}
		asking.Wait()

		second := s.serve()
		for number, before := range answered {
			id := askForRun(t, second, token.Secret, number)
			if id == 0 || before != 0 && id != before {
				t.Fatalf("request %d was answered with run %d, and its repeat with run %d", number, before, id)
			}
			run := apptest.Await(t, s.admin, id)
			if len(run.Records) != 1 || string(run.Records[0].Output) != fmt.Sprintf(`{"n":%d}`, number) {
				t.Errorf("the run of request %d is %s (%s) with %+v", number, run.Status, run.Reason, run.Records)
			}
		}
		page, err := s.admin.History.ListRuns(t.Context(), apptest.Admin, history.RunQuery{Limit: 1000})
		s.must(err)
		if len(page.Runs) != len(answered) {
			t.Errorf("%d requests have %d runs", len(answered), len(page.Runs))
		}
	})
}
