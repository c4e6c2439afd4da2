package engine

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"belfry/internal/ledger"
	"belfry/internal/ping"
	"belfry/internal/store"
)

const (
	beforeTen      = "2027-03-01T09:50:00Z"
	hourlyMonitor  = "monitor: true, rules: [{kind: hours}]"
	minutesMonitor = "monitor: true, rules: [{kind: minutes}]"
)

func rid(n int) string { return fmt.Sprintf("00000000-0000-4000-8000-%012d", n) }

func (r *rig) clockTime(clock string) ledger.Millis {
	return at(r.now().Time().Format(time.DateOnly) + "T" + clock + "Z")
}

// tryPing sends what follows the secret in an address, such as "start?rid=…", to trigger "t" of the first flow.
func (r *rig) tryPing(ending, body string) error {
	ending, ran, _ := strings.Cut(ending, "?ran=")
	ending, id, _ := strings.Cut(ending, "?rid=")
	p, err := ping.Parse(ending, id)
	r.must(err)
	p.Body = body
	p.Took = ping.ParseRan(ran)
	return r.engine.Ping(r.t.Context(), r.flows[0], r.triggers()[0].Name, p)
}

func (r *rig) pingAt(clock, ending string) {
	r.t.Helper()
	r.runTo(r.clockTime(clock))
	r.must(r.tryPing(ending, ""))
}

func (r *rig) jobRows() []*store.Run {
	rows, err := r.store.Read(r.t.Context()).Runs(store.RunFilter{FlowIDs: r.flows}, store.RunPosition{}, ledger.Forever-1, 5000)
	r.must(err)
	slices.Reverse(rows)
	return rows
}

// expectJobs compares the ledger to lines such as "10:00:00 failed 10:00:01-10:02:00: exit code 3". What follows ": " is part of the reason.
func (r *rig) expectJobs(want ...string) {
	r.t.Helper()
	var got []string
	for i, row := range r.jobRows() {
		line := row.PlannedAt.Time().Format(time.TimeOnly) + " " + string(row.Status)
		if row.Count > 1 {
			line += fmt.Sprintf(" x%d", row.Count)
		}
		if row.StartedAt > 0 {
			line += " " + row.StartedAt.Time().Format(time.TimeOnly)
		}
		if row.StartedAt > 0 && row.Finished() && !row.OnlyEndKnown() {
			line += "-" + row.FinishedAt.Time().Format(time.TimeOnly)
		}
		reason := row.Reason
		if i < len(want) {
			if _, part, found := strings.Cut(want[i], ": "); found && strings.Contains(reason, part) {
				reason = part
			}
		}
		got = append(got, strings.TrimSuffix(line+": "+reason, ": "))
	}
	if !slices.Equal(got, want) {
		r.t.Fatalf("the ledger is\n  %s\nwant\n  %s", strings.Join(got, "\n  "), strings.Join(want, "\n  "))
	}
	if len(r.effects) > 0 {
		r.t.Fatal("a monitor ran the flow's steps")
	}
}

