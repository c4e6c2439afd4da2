package ping

import (
	"cmp"
	"time"

	"belfry/internal/ledger"
)

const (
	// mostEarly allows for the other machine's clock.
	mostEarly = 30 * time.Second
	// A start this close to the next time is for that one, even while an earlier time is awaited.
	justBefore = 5 * time.Second
	// retryWindow is how long after a ping without a rid the same one is taken for a retry.
	retryWindow = time.Minute
)

// A Situation is what is known of a monitor's trigger as a ping comes.
type Situation struct {
	Now   ledger.Millis
	Grace time.Duration
	// Last and Next are the planned times on either side of those that have their record. Either may be 0.
	Last, Next ledger.Millis
	// LastSkipped is the latest planned time for which no ping was awaited, or 0.
	LastSkipped ledger.Millis
	// Paused is set during a freeze too.
	Paused bool
}

// A Verdict says what a ping does.
type Verdict int

// The verdicts.
const (
	// Applies is for a ping that changes a job.
	Applies Verdict = iota
	// Ignored is for a retry, and for a ping that no open job explains during a pause.
	Ignored
	// Early is for a ping that is about the Next time, which must be awaited before the ping is heard again.
	Early
	// TooMany refuses a start past MostOpen.
	TooMany
)

// A Match is what became of a ping.
type Match struct {
	Verdict Verdict
	// Job is set if the ping Applies. Was is its state until then, or 0 if it is new, and so off schedule.
	Job *Job
	Was State
}

// Hear finds the job that a ping is about, and moves it on.
func (m *Monitor) Hear(p Ping, s Situation) Match {
	var verdict Verdict
	var job *Job
	switch p.Signal {
	case Log:
		return m.matchLog(p, s)
	case Start:
		verdict, job = m.matchStart(p, s)
	default:
		verdict, job = m.matchEnd(p, s)
	}
	if verdict != Applies {
		return Match{Verdict: verdict}
	}
	if job == nil {
		if s.Paused {
			return Match{Verdict: Ignored}
		}
		if p.Signal == Start && m.countOpen() >= MostOpen {
			return Match{Verdict: TooMany}
		}
		job = &Job{}
		*m = append(*m, job)
	}
	match := Match{Job: job, Was: job.State}
	m.apply(p, job, s)
	return match
}

func (m *Monitor) apply(p Ping, job *Job, s Situation) {
	inTime := job.Open()
	job.Since = s.Now
	job.RID = cmp.Or(job.RID, p.RID)
	if p.Signal == Start {
		job.State = Running
		job.Deadline = s.Now.Add(s.Grace)
		return
	}
	job.State = Ended
	job.Deadline = 0
	job.Failed = p.Signal == Failure
	job.Digest = p.digest()
	if inTime {
		// The job works again, so a stray ping must not pass for the end of one that died.
		m.GiveUpBefore(s.Now + 1)
	}
}

// matchStart gives no job for a start that is off schedule.
func (m Monitor) matchStart(p Ping, s Situation) (Verdict, *Job) {
	if known := m.withRID(p.RID); known != nil && (known.State == Running || s.Now.Sub(known.Since) < endedKept) {
		return Ignored, nil
	}
	awaited := m.awaited(s)
	if s.isEarly() && (awaited == nil || s.Next.Sub(s.Now) <= justBefore) {
		return Early, nil
	}
	if job := cmp.Or(awaited, m.justMissed(s)); job != nil {
		return Applies, job
	}
	started := m.newest(func(j *Job) bool { return j.State == Running && j.RID == "" })
	if p.RID == "" && started != nil && s.Now.Sub(started.Since) < retryWindow {
		return Ignored, nil
	}
	return Applies, nil
}

// matchEnd gives no job for an end that is off schedule.
func (m Monitor) matchEnd(p Ping, s Situation) (Verdict, *Job) {
	failed := p.Signal == Failure
	known := m.withRID(p.RID)
	switch {
	case known == nil:
	case known.State != Ended:
		return Applies, known
	case s.Now.Sub(known.Since) >= endedKept:
	case known.Failed == failed:
		return Ignored, nil
	default:
		return Applies, nil
	}
	if job := cmp.Or(m.startedWithout(p, Running), m.awaited(s)); job != nil {
		return Applies, job
	}
	// If a retry passed for the next time's ping, so would each later ping for the time after its own.
	if s.isEarly() && !m.repeatsEnd(p, s.Now, s.Next.Sub(s.Last)/2) {
		return Early, nil
	}
	if job := cmp.Or(m.startedWithout(p, Overdue), m.justMissed(s)); job != nil {
		return Applies, job
	}
	if m.repeatsEnd(p, s.Now, retryWindow) {
		return Ignored, nil
	}
	return Applies, nil
}

// repeatsEnd reports whether a ping without a rid is the same as the one that ended the last job, and follows it closely.
func (m Monitor) repeatsEnd(p Ping, now ledger.Millis, within time.Duration) bool {
	last := m.newest(func(j *Job) bool { return j.State == Ended })
	if p.RID != "" || last == nil || now.Sub(last.Since) >= min(within, retryWindow) {
		return false
	}
	return last.Failed == (p.Signal == Failure) && last.Digest == p.digest()
}

func (m Monitor) matchLog(p Ping, s Situation) Match {
	running := m.newest(func(j *Job) bool { return j.State == Running })
	job := cmp.Or(m.withRID(p.RID), running, m.awaited(s))
	if job == nil && !s.Paused && len(m) > 0 {
		job = m[len(m)-1]
	}
	if job == nil || p.Body == "" {
		return Match{Verdict: Ignored}
	}
	return Match{Job: job, Was: job.State}
}

func (m Monitor) withRID(rid string) *Job {
	if rid == "" {
		return nil
	}
	return m.newest(func(j *Job) bool { return j.RID == rid })
}

// startedWithout finds the start that goes with an end whose rid names none. Two different rids never pair.
func (m Monitor) startedWithout(p Ping, state State) *Job {
	job := m.newest(func(j *Job) bool { return j.State == state && j.RID == "" })
	if job == nil && p.RID == "" && state == Running {
		return m.newest(func(j *Job) bool { return j.State == Running })
	}
	return job
}

// awaited takes the newest time, so that one which was left out stays missed, and the later ones keep their own pings.
// A time can lie further ahead only after the clock went back.
func (m Monitor) awaited(s Situation) *Job {
	return m.newest(func(j *Job) bool { return j.State == Awaited && j.Since.Sub(s.Now) <= mostEarly })
}

// justMissed is the last planned time, if that had no ping.
func (m Monitor) justMissed(s Situation) *Job {
	if s.Paused || len(m) == 0 {
		return nil
	}
	if last := m[len(m)-1]; last.State == Unheard && last.Since >= s.LastSkipped {
		return last
	}
	return nil
}

// isEarly reports whether a ping is close enough to the next time to count for it, and closer than to the last.
func (s Situation) isEarly() bool {
	ahead := s.Next.Sub(s.Now)
	return s.Next > s.Now && ahead <= min(mostEarly, s.Grace) && (s.Last == 0 || ahead < s.Now.Sub(s.Last))
}
