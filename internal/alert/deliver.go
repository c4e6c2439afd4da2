package alert

import (
	"context"
	"errors"
	"time"

	"belfry/internal/notify"
	"belfry/internal/store"
)

const (
	// Notices are gathered until none has come for quiet, or the first has waited longestWait.
	quiet       = 3 * time.Second
	longestWait = time.Minute
	// More than mostSingles at once go as one digest, of at most largestDigest.
	mostSingles   = 3
	largestDigest = 100_000

	// Each message makes its channel busy for a while, and nothing is sent to one that is busy for
	// more than allowance ahead. So a short burst goes at once, and a long outage as a digest now and then.
	singleCost = time.Minute
	digestCost = 8 * time.Minute
	allowance  = 10 * time.Minute

	claimFor     = mostSingles*notify.Timeout + 30*time.Second
	firstRetry   = 5 * time.Second
	longestRetry = 5 * time.Minute
)

// deliver starts sending to each channel that is due, side by side, so that a slow one holds up no other.
func (s *Service) deliver(ctx context.Context) error {
	r, now := s.store.Read(ctx), s.now()
	backlogs, err := r.Backlogs()
	if err != nil {
		return err
	}
	for _, backlog := range backlogs {
		if within(backlog.Newest, now, quiet) && within(backlog.Oldest, now, longestWait) {
			continue
		}
		channel, err := r.Channel(backlog.Channel)
		if errors.Is(err, store.ErrNotFound) {
			// It waits for a channel of that name, as after a reset of the secret key.
			continue
		} else if err != nil {
			return err
		}
		if !ready(channel, now) {
			continue
		}
		claimed, until := false, now.Add(claimFor)
		err = s.store.Write(ctx, func(tx *store.Tx) (err error) {
			claimed, err = tx.ClaimChannel(channel, until)
			return err
		})
		if err != nil {
			return err
		}
		if claimed {
			s.sending.Go(func() { s.drain(ctx, channel, until) })
		}
	}
	return nil
}

// within is false for an instant far in the future, which a clock that was set back leaves behind.
func within(instant, now store.Millis, d time.Duration) bool { return now.Sub(instant).Abs() < d }

func ready(channel *store.Channel, now store.Millis) bool {
	held := channel.RetryAt > now && within(channel.RetryAt, now, 2*longestRetry)
	busy := channel.BusyUntil > now.Add(allowance) && within(channel.BusyUntil, now, 2*allowance)
	return !held && !busy
}

// drain sends what waits for a claimed channel. A notice is deleted only once it has been taken,
// so a crash in between sends it twice rather than never.
func (s *Service) drain(ctx context.Context, channel *store.Channel, claimedUntil store.Millis) {
	notices, err := s.store.Read(ctx).Notices(channel.Name, largestDigest)
	var sent []*store.Notice
	if !within(channel.BusyUntil, s.now(), 2*allowance) || channel.BusyUntil < s.now() {
		channel.BusyUntil = s.now()
	}
	for err == nil && len(notices) > 0 {
		batch, cost := notices[:1], singleCost
		if len(notices) > mostSingles {
			batch, cost = notices, digestCost
		}
		if err = s.config.Notify(ctx, channel.Name, s.message(ctx, batch)); err == nil {
			sent, notices, channel.BusyUntil = append(sent, batch...), notices[len(batch):], channel.BusyUntil.Add(cost)
		}
	}
	switch channel.RetryAt = 0; {
	case err == nil:
		channel.Failures, channel.LastError = 0, ""
	case ctx.Err() == nil:
		_, asked := notify.Retryable(err)
		channel.RetryAt = s.now().Add(min(max(firstRetry<<min(channel.Failures, 10), asked), longestRetry))
		channel.Failures, channel.LastError = channel.Failures+1, err.Error()
		s.config.Log.Warn("cannot send alerts, and will try again", "channel", channel.Name, "error", err)
	}
	storing, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	err = s.store.Write(storing, func(tx *store.Tx) error {
		return errors.Join(tx.DeleteNotices(sent), tx.ReleaseChannel(channel, claimedUntil))
	})
	if err != nil {
		s.config.Log.Error("cannot store that alerts were sent", "channel", channel.Name, "error", err)
	}
}
