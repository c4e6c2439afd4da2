package alert

import (
	"fmt"
	"slices"
	"strings"

	"belfry/internal/store"
)

// key is how an incident's Told remembers that the rule has been raised.
func (r rule) key() string { return fmt.Sprintf("%d/%d %s", r.Count, r.For.Milliseconds(), r.channel) }

func channelOf(key string) string {
	_, channel, _ := strings.Cut(key, " ")
	return channel
}

func toldKeys(incident *store.Incident) []string {
	return strings.FieldsFunc(incident.Told, func(r rune) bool { return r == '\n' })
}

// toldChannels lists the channels that are to hear of an incident's end.
func toldChannels(incident *store.Incident) []string {
	var channels []string
	for _, key := range toldKeys(incident) {
		channels = append(channels, channelOf(key))
	}
	slices.Sort(channels)
	return slices.Compact(channels)
}

// oweRecovery has a channel hear of an incident's end, though no rule has told it of the beginning.
func oweRecovery(incident *store.Incident, channel string) {
	if !slices.Contains(toldChannels(incident), channel) {
		incident.Told += "owed " + channel + "\n"
	}
}

// Redirect sends the alerts that wait for one channel, and the recoveries that it is owed, to another.
// The channel "" keeps them until they are redirected from there.
func (s *Service) Redirect(tx *store.Tx, from, to string) error {
	if err := tx.LockAlerts(); err != nil {
		return err
	}
	if err := tx.MoveNotices(from, to); err != nil {
		return err
	}
	flowIDs, err := tx.FlowsThatTold(from)
	if err != nil || len(flowIDs) == 0 {
		return err
	}
	return s.amend(tx, flowIDs, func(b *book) error {
		for _, f := range b.flows {
			for _, incident := range f.incidents {
				redirect(incident, from, to)
			}
		}
		return nil
	})
}

func redirect(incident *store.Incident, from, to string) {
	keys := toldKeys(incident)
	incident.Told = ""
	for _, key := range keys {
		threshold, channel, _ := strings.Cut(key, " ")
		if channel == from {
			channel = to
		}
		incident.Told += threshold + " " + channel + "\n"
	}
}
