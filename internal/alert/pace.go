package alert

import (
	"slices"
	"time"

	"belfry/internal/ledger"
	"belfry/internal/store"
)

const (
	// Notices are gathered until none has come for quiet, or the first has waited longestWait.
	quiet       = 3 * time.Second
	longestWait = time.Minute

	// Each message makes its channel busy for a while, and one that is busy for more than allowance ahead
	// is sent only novel alerts. So a short burst goes at once, and a long outage as a digest now and then.
	singleCost = time.Minute
	digestCost = 8 * time.Minute
	allowance  = 10 * time.Minute

	// An alert is novel unless its channel had one of that kind for that flow within novelAfter.
	novelAfter = 10 * time.Minute
	// Novel alerts that follow one another within lull are a wave: one outage, reaching flow after flow.
	lull = time.Minute
)

// within is false for an instant far in the future, which a clock that was set back leaves behind.
func within(instant, now ledger.Millis, d time.Duration) bool { return now.Sub(instant).Abs() < d }

func gathering(backlog store.Backlog, now ledger.Millis) bool {
	return within(backlog.Newest, now, quiet) && within(backlog.Oldest, now, longestWait)
}

// freeAt is when the rate limit lets any notice through to a channel: now, if it does already.
func freeAt(channel *store.Channel, now ledger.Millis) ledger.Millis {
	if !within(channel.BusyUntil, now, 2*allowance) {
		return now
	}
	return max(now, channel.BusyUntil.Add(-allowance))
}

// novelAt is when a novel alert that was raised at an instant may pass the rate limit.
// The first of a wave does at once. The rest are gathered for longer, the longer the wave has lasted.
func novelAt(channel *store.Channel, raised ledger.Millis) ledger.Millis {
	if !within(channel.WaveLast, raised, lull) {
		return 0
	}
	return channel.WaveLast.Add(min(2*channel.WaveLast.Sub(channel.WaveSince), digestCost))
}

// HeldUntil is when the rate limit lets the next of a backlog through, or 0 if it holds nothing back.
func HeldUntil(channel *store.Channel, backlog store.Backlog, now ledger.Millis) ledger.Millis {
	until := freeAt(channel, now)
	if backlog.OldestNovel != 0 {
		until = min(until, novelAt(channel, backlog.OldestNovel))
	}
	if backlog.Oldest == 0 || until <= now {
		return 0
	}
	return until
}

// urgent picks what goes to a busy channel: the novel alerts, each after what else waits of its flow,
// so that no flow's news comes out of order. If that takes a digest anyway, everything goes in it.
func urgent(notices []*store.Notice) []*store.Notice {
	flows := map[string]bool{}
	for _, notice := range notices {
		if notice.Novel {
			flows[notice.Flow] = true
		}
	}
	picked := slices.DeleteFunc(slices.Clone(notices), func(n *store.Notice) bool { return !flows[n.Flow] })
	if len(picked) > mostSingles {
		return notices
	}
	return picked
}

// charge notes that a channel took some notices as one message.
func charge(channel *store.Channel, sent []*store.Notice, now ledger.Millis) {
	if !within(channel.BusyUntil, now, 2*allowance) || channel.BusyUntil < now {
		channel.BusyUntil = now
	}
	switch {
	case len(sent) > 1:
		channel.BusyUntil = min(channel.BusyUntil.Add(digestCost), now.Add(allowance+digestCost))
	case freeAt(channel, now) == now:
		// One that passed the limit is free, or a run of them would put off what waits for ever.
		channel.BusyUntil = channel.BusyUntil.Add(singleCost)
	}
	for _, notice := range sent {
		if !notice.Novel {
			continue
		}
		if !within(channel.WaveLast, notice.At, lull) {
			channel.WaveSince = notice.At
		}
		channel.WaveLast = notice.At
	}
}

// markNovel tells the first alerts of new trouble from those of a flow that keeps failing and recovering.
func (b *book) markNovel(tx *store.Tx) error {
	if len(b.alerts) == 0 {
		return nil
	}
	if err := tx.ForgetAlertsBefore(b.now.Add(-novelAfter)); err != nil {
		return err
	}
	var flowIDs []int64
	for _, about := range b.alerts {
		flowIDs = append(flowIDs, about.FlowID)
	}
	recent, err := tx.RecentAlerts(flowIDs)
	if err != nil {
		return err
	}
	heard := map[store.RecentAlert]bool{}
	for _, earlier := range recent {
		earlier.At = 0
		heard[*earlier] = true
	}
	var raised []*store.RecentAlert
	saved := map[store.RecentAlert]bool{}
	for _, notice := range b.notices {
		about, isAlert := b.alerts[notice]
		if !isAlert || saved[about] {
			continue
		}
		notice.Novel = !heard[about]
		saved[about] = true
		about.At = b.now
		raised = append(raised, &about)
	}
	return tx.SaveRecentAlerts(raised)
}