func TestWhatPingsMakeOfPlannedTimes(t *testing.T) {
	for name, c := range map[string]struct {
		trigger string
		// pings are each a time and an ending.
		pings []string
		until string
		want  []string
	}{
		"success, failure and silence": {hourlyMonitor, []string{"10:00:02", "11:00:01 start", "11:02:00 3", "12:01:00 fail"}, "14:01:00", []string{
			"10:00:00 succeeded 10:00:02", "11:00:00 failed 11:00:01-11:02:00: exit code 3", "12:00:00 failed 12:01:00: a failure",
			"13:00:00 missed: no ping came within 5 min", "14:00:00 waiting",
		}},
		"a clock that is ahead": {hourlyMonitor, []string{"09:59:40 start", "09:59:45 0", "10:59:59"}, "11:30:00", []string{
			"10:00:00 succeeded 09:59:40-09:59:45", "11:00:00 succeeded 10:59:59",
		}},
		"too early to count": {hourlyMonitor, []string{"09:59:00"}, "10:30:00", []string{
			"09:59:00 succeeded 09:59:00: Off schedule", "10:00:00 missed: no ping",
		}},
		"late": {hourlyMonitor, []string{"10:20:00", "11:10:00 start", "11:11:00 1"}, "11:30:00", []string{
			"10:00:00 succeeded 10:20:00: Late", "11:00:00 failed 11:10:00-11:11:00: exit code 1. Late",
		}},
		"an end that was held up keeps the job's own duration": {
			hourlyMonitor,
			[]string{"10:00:00 start", "10:00:51 0?ran=100-120", "11:00:00 start", "11:00:21 0?ran=100-120", "12:00:00 start", "12:00:05 0?ran=100-900"},
			"12:30:00",
			[]string{"10:00:00 succeeded 10:00:00-10:00:20", "11:00:00 succeeded 11:00:00-11:00:21", "12:00:00 succeeded 12:00:00-12:00:05"},
		},
		"a duration that cannot be used costs nothing": {
			hourlyMonitor,
			[]string{"10:00:00 start", "10:00:51 0?ran=%s-%s", "11:00:00 start", "11:00:51 0?ran=120-100", "12:00:51 0?ran=100-120"},
			"12:30:00",
			[]string{"10:00:00 succeeded 10:00:00-10:00:51", "11:00:00 succeeded 11:00:00-11:00:51", "12:00:00 succeeded 12:00:51"},
		},
		"retries": {hourlyMonitor, []string{"10:00:00 start", "10:00:11 start", "10:00:20", "10:00:31"}, "10:30:00", []string{
			"10:00:00 succeeded 10:00:00-10:00:20",
		}},
		"a retry with a rid does not answer the next time": {
			minutesMonitor, []string{"09:51:55 0?rid=" + rid(1), "09:52:06 0?rid=" + rid(1)}, "09:52:30",
			[]string{"09:51:00 succeeded 09:51:55", "09:52:00 waiting"},
		},
		"a retry just before the next time does not answer it": {
			minutesMonitor, []string{"09:51:40", "09:51:51", "09:52:40"}, "09:52:55",
			[]string{"09:51:00 succeeded 09:51:40", "09:52:00 succeeded 09:52:40"},
		},
		"the same ping each minute, from a clock that is ahead": {
			minutesMonitor, []string{"09:50:58", "09:51:57", "09:52:56"}, "09:53:30",
			[]string{"09:51:00 succeeded 09:50:58", "09:52:00 succeeded 09:51:57", "09:53:00 succeeded 09:52:56"},
		},
		"a late ping is not for a time before a day off": {hourlyMonitor + ", skip_dates: ['2027-03-01 11:00']", []string{"11:00:02"}, "11:30:00", []string{
			"10:00:00 missed: no ping", "11:00:00 skipped: to skip", "11:00:02 succeeded 11:00:02: Off schedule",
		}},
		"a failure after a success is no retry": {hourlyMonitor, []string{"10:00:05", "10:00:06 fail"}, "10:30:00", []string{
			"10:00:00 succeeded 10:00:05", "10:00:06 failed 10:00:06: a failure. Off schedule",
		}},
		"a start with no end": {hourlyMonitor, []string{"10:04:00 start", "11:00:05", "11:30:00"}, "11:31:00", []string{
			"10:00:00 failed 10:04:00-10:09:00: did not report its end within 5 min", "11:00:00 succeeded 11:00:05",
			"11:30:00 succeeded 11:30:00: Off schedule",
		}},
		"a job that outlasts its grace and its interval": {hourlyMonitor, []string{"10:00:01 start", "11:10:00"}, "11:30:00", []string{
			"10:00:00 succeeded 10:00:01-11:10:00: longer than its grace", "11:00:00 missed: no ping",
		}},
		"jobs that overlap": {
			minutesMonitor,
			[]string{"09:51:01 start?rid=" + rid(1), "09:52:01 start?rid=" + rid(2), "09:52:20 7?rid=" + rid(1), "09:52:50 0?rid=" + rid(2)}, "09:52:55",
			[]string{"09:51:00 failed 09:51:01-09:52:20: exit code 7", "09:52:00 succeeded 09:52:01-09:52:50"},
		},
		"a grace longer than the interval hides no miss": {
			minutesMonitor + ", grace: 150s", []string{"09:52:02", "09:52:58 start", "09:53:02"}, "09:53:40",
			[]string{"09:51:00 missed: no ping", "09:52:00 succeeded 09:52:02", "09:53:00 succeeded 09:52:58-09:53:02"},
		},
		"a day off": {hourlyMonitor + ", skip_dates: ['2027-03-01 10:00']", []string{"10:00:02"}, "10:30:00", []string{
			"10:00:00 skipped: to skip", "10:00:02 succeeded 10:00:02: Off schedule",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			eachRig(t, beforeTen, func(r *rig) {
				r.publish(c.trigger)
				for _, sent := range c.pings {
					clock, ending, _ := strings.Cut(sent, " ")
					r.pingAt(clock, ending)
				}
				r.runTo(r.clockTime(c.until))
				r.expectJobs(c.want...)
			})
		})
	}
}

