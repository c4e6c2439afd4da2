package alert

import (
	"context"
	"errors"
	"slices"
	"time"

	"belfry/internal/ledger"
	"belfry/internal/notify"
	"belfry/internal/store"
)

const (
	// More than mostSingles at once go as one digest, of at most largestDigest.
	mostSingles   = 3
	largestDigest = 100_000

	claimFor     = mostSingles*notify.Timeout + 30*time.Second
	firstRetry   = 5 * time.Second
	longestRetry = 5 * time.Minute
)

// deliver starts sending to each channel that is due, side by side, so that a slow one holds up no other.
func (s *Service) deliver(ctx context.Context) error {
	r := s.store.Read(ctx)
	now := s.now()
	backlogs, err := r.Backlogs()
	if err != nil {
		return err
	}
	for _, backlog := range backlogs {
		channel, err := r.Channel(backlog.Channel)
		if errors.Is(err, store.ErrNotFound) {
			// It waits for a channel of that name, as after a reset of the secret key, or for a default channel.
			continue
		} else if err != nil {
			return err
		}
		pick := pickerFor(channel, backlog, now)
		if pick == nil {
			continue
		}
		claimed := false
		until := now.Add(claimFor)
		err = s.store.Write(ctx, func(tx *store.Tx) (err error) {
			claimed, err = tx.ClaimChannel(channel, until)
			return err
		})
		if err != nil {
			return err
		}
		if claimed {
			s.sending.Go(func() { s.drain(ctx, channel, until, pick) })
		}
	}
	return nil
}

// A picker chooses which of a channel's notices go now. They are all for the same recipients.
type picker func([]*store.Notice) []*store.Notice

// pickerFor returns nil while nothing is to be sent to a channel.
func pickerFor(channel *store.Channel, backlog store.Backlog, now ledger.Millis) picker {
	if !isDue(channel.RetryAt, now) {
		return nil
	}
	ripe := backlog.Oldest != 0 && !gathering(backlog, now) && HeldUntil(channel, backlog, now) == 0
	switch {
	case ripe && freeAt(channel, now) == now:
		return func(all []*store.Notice) []*store.Notice { return addressedTo("", all) }
	case ripe:
		return func(all []*store.Notice) []*store.Notice { return urgent(addressedTo("", all)) }
	case backlog.RetryAt != 0 && isDue(backlog.RetryAt, now):
		return func(all []*store.Notice) []*store.Notice { return putOff(all, now) }
	}
	return nil
}

func isDue(retryAt, now ledger.Millis) bool {
	return retryAt <= now || !within(retryAt, now, 2*longestRetry)
}

func addressedTo(recipient string, notices []*store.Notice) []*store.Notice {
	return slices.DeleteFunc(notices, func(n *store.Notice) bool { return n.Recipient != recipient })
}

// putOff picks what waits for one recipient who is to be tried again.
func putOff(notices []*store.Notice, now ledger.Millis) []*store.Notice {
	for _, notice := range notices {
		if notice.Recipient != "" && isDue(notice.RetryAt, now) {
			return addressedTo(notice.Recipient, notices)
		}
	}
	return nil
}

// A round is what came of one turn at sending to a channel.
type round struct {
	// done leaves the outbox, and again enters it.
	done, again []*store.Notice
	// refusal names the recipients who did not get what the channel otherwise took.
	refusal string
}

// drain sends what is picked for a claimed channel. A notice is deleted only once it has been taken,
// so a crash in between sends it twice rather than never.
func (s *Service) drain(ctx context.Context, channel *store.Channel, claimedUntil ledger.Millis, pick picker) {
	var result round
	notices, err := s.store.Read(ctx).Notices(channel.Name, largestDigest)
	notices = pick(notices)
	for err == nil && len(notices) > 0 {
		batch := notices[:1]
		if len(notices) > mostSingles {
			batch = notices
		}
		err = s.send(ctx, channel, batch, &result)
		notices = notices[len(batch):]
	}
	channel.RetryAt = 0
	switch {
	case err == nil && len(result.done) > 0:
		channel.Failures = 0
		channel.LastError = result.refusal
	case err != nil && ctx.Err() == nil:
		_, asked := notify.Retryable(err)
		channel.RetryAt = s.now().Add(min(max(firstRetry<<min(channel.Failures, 10), asked), longestRetry))
		channel.Failures++
		channel.LastError = err.Error()
		s.config.Log.Warn("cannot send alerts, and will try again", "channel", channel.Name, "error", err)
	}
	storing, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	err = s.store.Write(storing, func(tx *store.Tx) error {
		return errors.Join(tx.DeleteNotices(result.done), tx.AddNotices(result.again), tx.ReleaseChannel(channel, claimedUntil))
	})
	if err != nil {
		s.config.Log.Error("cannot store that alerts were sent", "channel", channel.Name, "error", err)
	}
}

// send delivers some notices as one message. Trouble with single recipients is no error, so that it holds up nobody else.
func (s *Service) send(ctx context.Context, channel *store.Channel, batch []*store.Notice, result *round) error {
	message := s.message(ctx, batch)
	message.Recipient = batch[0].Recipient
	err := s.config.Notify(ctx, channel.Name, message)
	rejection, rejected := errors.AsType[*notify.Rejection](err)
	switch {
	case rejected && rejection.Partial:
		s.config.Log.Warn("a recipient did not get an alert", "channel", channel.Name, "error", err)
		result.refusal = rejection.Reason
		for _, recipient := range rejection.PutOff {
			result.again = append(result.again, copiesFor(recipient, batch, s.now().Add(longestRetry))...)
		}
	case err != nil:
		return err
	}
	result.done = append(result.done, batch...)
	if message.Recipient == "" {
		charge(channel, batch, s.now())
	}
	return nil
}

func copiesFor(recipient string, notices []*store.Notice, retryAt ledger.Millis) []*store.Notice {
	copies := make([]*store.Notice, len(notices))
	for i, notice := range notices {
		again := *notice
		again.ID = 0
		again.Recipient = recipient
		again.RetryAt = retryAt
		copies[i] = &again
	}
	return copies
}
