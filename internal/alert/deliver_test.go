package alert

import (
	"errors"
	"slices"
	"testing"
	"time"

	"belfry/internal/ledger"
	"belfry/internal/notify"
	"belfry/internal/store"
)

// held returns how many notices wait for ops, and for how long the rate limit holds them yet.
func (w *world) held() (int64, time.Duration) {
	w.Helper()
	r := w.store.Read(w.Context())
	channel, err := r.Channel("ops")
	w.must(err)
	backlogs, err := r.Backlogs()
	w.must(err)
	if len(backlogs) == 0 {
		return 0, 0
	}
	now := ledger.At(w.now)
	return backlogs[0].Count, max(HeldUntil(channel, backlogs[0], now), now).Sub(now)
}

func TestANewTroubleDoesNotWaitBehindOldDigests(t *testing.T) {
	eachWorld(t, func(w *world) {
		flapping := w.flows(5)
		endAll := func(status ledger.Status) {
			for _, f := range flapping {
				w.end(f, status)
			}
		}
		endAll(failed)
		w.expect("ops: 5 flows in trouble")
		endAll(ok)
		w.expect("ops: 5 flows recovered")
		endAll(failed)
		w.expect()
		w.end(w.flows(1)[0], ledger.Interrupted)
		w.expect("ops: Sync was interrupted")

		waiting, wait := w.held()
		if waiting != 5 || wait != 2*digestCost-allowance-3*quiet {
			w.Fatalf("%d alerts are held for %v", waiting, wait)
		}
		w.pass(wait - quiet - time.Second)
		w.expect()
		w.expect("ops: 5 flows in trouble")
	})
}

func TestARecipientWhoIsPutOffGetsTheAlertLaterAndHoldsUpNobody(t *testing.T) {
	eachWorld(t, func(w *world) {
		var tried []string
		full := true
		w.answer = func(m notify.Message) error {
			tried = append(tried, m.Recipient+": "+m.Subject)
			if full {
				return &notify.Rejection{Reason: "mailbox full", Partial: true, PutOff: []string{"ann"}}
			}
			return nil
		}
		f := w.flows(1)[0]
		w.end(f, failed)
		w.pass(quiet)
		w.pass(longestRetry)
		w.end(f, ok)
		w.pass(quiet)
		channel, err := w.store.Read(w.Context()).Channel("ops")
		if err != nil || channel.LastError != "mailbox full" {
			w.Errorf("the channel is %+v (%v)", channel, err)
		}
		full = false
		w.pass(longestRetry)
		w.pass(longestRetry)
		want := []string{": Sync failed", "ann: Sync failed", ": Sync has recovered", "ann: Sync failed", "ann: Sync has recovered"}
		if waiting, _ := w.held(); waiting != 0 || !slices.Equal(tried, want) {
			w.Errorf("%d wait, after %q", waiting, tried)
		}
	})
}

func TestARecoveryFollowsItsChannelsSuccessor(t *testing.T) {
	eachWorld(t, func(w *world) {
		f := w.flows(1)[0]
		w.end(f, failed)
		w.expect("ops: Sync failed")
		w.write(func(tx *store.EngineTx) error { return w.replicas[0].Redirect(tx.Tx, "ops", "dev") })
		w.end(f, ok)
		w.expect("dev: Sync has recovered")
	})
}

func TestEveryReplicaKnowsWhoseHeartbeatFails(t *testing.T) {
	eachWorld(t, func(w *world) {
		start, down := ledger.At(w.now), errors.New("503")
		expect := func(want ...store.HeartbeatFailure) {
			w.Helper()
			got, err := w.replicas[1].HeartbeatFailures(w.Context())
			if err != nil || !slices.Equal(got, want) {
				w.Fatalf("got %+v (%v), want %+v", got, err, want)
			}
		}
		w.must(w.replicas[0].NoteHeartbeat(w.Context(), "a", down))
		w.must(w.replicas[0].NoteHeartbeat(w.Context(), "b", down))
		w.now = w.now.Add(HeartbeatEvery)
		w.must(w.replicas[0].NoteHeartbeat(w.Context(), "a", down))
		w.must(w.replicas[0].NoteHeartbeat(w.Context(), "b", nil))
		expect(store.HeartbeatFailure{Server: "a", Since: start, At: ledger.At(w.now), Reason: "503"})
		w.now = w.now.Add(time.Hour)
		expect()
	})
}