func TestAPunctualPingNeedNotWaitForTheLoop(t *testing.T) {
	eachRig(t, beforeTen, func(r *rig) {
		r.publish(hourlyMonitor)
		r.clock.Store(int64(r.clockTime("10:00:00")))
		r.must(r.tryPing("", ""))
		r.runFor(30 * time.Minute)
		r.expectJobs("10:00:00 succeeded 10:00:00")
	})
}

func TestAnEarlyPingOutlastsARestart(t *testing.T) {
	eachRig(t, beforeTen, func(r *rig) {
		r.publish(hourlyMonitor)
		r.pingAt("09:59:40", "start")
		r.down(time.Second)
		r.pingAt("10:01:00", "")
		r.runFor(time.Hour)
		r.expectJobs("10:00:00 succeeded 09:59:40-10:01:00", "11:00:00 waiting")
	})
}

func TestBelfrysDowntimeIsNotBlamedOnTheJob(t *testing.T) {
	eachRig(t, beforeTen, func(r *rig) {
		r.publish(hourlyMonitor)
		r.pingAt("10:00:01", "start")
		r.down(4*time.Hour + 10*time.Minute)
		r.runTo(r.clockTime("15:02:00"))
		r.down(time.Second)
		r.runTo(r.clockTime("16:01:00"))
		r.stall(time.Minute)
		r.pingAt("16:20:00", "")
		r.runTo(r.clockTime("17:01:00"))
		r.clock.Add((10 * time.Minute).Milliseconds())
		r.runTo(r.clockTime("18:30:00"))
		r.expectJobs(
			"10:00:00 skipped 10:00:01-14:10:01: Belfry was not running", "11:00:00 skipped x3: Belfry was not running",
			"14:00:00 skipped: Belfry was not running", "15:00:00 skipped: Belfry was not running",
			"16:00:00 succeeded 16:20:00", "17:00:00 skipped: slept", "18:00:00 missed: no ping",
		)
	})
}

