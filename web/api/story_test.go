package api_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"belfry/internal/app"
	"belfry/internal/apptest"
	"belfry/internal/auth"
	"belfry/internal/ledger"
	"belfry/internal/store"
	"belfry/internal/store/storetest"
	"belfry/web/api"
	"belfry/web/webtest"
)

// A story drives a real server at random, and keeps a plain list of what must have become of each planned time.
type story struct {
	caller
	t       *testing.T
	store   *store.Store
	random  *rand.Rand
	url     string
	failing atomic.Bool

	rules storyRules
	times []*plannedTime
	// tries is the runs that stood in for a time.
	tries []*standIn
}

type plannedTime struct {
	at       time.Time
	status   ledger.Status
	madeGood bool
}

func (p *plannedTime) open() bool { return p.status != ledger.Succeeded && !p.madeGood }

type standIn struct {
	id       int64
	listedAt time.Time
	status   ledger.Status
	of       *plannedTime
}

// storyRules name whole minutes, evenly or not.
type storyRules struct {
	yaml  string
	names func(minute int) bool
}

var someRules = []storyRules{
	{`{kind: minutes}`, func(int) bool { return true }},
	{`{kind: minutes, every: 5}`, func(m int) bool { return m%5 == 0 }},
	{`{kind: cron, expr: "0,1,2,17,43 * * * *"}`, func(m int) bool { return slices.Contains([]int{0, 1, 2, 17, 43}, m) }},
	{`{kind: cron, expr: "*/20 * * * *"}, {kind: cron, expr: "7-9 * * * *"}`, func(m int) bool { return m%20 == 0 || m >= 7 && m <= 9 }},
}

func newStory(t *testing.T, options store.Options, seed uint64) *story {
	clock := apptest.NewClock(t, "2027-03-10T03:10:30Z")
	site := webtest.New(t, clock.Use, func(c *app.Config) { c.DataDir, c.DatabaseURL = options.Dir, options.URL })
	h := &story{caller: caller{site.As(auth.Admin), site, clock}, t: t, random: rand.New(rand.NewPCG(seed, 1))}
	h.store = storetest.Open(t, options)
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if h.failing.Load() {
			w.WriteHeader(http.StatusBadGateway)
		}
	}))
	t.Cleanup(receiver.Close)
	h.url = receiver.URL
	h.rules = someRules[0]
	h.edit()
	return h
}

func (h *story) step() {
	h.failing.Store(h.random.IntN(3) == 0)
	switch h.random.IntN(10) {
	case 0, 1:
		h.fire()
	case 2, 3:
		h.outage()
	case 4:
		h.pause()
	case 5:
		h.rules = someRules[h.random.IntN(len(someRules))]
		h.edit()
	case 6, 7:
		h.backfill()
	default:
		h.retry()
	}
	if h.random.IntN(3) == 0 {
		h.rollUp()
	}
}

func (h *story) rollUp() {
	err := h.store.Write(h.t.Context(), func(tx *store.Tx) error {
		_, err := tx.RollUp(ledger.At(h.clock.Now()))
		return err
	})
	if err != nil {
		h.t.Fatal(err)
	}
}

// edit publishes, which also settles every time so far, and waits until nothing runs.
func (h *story) edit() {
	h.publish("f", fmt.Sprintf("name: F\ntriggers: [{id: t, grace: 5s, rules: [%s]}]\nsteps: [{id: a, http: {url: %q}}]", h.rules.yaml, h.url))
	h.awaitIdle()
}

func (h *story) awaitIdle() {
	apptest.Eventually(h.t, "nothing runs", func() bool {
		counts, err := h.store.Read(h.t.Context()).CountUnfinished(ledger.Forever)
		return err == nil && counts[ledger.Queued]+counts[ledger.Running]+counts[ledger.Waiting] == 0
	})
}

func (h *story) outcome() ledger.Status {
	if h.failing.Load() {
		return ledger.Failed
	}
	return ledger.Succeeded
}

// pass moves the clock at once to half a minute past a later minute, too late for any time on the way to run.
func (h *story) pass(minutes int, status ledger.Status) {
	start := h.clock.Now().Truncate(time.Minute)
	for i := 1; i <= minutes; i++ {
		if at := start.Add(time.Duration(i) * time.Minute); h.rules.names(at.Minute()) {
			h.times = append(h.times, &plannedTime{at: at, status: status})
		}
	}
	h.clock.Advance(time.Duration(minutes) * time.Minute)
	h.edit()
}

