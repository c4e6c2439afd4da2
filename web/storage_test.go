package web_test

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"belfry/internal/app"
	"belfry/internal/apptest"
	"belfry/internal/auth"
	"belfry/internal/ledger"
	"belfry/internal/store"
	"belfry/internal/store/storetest"
	"belfry/web/api"
	"belfry/web/webtest"
)

// A storageSite has flows that each read a large answer, and a channel that hears its alerts.
type storageSite struct {
	*webtest.Site
	t     *testing.T
	admin *webtest.Client

	mu     sync.Mutex
	alerts string
}

func newStorageSite(t *testing.T, options store.Options) *storageSite {
	s := &storageSite{t: t}
	s.Site = webtest.New(t, func(c *app.Config) {
		c.DataDir = options.Dir
		c.DatabaseURL = options.URL
	})
	s.admin = s.As(auth.Admin)
	receiver := httptest.NewServer(http.HandlerFunc(s.receive))
	t.Cleanup(receiver.Close)
	s.call(http.MethodPut, "/channels/ops", `{"kind": "webhook", "url": "`+receiver.URL+`/alerts"}`).Want(http.StatusNoContent)
	s.call(http.MethodPut, "/default-alerts", `{"channel": "ops", "alerts": []}`).Want(http.StatusOK)
	const steps = "\ntriggers: [{id: t, rules: [{kind: cron, expr: '0 0 1 1 *'}]}]\nsteps: [{id: read, http: {url: '%s/%s'}, next: [end]}, {id: end, http: {url: '%[1]s/%[3]s'}}]"
	apptest.Publish(t, s.App, "large", fmt.Sprintf("name: Large"+steps, receiver.URL, "noise", "nothing"))
	apptest.Publish(t, s.App, "failing", fmt.Sprintf("name: Failing"+steps, receiver.URL, "noise", "missing"))
	apptest.Publish(t, s.App, "wordy", fmt.Sprintf("name: Wordy"+steps, receiver.URL, "words", "nothing"))
	return s
}

func (s *storageSite) receive(w http.ResponseWriter, r *http.Request) {
	switch r.URL.Path {
	case "/noise":
		noise := make([]byte, 25<<10)
		_, _ = rand.Read(noise)
		_, _ = fmt.Fprintf(w, "the answer %x", noise)
	case "/words":
		for i := range 2000 {
			_, _ = fmt.Fprintf(w, "the answer has line %d\n", i)
		}
	case "/missing":
		w.WriteHeader(http.StatusNotFound)
	case "/alerts":
		body, _ := io.ReadAll(r.Body)
		s.mu.Lock()
		defer s.mu.Unlock()
		s.alerts += string(body)
	}
}

func (s *storageSite) call(method, path, body string) *webtest.Response {
	s.t.Helper()
	return s.admin.Do(method, "/api/v1"+path, "application/json", strings.NewReader(body))
}

func decoded[T any](t *testing.T, response *webtest.Response) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(response.Want(http.StatusOK).Body), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

// run runs a flow so many times, and returns the IDs.
func (s *storageSite) run(slug string, times int) (ids []int64) {
	s.t.Helper()
	for range times {
		id := decoded[api.Run](s.t, s.call(http.MethodPost, "/flows/"+slug+"/run", "{}")).ID
		apptest.Await(s.t, s.App, id)
		ids = append(ids, id)
	}
	return ids
}

func (s *storageSite) storage() api.Storage {
	return decoded[api.Storage](s.t, s.call(http.MethodGet, "/storage", ""))
}

func (s *storageSite) dropped(id int64) *api.DroppedDetails {
	return decoded[api.Run](s.t, s.call(http.MethodGet, fmt.Sprint("/runs/", id), "")).Dropped
}

func (s *storageSite) awaitAlert(text string) {
	s.t.Helper()
	apptest.Eventually(s.t, "the channel hears "+text, func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		return strings.Contains(s.alerts, text)
	})
}

