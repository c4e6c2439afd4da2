package flow

import (
	"errors"
	"fmt"
	"net/mail"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"belfry/internal/calendar"
	"belfry/internal/problem"
	"belfry/internal/schedule"
	"belfry/internal/step"
)

// Env is what validation knows of the server. A nil lookup means that it cannot be known, as in `belfry check`.
type Env struct {
	Now      time.Time
	Calendar func(name string) (*calendar.Calendar, bool)
	// Secrets and Channels report whether one of that name exists.
	Secrets, Channels func(name string) bool
	// Connections gives the kind of each, by its name.
	Connections func() (map[string]string, error)
	// Variables does so too.
	Variables   func(name string) bool
	MinInterval time.Duration
	NoCommands  bool
	// Recipients is step.Env's.
	Recipients func(channel string, to []*mail.Address) error
	// OnServer is set if this machine is the one that will run the flow.
	OnServer bool
}

func (e Env) forSteps() step.Env {
	return step.Env{Now: e.Now, Channels: e.Channels, Secrets: e.Secrets, Recipients: e.Recipients, NoCommands: e.NoCommands, OnServer: e.OnServer}
}

const (
	maxName   = 200
	MaxTags   = 20
	MaxTag    = 50
	maxAlerts = 20
)

type validator struct {
	doc      Document
	env      Env
	graph    Graph
	problems problem.List
}

func (v *validator) check(path string, err error) {
	if err != nil {
		v.problems.Add(path, "%v", err)
	}
}

// Validate lists everything that stands in the way of publishing the document.
func Validate(doc Document, env Env) problem.List {
	if problems := doc.CheckLimits(); problems != nil {
		return problems
	}
	v := &validator{doc: doc, env: env, graph: doc.Graph()}
	v.header()
	v.inputs()
	v.triggers()
	v.steps()
	return v.problems
}

// ValidateSteps is the part of Validate that matters to a run started by hand.
func ValidateSteps(doc Document, env Env) problem.List {
	v := &validator{doc: doc, env: env, graph: doc.Graph()}
	v.inputs()
	v.problems = append(v.problems, doc.Lock.check()...)
	v.steps()
	return v.problems
}

func (v *validator) header() {
	if strings.TrimSpace(v.doc.Name) == "" {
		v.problems.Add("name", "give the flow a name")
	}
	v.length("name", v.doc.Name, maxName)
	if len(v.doc.Tags) > MaxTags {
		v.problems.Add("tags", "%d tags are more than the limit of %d", len(v.doc.Tags), MaxTags)
	}
	for i, tag := range v.doc.Tags {
		v.length(fmt.Sprintf("tags[%d]", i), tag, MaxTag)
	}
	if strings.TrimSpace(v.doc.Keep) != "" {
		keep, err := schedule.ParseDuration(v.doc.Keep)
		v.check("keep", err)
		if err == nil && keep == 0 {
			v.problems.Add("keep", "must be longer than zero")
		}
	}
	v.problems = append(v.problems, v.doc.Lock.check()...)
	v.problems = append(v.problems, ValidateAlerts(v.doc.Alerts, v.env)...)
}

// ValidateAlerts checks a flow's alerts, or the default ones. An alert without a channel uses the default channel.
func ValidateAlerts(alerts []Alert, env Env) problem.List {
	if len(alerts) > maxAlerts {
		return problem.New("alerts", "%d alerts are more than the limit of %d", len(alerts), maxAlerts)
	}
	check := step.Checker{Env: env.forSteps()}
	for i, alert := range alerts {
		path := fmt.Sprintf("alerts[%d]", i)
		_, problems := alert.Threshold()
		check.Problems = append(check.Problems, problems.Under(path)...)
		if alert.Channel != "" {
			check.Channel(path+".channel", alert.Channel)
		}
	}
	return check.Problems
}

func (v *validator) length(path, text string, limit int) {
	if utf8.RuneCountInString(text) > limit {
		v.problems.Add(path, "is longer than the limit of %d characters", limit)
	}
}

var validID = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_-]{0,63}$`)

// CheckStepID says what is wrong with the id of a step or a trigger, if anything.
func CheckStepID(id string) error {
	switch {
	case id == "":
		return errors.New("give it an id, such as fetch_orders")
	case !validID.MatchString(id):
		return fmt.Errorf("%.80q cannot be an id: use up to 64 letters, digits, _ and -", id)
	case id == ResolveSuccess || id == ResolveError:
		return fmt.Errorf("%s is an outcome and cannot be an id", id)
	}
	return nil
}

func (v *validator) triggers() {
	seen := map[string]bool{}
	for i, t := range v.doc.Triggers {
		path := fmt.Sprintf("triggers[%d]", i)
		v.check(path+".id", CheckStepID(t.ID))
		if seen[t.ID] && t.ID != "" {
			v.problems.Add(path+".id", "another trigger has the id %q", t.ID)
		}
		seen[t.ID] = true
		v.length(path+".name", t.Name, maxName)
		v.outcome(path+".next", t.Next)
		v.problems = append(v.problems, v.kindOfTrigger(t).Under(path)...)
		v.problems = append(v.problems, v.inputsOfTrigger(t).Under(path)...)
	}
}

func (v *validator) kindOfTrigger(t Trigger) problem.List {
	if t.IsSchedule() {
		return v.schedule(t.Schedule)
	}
	check := step.Checker{Env: v.env.forSteps(), Problems: t.CheckWithoutRules(t.Kind().Name, t.Kind().Zoned)}
	t.Spec.Check(&check)
	return check.Problems
}

func (v *validator) schedule(t schedule.Trigger) problem.List {
	env := schedule.Env{Now: v.env.Now, Calendar: v.env.Calendar}
	if env.Calendar == nil {
		// Any stored calendar may exist, so the rest is checked against a built-in one.
		env.Calendar = func(string) (*calendar.Calendar, bool) { return calendar.Builtin("us") }
	}
	plan, problems := schedule.Compile(t, env)
	if plan == nil || v.env.MinInterval <= time.Second {
		return problems
	}
	for i, rule := range t.Rules {
		if gap := plan.ShortestGap(i); !rule.Disabled && gap > 0 && gap < v.env.MinInterval {
			problems.Add(fmt.Sprintf("rules[%d]", i), "fires as little as %s apart, and this server's --min-interval allows no less than %s",
				schedule.DurationWords(gap), schedule.DurationWords(v.env.MinInterval))
		}
	}
	return problems
}