func (h *story) outage() { h.pass(1+h.random.IntN(100), ledger.Missed) }

func (h *story) pause() {
	h.call("POST /flows/f/pause", "{}").Want(http.StatusOK)
	for range 1 + h.random.IntN(3) {
		h.pass(1+h.random.IntN(40), ledger.Skipped)
	}
	h.call("POST /flows/f/resume", "{}").Want(http.StatusOK)
}

func (h *story) fire() {
	next := h.clock.Now().Add(30 * time.Second)
	for !h.rules.names(next.Minute()) {
		next = next.Add(time.Minute)
	}
	h.clock.Advance(next.Sub(h.clock.Now()))
	h.times = append(h.times, &plannedTime{at: next, status: h.outcome()})
	h.edit()
	h.clock.Advance(30 * time.Second)
}

// someRange has ends that are whole hours, whole minutes or neither.
func (h *story) someRange() (from, to time.Time) {
	start := time.Date(2027, 3, 10, 3, 11, 0, 0, time.UTC)
	unit := []time.Duration{time.Hour, 15 * time.Minute, time.Minute, time.Second}[h.random.IntN(4)]
	pick := func() time.Time {
		return start.Add(time.Duration(h.random.Int64N(int64(h.clock.Now().Sub(start) + time.Hour)))).Truncate(unit)
	}
	from, to = pick(), pick()
	if to.Before(from) {
		from, to = to, from
	}
	return from, to.Add(unit)
}

func (h *story) openBetween(from, to time.Time) (open []*plannedTime) {
	for _, p := range h.times {
		if p.open() && !p.at.Before(from) && !p.at.After(to) {
			open = append(open, p)
		}
	}
	return open
}

func (h *story) askBackfill(from, to time.Time, dryRun bool) (api.Backfill, []*plannedTime) {
	h.t.Helper()
	body := fmt.Sprintf(`{"from": %q, "to": %q, "dry_run": %t}`, from.Format(time.RFC3339), to.Format(time.RFC3339), dryRun)
	answer, open := decode[api.Backfill](h.t, h.call("POST /flows/f/backfill", body)), h.openBetween(from, to)
	if !slices.EqualFunc(answer.Times, open, func(at api.Time, p *plannedTime) bool { return at.Equal(p.at) }) {
		h.t.Fatalf("a backfill of %s has %d times, want %d: %v", body, len(answer.Times), len(open), answer.Times)
	}
	return answer, open
}

func (h *story) backfill() {
	from, _ := h.someRange()
	answer, open := h.askBackfill(from, from.Add(time.Duration(h.random.IntN(12))*time.Minute), false)
	for i, p := range open {
		h.tried(answer.ID+int64(i), p.at, p)
	}
	h.awaitIdle()
}

func (h *story) tried(id int64, listedAt time.Time, p *plannedTime) {
	h.tries = append(h.tries, &standIn{id: id, listedAt: listedAt, status: h.outcome(), of: p})
	p.madeGood = !h.failing.Load()
}

// retry reruns or resumes some row of one time, which is refused if that time was made good.
func (h *story) retry() {
	rows := decode[api.RunPage](h.t, h.call("GET /runs?limit=1000", "")).Runs
	rows = slices.DeleteFunc(rows, func(row api.ListedRun) bool { return row.Count > 1 || row.Status == ledger.Succeeded })
	if len(rows) == 0 {
		return
	}
	row := rows[h.random.IntN(len(rows))]
	p := h.times[slices.IndexFunc(h.times, func(p *plannedTime) bool { return p.at.Equal(row.PlannedAt.Time) })]
	resume := row.Status == ledger.Failed && (h.random.IntN(2) == 0 || !p.open())
	route := fmt.Sprintf("POST /runs/%d/rerun", row.ID)
	if resume {
		route = fmt.Sprintf("POST /runs/%d/resume", row.ID)
	}
	if !p.open() {
		h.call(route, "").Want(http.StatusConflict, "was made good by run")
		return
	}
	run := decode[api.Run](h.t, h.call(route, ""))
	h.awaitIdle()
	switch {
	case !resume:
		h.tried(run.ID, h.clock.Now(), p)
	case row.StandsFor == 0:
		p.status = h.outcome()
	default:
		h.tries[slices.IndexFunc(h.tries, func(try *standIn) bool { return try.id == row.ID })].status = h.outcome()
		p.madeGood = !h.failing.Load()
	}
}
