package api_test

import (
	"encoding/csv"
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"belfry/internal/app/history"
	"belfry/internal/ledger"
	"belfry/internal/store"
	"belfry/internal/store/storetest"
	"belfry/web/api"
)

func TestEveryViewAgreesWithAPlainCountOverRandomHistories(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			storetest.EachDatabase(t, func(t *testing.T, options store.Options) {
				h := newStory(t, options, seed)
				for range 4 {
					for range 15 {
						h.step()
					}
					for range 8 {
						h.checkRange(h.someRange())
					}
					h.checkTimeline()
					h.checkTrouble()
				}
				if !slices.ContainsFunc(h.times, func(p *plannedTime) bool { return p.madeGood }) {
					t.Error("nothing was made good, so the history proves little")
				}
			})
		})
	}
}

// A count is what the views must agree on. unmet is the part of all that is not made good.
type count struct {
	all, unmet        map[ledger.Status]int64
	planned, madeGood int64
}

func newCount() count { return count{all: map[ledger.Status]int64{}, unmet: map[ledger.Status]int64{}} }

func (c *count) add(status ledger.Status, times, madeGood int64, standIn bool) {
	c.all[status] += times
	if status != ledger.Succeeded && times > madeGood {
		c.unmet[status] += times - madeGood
	}
	if !standIn {
		c.planned += times
		c.madeGood += madeGood
	}
}

func oneIf(holds bool) int64 {
	if holds {
		return 1
	}
	return 0
}

func (h *story) plainCount(from, to time.Time) count {
	want := newCount()
	for _, p := range h.times {
		if !p.at.Before(from) && p.at.Before(to) {
			want.add(p.status, 1, oneIf(p.madeGood), false)
		}
	}
	for _, try := range h.tries {
		if !try.listedAt.Before(from) && try.listedAt.Before(to) {
			want.add(try.status, 1, oneIf(!try.of.open()), true)
		}
	}
	return want
}

func (h *story) checkRange(from, to time.Time) {
	h.askBackfill(from, to, true)
	for _, flow := range []string{"", "f"} {
		query := fmt.Sprintf("?flow=%s&from=%s&to=%s", flow, from.Format(time.RFC3339), to.Format(time.RFC3339))
		expect := func(view string, got count, from, to time.Time) {
			if want := h.plainCount(from, to); !reflect.DeepEqual(got, want) {
				h.t.Fatalf("%s of %s, from %v:\n got %+v\nwant %+v", view, query, from, got, want)
			}
		}
		expect("the list", h.countList(query), from, to)
		expect("the CSV", h.countCSV(query), from, to)
		figures := func(f api.Figures) count { return count{f.Counts, f.Unmet, f.Planned, f.MadeGood} }
		stats := decode[api.Stats](h.t, h.call("GET /stats"+query, ""))
		expect("the figures", figures(stats.Total), from, to)
		for i, bar := range stats.Bars {
			end := to
			if i+1 < len(stats.Bars) {
				end = stats.Bars[i+1].From.Time
			}
			expect("a bar", figures(bar.Figures), bar.From.Time, end)
		}
	}
}

func (h *story) countList(query string) count {
	got := newCount()
	for cursor := ""; ; {
		page := decode[api.RunPage](h.t, h.call("GET /runs"+query+"&limit=7&cursor="+cursor, ""))
		for _, row := range page.Runs {
			got.add(row.Status, row.Count, row.MadeGood, row.StandsFor != 0)
		}
		if cursor = string(page.NextCursor); cursor == "" {
			return got
		}
	}
}

func (h *story) countCSV(query string) count {
	lines, err := csv.NewReader(strings.NewReader(h.call("GET /runs.csv"+query, "").Want(http.StatusOK).Body)).ReadAll()
	if err != nil {
		h.t.Fatal(err)
	}
	got := newCount()
	for _, line := range lines[1:] {
		cell := func(column string) string { return line[slices.Index(lines[0], column)] }
		times, _ := strconv.ParseInt(cell("count"), 10, 64)
		madeGood, _ := strconv.ParseInt(cell("made_good"), 10, 64)
		got.add(ledger.Status(cell("status")), times, madeGood, cell("stands_for") != "")
	}
	return got
}

func (h *story) checkTimeline() {
	for span, width := range map[string]time.Duration{"day": 15 * time.Minute, "week": 2 * time.Hour} {
		from, _ := h.someRange()
		timeline := decode[api.Timeline](h.t, h.call("GET /timeline?span="+span+"&from="+from.Format(time.RFC3339), ""))
		type place struct {
			kind string
			bar  time.Duration
		}
		want, got := map[place][]time.Time{}, map[place]string{}
		note := func(kind string, at time.Time) {
			if !at.Before(timeline.From.Time) && at.Before(timeline.To.Time) {
				key := place{kind, at.Sub(timeline.From.Time) / width}
				want[key] = append(want[key], at)
			}
		}
		for _, p := range h.times {
			if p.madeGood {
				note(history.MarkMadeGood, p.at)
			} else {
				note(string(p.status), p.at)
			}
		}
		for _, try := range h.tries {
			if try.of.open() {
				note(string(try.status), try.listedAt)
			}
		}
		for at := h.clock.Now().Add(30 * time.Second); at.Before(timeline.To.Time); at = at.Add(time.Minute) {
			if h.rules.names(at.Minute()) {
				note(history.MarkPlanned, at)
			}
		}
		for _, mark := range timeline.Flows[0].Marks {
			got[place{mark.Kind, mark.First.Sub(timeline.From.Time) / width}] += fmt.Sprint(mark.Count, mark.First.Unix(), mark.Last.Unix())
		}
		for key, times := range want {
			words := fmt.Sprint(len(times), slices.MinFunc(times, time.Time.Compare).Unix(), slices.MaxFunc(times, time.Time.Compare).Unix())
			if got[key] != words {
				h.t.Fatalf("the %s from %v has %q at %v, want %q", span, from, got[key], key, words)
			}
		}
		if len(got) != len(want) {
			h.t.Fatalf("the %s from %v has marks at %v, want %d", span, from, slices.Collect(maps.Keys(got)), len(want))
		}
	}
}

// checkTrouble holds the alerts to the fate of the latest time that was to run.
func (h *story) checkTrouble() {
	troubled := func() bool { return decode[api.FlowPage](h.t, h.call("GET /flows", "")).Flows[0].Troubled }
	h.failing.Store(false)
	h.fire()
	if troubled() {
		h.t.Fatal("a flow whose latest time succeeded is in trouble")
	}
	h.failing.Store(true)
	h.fire()
	h.failing.Store(false)
	latest := h.times[len(h.times)-1]
	for _, p := range []*plannedTime{h.openBetween(time.Time{}, latest.at)[0], latest} {
		if !troubled() {
			h.t.Fatalf("a flow whose latest time failed is not in trouble, before %v is made good", p.at)
		}
		if answer, open := h.askBackfill(p.at, p.at, false); len(open) > 0 {
			h.tried(answer.ID, p.at, p)
			h.awaitIdle()
		}
	}
	if troubled() {
		h.t.Fatal("a flow whose latest time was made good is in trouble")
	}
}