func TestABriefAbsenceExcusesAJobOnlyNearItsUsualTime(t *testing.T) {
	const excused, blamed = "11:00:00 skipped: Not watched", "11:00:00 missed: Belfry was away for about 3 s"
	for name, c := range map[string]struct {
		from string
		away time.Duration
		want string
	}{
		"well before it": {"11:01:00", 3 * time.Second, blamed},
		"at it":          {"11:09:59", 3 * time.Second, excused},
		"well after it":  {"11:40:00", 3 * time.Second, blamed},
		"not brief":      {"11:40:00", 6 * time.Minute, excused},
	} {
		for kind, absence := range map[string]func(*rig, time.Duration){"restart": (*rig).down, "stall": (*rig).stall} {
			t.Run(name+"/"+kind, func(t *testing.T) {
				eachRig(t, beforeTen, func(r *rig) {
					r.publish(hourlyMonitor + ", grace: 50m")
					r.pingAt("10:10:00", "")
					r.runTo(r.clockTime(c.from))
					absence(r, c.away)
					r.runTo(r.clockTime("11:55:00"))
					r.expectJobs("10:00:00 succeeded 10:10:00", c.want)
				})
			})
		}
	}
}

func TestARestartDoesNotForgetTheStallBeforeIt(t *testing.T) {
	eachRig(t, beforeTen, func(r *rig) {
		r.publish(hourlyMonitor + ", grace: 50m")
		r.pingAt("10:00:01", "start")
		r.pingAt("10:10:00", "")
		r.pingAt("11:00:01", "start")
		r.runTo(r.clockTime("11:09:00"))
		r.stall(2 * time.Minute)
		r.runTo(r.clockTime("11:40:00"))
		r.down(time.Second)
		r.pingAt("12:00:01", "start")
		r.runTo(r.clockTime("12:40:00"))
		r.down(time.Second)
		r.runTo(r.clockTime("12:55:00"))
		r.expectJobs(
			"10:00:00 succeeded 10:00:01-10:10:00", "11:00:00 skipped 11:00:01-11:50:01: Not watched", "12:00:00 failed 12:00:01-12:50:01: away for about 1 s",
		)
	})
}

func TestAJobIsBlamedOnlyIfReplicasListenedThroughoutBetweenThem(t *testing.T) {
	for name, c := range map[string]struct {
		role string
		// others is when other servers listened.
		others []string
		want   string
	}{
		"one covers this one's restart":  {"", []string{"10:00:30-10:02:00"}, "missed: no ping"},
		"none does":                      {"", []string{"10:01:10-10:05:00"}, "skipped: not running"},
		"a worker trusts a relay":        {store.WorkerRole, []string{"09:00:00-10:03:00", "10:02:00-10:04:58"}, "missed: no ping"},
		"a worker sees a gap in a relay": {store.WorkerRole, []string{"09:00:00-10:02:00", "10:03:00-10:04:58"}, "skipped: no server"},
		"a worker is left alone":         {store.WorkerRole, []string{"09:00:00-10:04:00"}, "skipped: no server"},
	} {
		t.Run(name, func(t *testing.T) {
			eachRig(t, beforeTen, func(r *rig) {
				r.engine.config.Role = c.role
				r.publish(hourlyMonitor)
				r.runTo(r.clockTime("10:01:00"))
				r.down(time.Second)
				r.engine.config.Role = c.role
				r.runTo(r.clockTime("10:04:59"))
				for _, span := range c.others {
					from, until, _ := strings.Cut(span, "-")
					r.must(r.store.Write(t.Context(), func(tx *store.Tx) error { return tx.ListenedUntil(r.clockTime(from), r.clockTime(until)) }))
				}
				r.runFor(10 * time.Minute)
				r.expectJobs("10:00:00 " + c.want)
			})
		})
	}
}

func TestALatePingFindsItsTimeAfterAPublishOrAPause(t *testing.T) {
	eachRig(t, beforeTen, func(r *rig) {
		r.publish(hourlyMonitor)
		r.runTo(r.clockTime("10:10:00"))
		r.publish(hourlyMonitor + ", grace: 30m")
		r.pause(r.clockTime("10:15:00"))
		r.pingAt("10:20:00", "")
		r.expectJobs("10:00:00 succeeded 10:20:00: Late")
	})
}

