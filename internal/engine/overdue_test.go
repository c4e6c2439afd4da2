package engine

import (
	"testing"
	"time"

	"belfry/internal/ledger"
	"belfry/internal/schedule"
	"belfry/internal/store"
)

const (
	onceAtNine = `rules: [{kind: once, at: "2027-03-01T09:00"}]`
	yearly     = `rules: [{kind: cron, expr: "0 0 1 1 *"}]`
)

func TestAOnceRulePublishedLateGetsOneRecord(t *testing.T) {
	for published, want := range map[string]string{
		"2027-03-01T09:00:00Z": "09:00:00 succeeded",
		"2027-03-01T09:00:02Z": "09:00:00 succeeded",
		"2027-03-01T09:01:00Z": "09:00:00 succeeded",
		"2027-03-01T09:01:01Z": "09:00:00 missed",
		"2027-09-01T00:00:00Z": "09:00:00 missed",
	} {
		t.Run(published, func(t *testing.T) {
			eachRig(t, published, func(r *rig) {
				for _, trigger := range []string{onceAtNine + ", missed: latest", onceAtNine + ", grace: 365d", yearly, onceAtNine} {
					r.publish(trigger)
					r.runFor(time.Second)
					r.expect(hms, want)
				}
			})
		})
	}
}

func TestAOnceRuleThatComesBackAfterItsTimeIsOverdueOnce(t *testing.T) {
	for away, want := range map[time.Duration]string{40 * time.Second: "09:00 succeeded", time.Hour: "09:00 missed"} {
		eachRig(t, nine, func(r *rig) {
			r.publish(onceAtNine)
			for range 2 {
				r.publish(yearly)
				r.runFor(away)
				r.publish(onceAtNine)
				r.work()
				r.expect(hm, want)
			}
		})
	}
}

func TestAOnceRuleIsNotRepeatedUnderAnotherIDOrZone(t *testing.T) {
	once := func(id, zone string) schedule.Trigger {
		return schedule.Trigger{ID: id, Timezone: zone, Rules: []schedule.Rule{{Kind: "once", At: "2027-03-01T10:00"}}}
	}
	eachRig(t, nine, func(r *rig) {
		r.publishTriggers("f", once("first", "Europe/Berlin"))
		r.publishTriggers("f", once("second", "Europe/Berlin"))
		r.runFor(40 * time.Second)
		for _, next := range [][]schedule.Trigger{
			{once("third", "Europe/Berlin")}, {once("third", "Europe/Paris")}, {once("third", "Asia/Tokyo")}, nil, {once("first", "Europe/Berlin")},
		} {
			r.publishTriggers("f", next...)
			r.work()
		}
		var rows []*store.Run
		for _, trigger := range r.triggers() {
			rows = append(rows, r.ledger(trigger)...)
		}
		if len(rows) != 1 || rows[0].Status != ledger.Succeeded {
			r.t.Errorf("%d records, of which the first is %+v", len(rows), rows[0])
		}
	})
}

func TestOverdueRulesStartTogetherWithWhatElsePublishingStarts(t *testing.T) {
	eachRig(t, "2027-03-01T09:00:02Z", func(r *rig) {
		r.publish(`overlap: replace, rules: [{kind: once, at: 2027-01-01}, {kind: once, at: 2027-02-01}, {kind: once, at: "2027-03-01T09:00"}, {kind: once, in: 0m}]`)
		r.work()
		r.expect("Jan "+hms, "Jan 00:00:00 missed", "Feb 00:00:00 missed", "Mar 09:00:00 succeeded", "Mar 09:00:02 succeeded")
	})
}

func TestAnOverdueRuleKeepsToAPause(t *testing.T) {
	eachRig(t, "2027-03-01T09:00:02Z", func(r *rig) {
		r.pause(ledger.Forever)
		r.publish(onceAtNine)
		r.pause(0)
		r.work()
		r.expect(hm, "09:00 paused")
	})
}