func TestDetailsKeepWithinTheBudgetAndRunsSayWhatTheyLost(t *testing.T) {
	t.Parallel()
	storetest.EachDatabase(t, func(t *testing.T, options store.Options) {
		s := newStorageSite(t, options)
		const budget = 1 << 20
		withinBudget := func() bool { return s.storage().Details <= budget }
		wordy := s.run("wordy", 1)[0]
		if stored := s.storage().Details; stored < store.SmallDetails || stored > 10_000 {
			t.Errorf("48 KB of text is stored in %d bytes", stored)
		}
		s.admin.Get(fmt.Sprint("/runs/", wordy)).Want(http.StatusOK, "the answer has line 100")
		failed := s.run("failing", 2)
		large := s.run("large", 42)
		s.admin.Get("/settings/storage").Want(http.StatusOK, "Large", "Failing")
		s.admin.Get("/metrics").Want(http.StatusOK, `belfry_flow_details_bytes{flow="large"}`)
		if largest := s.storage().Flows[0]; largest.Flow != "large" || largest.Runs != 42 {
			t.Errorf("the largest is %+v", largest)
		}

		s.admin.Post("/settings/storage", "budget", "1,5 GB").Want(http.StatusUnprocessableEntity, "such as")
		s.admin.Post("/settings/storage", "budget", " 1 mib ").Want(http.StatusSeeOther)
		apptest.Eventually(t, "details fit the budget", withinBudget)
		if s.dropped(large[0]) == nil || s.dropped(large[len(large)/2]) != nil || s.dropped(failed[0]) != nil {
			t.Errorf("the oldest successes must go, and no more: %+v", s.storage())
		}
		s.admin.Get(fmt.Sprint("/runs/", large[0])).Want(http.StatusOK, "dropped to keep within the storage budget", "Succeeded", "read").Lacks("the answer")
		s.call(http.MethodPost, fmt.Sprint("/runs/", failed[1], "/resume"), "").Want(http.StatusOK)
		apptest.Await(t, s.App, failed[1])

		s.run("failing", 42)
		apptest.Eventually(t, "details fit the budget", withinBudget)
		s.admin.Get(fmt.Sprint("/runs/", failed[0])).Want(http.StatusOK, "not resumed", "404").Lacks(`id="resume"`)
		s.call(http.MethodPost, fmt.Sprint("/runs/", failed[0], "/resume"), "").Want(http.StatusConflict, "cannot be resumed", "storage budget")
		if run := apptest.Await(t, s.App, failed[0]); run.Status != ledger.Failed || run.Dropped.Cause != ledger.OverBudget {
			t.Errorf("a refused resume left %s and %+v", run.Status, run.Dropped)
		}
		s.call(http.MethodPost, fmt.Sprint("/runs/", failed[0], "/rerun"), "").Want(http.StatusOK)
	})
}

func TestOnAFullDiskTheCulpritCanBeStoppedAndItsSpaceComesBack(t *testing.T) {
	t.Parallel()
	storetest.OnSmallDisks(t, 64, func(t *testing.T, disk storetest.SmallDisk) {
		s := newStorageSite(t, disk.Options)
		// Failures are kept even on a disk that is nearly full.
		culprit := s.run("failing", 100)
		if disk.Options.URL != "" {
			s.call(http.MethodPut, "/storage", fmt.Sprintf(`{"disk_size": %d, "budget": 10000000}`, s.storage().Database*11/10)).Want(http.StatusOK)
		}
		disk.Fill(t, 8<<20)
		s.awaitAlert("running out of disk space")
		s.admin.Get("/flows").Want(http.StatusOK, "nearly full")
		s.call(http.MethodGet, "/health", "").Want(http.StatusOK, "nearly full")
		s.admin.Get("/healthz").Want(http.StatusOK, "ok\n", "disk")

		// Whatever room is left inside the database goes too.
		saves := 0
		refuses := func() bool {
			disk.Fill(t, 0)
			saves++
			got := s.call(http.MethodPut, fmt.Sprint("/flows/filler-", saves), `{"name": "Filler", "description": "`+rand.Text()+`"}`)
			return got.Status != http.StatusOK && got.Status != http.StatusCreated && got.Want(http.StatusInsufficientStorage, "disk is full") != nil
		}
		page := s.admin.HTMX().With("Idempotency-Key", "one click")
		for _, stop := range []func(){
			func() { s.call(http.MethodPost, "/flows/failing/pause", "{}").Want(http.StatusOK) },
			func() { page.Post("/flows/large/edit", "op", "pause", "revision", "1").Want(http.StatusOK, "Resume") },
			func() { s.call(http.MethodDelete, "/flows/failing", "").Want(http.StatusNoContent) },
		} {
			apptest.Eventually(t, "an ordinary write is refused", refuses)
			stop()
		}

		apptest.Eventually(t, "the deleted flow's details are dropped", func() bool { return s.storage().Details == 0 })
		if dropped := s.dropped(culprit[0]); dropped == nil || dropped.Cause != ledger.DiskLow {
			t.Errorf("its run says %+v", dropped)
		}
		var back int64
		apptest.Eventually(t, "the file system has the space back", func() bool {
			back += disk.Fill(t, 0)
			return back > 1<<20
		})
		disk.Free(t)
		s.call(http.MethodPut, "/storage", `{"disk_size": 0}`).Want(http.StatusOK)
		s.awaitAlert("has disk space again")
		if run := apptest.Await(t, s.App, s.run("wordy", 1)[0]); run.Status != ledger.Succeeded {
			t.Errorf("afterwards a run is %s", run.Status)
		}
	})
}

func TestAServerStartsOnAFullDiskAndCanPause(t *testing.T) {
	t.Parallel()
	storetest.OnSmallDisks(t, 64, func(t *testing.T, disk storetest.SmallDisk) {
		first := newStorageSite(t, disk.Options)
		first.run("large", 5)
		if err := first.App.Close(); err != nil {
			t.Fatal(err)
		}
		disk.Fill(t, 0)
		again, err := app.Start(t.Context(), app.Config{DataDir: disk.Options.Dir, DatabaseURL: disk.Options.URL, SecretKey: "one key for all replicas", Paused: true})
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = again.Close() }()
		if pause, err := again.GlobalPause(t.Context()); err != nil || pause.At == 0 {
			t.Errorf("the pause is %+v, %v", pause, err)
		}
	})
}
