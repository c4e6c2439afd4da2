package schedule

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"strconv"
	"time"

	"belfry/internal/calendar"
	"belfry/internal/ledger"
	"belfry/internal/problem"
	"belfry/internal/zone"
)

// MaxRules is the most rules that a trigger may have.
const MaxRules = 50

const (
	defaultGrace   = time.Minute
	defaultCatchUp = time.Hour
)

// Env is what a trigger's times depend on besides the trigger.
type Env struct {
	// Now is the activation of the rules that States lacks.
	Now    time.Time
	States States
	// Started counts the runs that max_runs has seen. It matters to previews, not to Times.
	Started int
	// Calendar finds a stored calendar by its lower-case name. It may be nil; built-in calendars
	// are found anyway. One that is stored and cannot be read is found as nil.
	Calendar func(name string) (*calendar.Calendar, bool)
	// Replaces gives the flow's live triggers, whose once rules have had their record if their time has passed.
	// Without it no rule is Overdue.
	Replaces func() []Trigger
	// Freezes is the planned stops of the trigger's flow. The engine gives none, as it applies them to triggers of every kind.
	Freezes ledger.Freezes
}

// Compile checks a trigger and returns its plan, or nil and the problems, whose paths are relative
// to the trigger. Disabled rules are not checked.
func Compile(t Trigger, env Env) (*Plan, problem.List) {
	plan, problems := CompileDraft(t, env)
	if problems != nil {
		return nil, problems
	}
	return plan, nil
}

// CompileDraft is Compile for a trigger that is being typed: invalid rules are reported and left
// out of the plan. The plan is nil only if a problem, such as an unknown zone, affects every time.
func CompileDraft(t Trigger, env Env) (*Plan, problem.List) {
	in := &reader{setting: setting{clock: clock{time.UTC}}}
	if loc, err := zone.Load(t.Timezone); in.check("timezone", err) {
		in.loc = loc
	}
	in.calendar = findCalendar(in, t, env)
	p := &Plan{setting: in.setting, narrowing: readNarrowing(in, t), now: millis(env.Now), started: env.Started}
	p.freezes = env.Freezes
	p.namesCalendar = t.CalendarName() != ""
	if len(t.Rules) > MaxRules {
		in.problems.Add("rules", "a trigger can have at most %d rules, and this one has %d", MaxRules, len(t.Rules))
		return nil, in.problems
	}
	usable := in.problems == nil
	p.readRules(in, t.Rules, env)
	p.policy = readPolicy(in, t)
	t.Input.check(in)
	if !usable {
		return nil, in.problems
	}
	p.overdue = p.findOverdue(env.Replaces)
	return p, in.problems
}

// CalendarName is the name under which the trigger's calendar is stored, or "" if it has none.
func (t Trigger) CalendarName() string { return calendar.Key(t.Calendar) }

func findCalendar(in *reader, t Trigger, env Env) *calendar.Calendar {
	found, err := calendar.Named(t.Calendar, env.Calendar)
	in.check("calendar", err)
	return cmp.Or(found, calendar.Default())
}

func (p *Plan) readRules(in *reader, rules []Rule, env Env) {
	if len(rules) == 0 {
		in.problems.Add("rules", "add at least one rule")
	}
	p.rules = make([]rule, len(rules))
	twins := map[string]int{}
	for i, written := range rules {
		p.rules[i].disabled = written.Disabled
		r, problems := readRule(written, in.setting)
		if problems != nil {
			if !written.Disabled {
				in.problems = append(in.problems, problems.Under(fmt.Sprintf("rules[%d]", i))...)
			}
			continue
		}
		// A disabled rule keeps its ordinal, so that its twins keep theirs.
		identity := r.identity()
		r.key = ruleKey(identity, p.loc, twins[identity])
		twins[identity]++
		if written.Disabled {
			p.rules[i].key = r.key
			continue
		}
		var known bool
		r.state, known = env.States[r.key]
		if !known {
			r.state = RuleState{Anchor: p.now - floorMod(p.now, secondMs)}
			r.isNew = true
		}
		r.countFrom(r.anchor())
		p.rules[i] = r
	}
	p.keepDormant(env.States)
}

func ruleKey(identity string, loc *time.Location, ordinal int) string {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(identity + "\n" + zone.Canonical(loc.String()) + "\n" + strconv.Itoa(ordinal)))
	return strconv.FormatUint(hash.Sum64(), 36)
}

func readPolicy(in *reader, t Trigger) Policy {
	usualGrace := defaultGrace
	if t.Monitor {
		usualGrace = defaultMonitorGrace
	}
	policy := Policy{
		Missed:  MissedPolicy(in.choice("missed", t.Missed, "skip", "latest", "all")),
		Overlap: OverlapPolicy(in.choice("overlap", t.Overlap, "skip", "allow", "wait", "queue", "replace")),
		Grace:   cmp.Or(in.duration("grace", t.Grace), usualGrace),
		CatchUp: in.duration("catch_up", t.CatchUp),
		Jitter:  in.duration("jitter", t.Jitter),
		MaxRuns: max(t.MaxRuns, 0),
	}
	if t.Monitor {
		t.checkMonitor(in)
	}
	if policy.Missed == MissedAll {
		policy.CatchUp = cmp.Or(policy.CatchUp, defaultCatchUp)
	}
	if t.MaxRuns < 0 {
		in.problems.Add("max_runs", "must be 1 or more, or left out for no limit")
	}
	return policy
}