func TestPausesAndFreezesCallAMonitorOff(t *testing.T) {
	eachRig(t, beforeTen, func(r *rig) {
		r.publish(hourlyMonitor)
		r.runTo(r.clockTime("10:01:00"))
		r.pause(r.clockTime("12:00:00"))
		r.pingAt("11:00:01", "fail")
		r.pingAt("11:59:58", "")
		r.freeze("13:01:00", "14:30:00")
		r.pingAt("14:00:01", "fail")
		r.runTo(r.clockTime("15:01:00"))
		r.expectJobs(
			"10:00:00 skipped: paused", "11:00:00 skipped: paused", "12:00:00 succeeded 11:59:58",
			"13:00:00 skipped: freeze", "14:00:00 skipped: freeze", "15:00:00 waiting",
		)
	})
}

func TestPublishingKeepsAMonitorsOpenTimesUnlessItEndsTheMonitor(t *testing.T) {
	eachRig(t, beforeTen, func(r *rig) {
		r.publish(hourlyMonitor)
		r.runTo(r.clockTime("10:01:00"))
		r.publish("monitor: true, rules: [{kind: hours, minute: 30}]")
		r.pingAt("10:02:00", "")
		r.runTo(r.clockTime("10:31:00"))
		r.publish("rules: [{kind: days}]")
		if err := r.tryPing("", ""); !errors.Is(err, ErrNoMonitor) {
			r.t.Errorf("a ping to a schedule gave %v", err)
		}
		r.runFor(time.Hour)
		r.expectJobs("10:00:00 succeeded 10:02:00", "10:30:00 skipped: the monitor was removed")
	})
}

func TestATrialOfAMonitorExpectsNothing(t *testing.T) {
	eachRig(t, beforeTen, func(r *rig) {
		r.publish("monitor: true, rules: [{kind: minutes}]")
		r.change("f", func(c *Change, row *store.Flow) error {
			version, err := c.tx.Version(row.LiveVersionID)
			r.must(err)
			row.TrialUntil = r.now().Add(time.Hour)
			return c.SetTrial(row, version)
		})
		r.runFor(time.Minute)
		r.expectJobs("09:51:00 waiting")
	})
}

func TestStartsPastTheLimitAreRefused(t *testing.T) {
	r := newRig(t, store.Options{Dir: t.TempDir()}, at(beforeTen))
	r.publish(hourlyMonitor)
	var pings []*heardPing
	for i := range ping.MostOpen + 1 {
		pings = append(pings, &heardPing{Ping: ping.Ping{Signal: ping.Start, RID: rid(i)}, flowID: r.flows[0], name: "t"})
	}
	r.must(r.engine.storePings(pings))
	if pings[ping.MostOpen-1].refusal != nil || !errors.Is(pings[ping.MostOpen].refusal, ErrTooManyJobs) || len(r.jobRows()) != ping.MostOpen {
		t.Errorf("the last start gave %v, and there are %d rows", pings[ping.MostOpen].refusal, len(r.jobRows()))
	}
}

func TestPingsInOneCommitApplyInOrder(t *testing.T) {
	eachRig(t, beforeTen, func(r *rig) {
		r.publish(hourlyMonitor)
		r.runTo(r.clockTime("09:59:59"))
		var pings []*heardPing
		for _, p := range []ping.Ping{{Signal: ping.Start}, {Signal: ping.Log, Body: "half"}, {Body: "done"}, {Signal: ping.Start}, {Signal: ping.Failure}} {
			pings = append(pings, &heardPing{Ping: p, flowID: r.flows[0], name: "t"})
		}
		r.must(r.engine.storePings(pings))
		r.expectJobs("09:59:59 failed 09:59:59-09:59:59: Off schedule", "10:00:00 succeeded 09:59:59-09:59:59")
		stored, err := r.store.Read(r.t.Context()).StepRecords(r.jobRows()[1].ID)
		r.must(err)
		if records, _ := DecodeRecords(stored); len(records) != 1 || records[0].Log != "half\ndone" {
			r.t.Errorf("its records are %+v", records)
		}
	})
}
