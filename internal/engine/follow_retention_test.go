package engine

import (
	"errors"
	"slices"
	"testing"
	"time"

	"belfry/internal/ledger"
	"belfry/internal/store"
	"belfry/internal/trigger/manual"
)

// expire has all that flow "f" has finished expire.
func (r *rig) expire() {
	ids := store.RunIDs(r.rowsOf("f"))
	r.must(r.store.Write(r.t.Context(), func(tx *store.Tx) error { return tx.ForgetRuns(ids, ledger.Forever) }))
}

// expectPeriods compares the rows that stand for some days of January to lines such as "04-06", or "04 open".
func (r *rig) expectPeriods(want ...string) {
	r.t.Helper()
	reader := r.store.Read(r.t.Context())
	row, err := reader.Flow("f")
	r.must(err)
	var got []string
	for day := at("2027-01-01T00:00:00Z"); day < r.now(); day = day.Add(24 * time.Hour) {
		period, err := reader.Period(row.ID, "t", &store.Period{Name: day.Time().Format(time.DateOnly), Per: "day"})
		if errors.Is(err, store.ErrNotFound) {
			continue
		}
		r.must(err)
		if period.Closed {
			got = append(got, period.FirstName[8:]+"-"+period.Name[8:])
		} else {
			got = append(got, period.Name[8:]+" open")
		}
	}
	if got = slices.Compact(got); !slices.Equal(got, want) {
		r.t.Fatalf("the periods are %q, want %q", got, want)
	}
}

func (r *rig) succeedFor(when string, slugs ...string) {
	for _, slug := range slugs {
		r.askOf(slug, manual.Start{At: at(when)})
	}
	r.runFor(time.Hour)
}

func TestDaysThatHaveRunShareARowAndNeverRunAgain(t *testing.T) {
	eachChainRig(t, func(r *rig) {
		r.publishFollower(afterBoth)
		r.runTo(at("2027-01-07T12:00:00Z"))
		r.expire()
		r.expectPeriods("04-07")
		for _, day := range []string{"04", "05", "07", "03"} {
			r.succeedFor("2027-01-"+day+"T05:00:00Z", "a", "b")
		}
		r.expectFollowed("03 05:00 succeeded at 07 15:10")
	})
}

func TestAnHourIsNotTakenForTheDayThatHasRun(t *testing.T) {
	eachChainRig(t, func(r *rig) {
		r.publishFollower(afterBoth)
		r.runTo(at("2027-01-06T12:00:00Z"))
		r.expire()
		r.publishFollower("after: {flows: [a, b], per: hour}")
		r.succeedFor("2027-01-05T05:00:00Z", "a", "b")
		r.expectFollowed("05 05:00 succeeded at 06 12:10")
	})
}

func TestAMissedDayIsForgottenWithItsRowUnlessItWasMadeGood(t *testing.T) {
	eachChainRig(t, func(r *rig) {
		r.publishFollower(afterBoth)
		r.pauseFlows("2027-01-06T00:00:00Z", "b")
		r.runTo(at("2027-01-06T12:00:00Z"))
		missed := r.rowsOf("f")[0]
		r.askOf("f", manual.Start{Repeats: missed, StandsFor: missed.ID})
		r.runFor(time.Hour)
		r.expectPeriods("04 open", "05 open", "06-06")
		r.expire()
		r.expectPeriods("04-04", "06-06")
		r.succeedFor("2027-01-04T02:00:00Z", "b")
		r.succeedFor("2027-01-05T02:00:00Z", "b")
		r.expectFollowed("05 02:00 succeeded at 06 14:10")
	})
}
