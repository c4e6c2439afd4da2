package flow

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"belfry/internal/outbound"
	"belfry/internal/schedule"
)

func (v *validator) steps() {
	if len(v.doc.Steps) == 0 {
		v.problems.Add("steps", "add a step, so that the flow has something to do")
	}
	reachable, acyclic := v.graph.Reachable(), len(v.graph.Order()) == len(v.doc.Steps)
	for i := range v.doc.Steps {
		s, path := &v.doc.Steps[i], fmt.Sprintf("steps[%d]", i)
		v.check(path+".id", CheckStepID(s.ID))
		if v.doc.StepIndex(s.ID) != i && s.ID != "" {
			v.problems.Add(path+".id", "another step has the id %q", s.ID)
		} else if !reachable[i] {
			v.problems.Add(path, "%s is unreachable: no trigger or step leads to it; name it in another step's next, or delete it", s.ID)
		}
		v.length(path+".name", s.Name, maxName)
		v.kind(path, s)
		v.policy(path, s)
		for _, outcome := range s.Outcomes() {
			v.outcome(path+"."+outcome.Path, *outcome.Targets)
			if !acyclic {
				v.cycle(path+"."+outcome.Path, i, *outcome.Targets)
			}
		}
		reader := reader{validator: v, step: i}
		s.eachSource(func(field source) string {
			v.check(path+"."+field.path, reader.check(field))
			return field.text
		})
	}
}

func (v *validator) outcome(path string, targets []string) {
	for _, id := range targets {
		switch {
		case id == ResolveSuccess || id == ResolveError:
			if len(targets) > 1 {
				v.problems.Add(path, "%s ends the run, so nothing else can be named beside it", id)
			}
		case v.doc.StepIndex(id) < 0:
			v.problems.Add(path, "there is no step %q; name a step's id, %s or %s", id, ResolveSuccess, ResolveError)
		}
	}
}

// cycle reports the arrows that point up the list, of which every cycle has at least one.
func (v *validator) cycle(path string, from int, targets []string) {
	for _, id := range targets {
		if to := v.doc.StepIndex(id); to >= 0 && to <= from && v.graph.After(to)[from] {
			v.problems.Add(path, "going from %s back to %s makes a cycle; use retry or for_each to repeat a step", v.doc.Steps[from].ID, id)
		}
	}
}

func (v *validator) policy(path string, s *Step) {
	_, err := s.TimeLimit()
	v.check(path+".timeout", err)
	attempts, _, err := s.Retry.Policy()
	v.check(path+".retry.delay", err)
	v.check(path+".retry.attempts", CheckAttempts(attempts))
}

func (v *validator) kind(path string, s *Step) {
	switch kinds := s.kinds(); {
	case len(kinds) == 0:
		v.problems.Add(path, "say what the step does: give it one of http, command, condition, set, wait or notify")
	case len(kinds) > 1:
		v.problems.Add(path, "a step does one thing, and this one has %s", strings.Join(kinds, " and "))
	case s.HTTP != nil:
		v.http(path+".http", s.HTTP)
	case s.Command != nil:
		v.command(path+".command", s.Command)
	case s.Condition != nil:
		v.condition(path, s)
	case s.Wait != nil:
		v.wait(path+".wait", s.Wait)
	case s.Notify != nil:
		v.channel(path+".notify.channel", s.Notify.Channel)
		if strings.TrimSpace(s.Notify.Subject+s.Notify.Message) == "" {
			v.problems.Add(path+".notify.message", "write a message or a subject")
		}
	case s.Placeholder != nil:
		v.problems.Add(path+".placeholder", "this stands for %s, which has no equivalent here; replace or delete it", s.Placeholder.Was)
	}
}

func (v *validator) http(path string, h *HTTP) {
	if !httpguts.ValidHeaderFieldName(h.Verb()) {
		v.problems.Add(path+".method", "%q is not a method such as GET or POST", h.Method)
	}
	// Of an address with expressions, only the scheme before them can be judged now.
	address, _, templated := strings.Cut(strings.TrimSpace(h.URL), "{{")
	if scheme, _, found := strings.Cut(address, "://"); templated && found {
		address = scheme + "://host"
	}
	if !templated || address != "" {
		_, err := outbound.ParseURL(address)
		v.check(path+".url", err)
	}
	seen := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(h.Headers)) {
		switch at := join(path+".headers", name); {
		case !httpguts.ValidHeaderFieldName(strings.TrimSpace(name)):
			v.problems.Add(at, "%q is not a header name; leave out spaces and the colon", name)
		case seen[fold(name)]:
			v.problems.Add(at, "is given twice")
		case !strings.Contains(h.Headers[name], "{{") && !httpguts.ValidHeaderFieldValue(h.Headers[name]):
			v.problems.Add(at, "a header cannot hold a line break")
		}
		seen[fold(name)] = true
	}
	if h.Body != "" && h.JSON != nil {
		v.problems.Add(path+".body", "give body or json, not both")
	}
}

var validVariable = regexp.MustCompile(`^\s*[^\s=]+\s*$`)

func (v *validator) command(path string, c *Command) {
	if v.env.NoCommands {
		v.problems.Add(path, CommandsOff)
	}
	if strings.TrimSpace(c.Run) == "" {
		v.problems.Add(path+".run", "give a command to run")
	}
	shell, _ := Interpreter(strings.Fields(c.Shell))
	shebang, _ := Interpreter(c.Shebang())
	if shell != "" && shebang != "" && !namesProgram(c.Shell, shebang) {
		v.problems.Add(path+".shell", "is %s, but the command's first line asks for %s; remove one of the two", shell, shebang)
	}
	if user := strings.TrimSpace(c.User); user != "" && v.env.User != nil {
		v.check(path+".user", v.env.User(user))
	}
	for _, name := range slices.Sorted(maps.Keys(c.Env)) {
		if !validVariable.MatchString(name) {
			v.problems.Add(join(path+".env", name), "%q is not a variable name; leave out spaces and =", name)
		} else if c.Env[name] == "" && strings.Contains(c.Run, "${"+name+":?") {
			v.problems.Add(join(path+".env", name), "give it a value: the command stops if %s is empty", name)
		}
	}
}

func (v *validator) condition(path string, s *Step) {
	if len(s.Condition.Cases) == 0 {
		v.problems.Add(path+".condition.cases", "add a case")
	}
	if len(s.Next) > 0 {
		v.problems.Add(path+".next", "a condition goes on by its cases and else; move this into one of them")
	}
	if s.ForEach != "" {
		v.problems.Add(path+".for_each", "a condition has one outcome, so it cannot be repeated; use filter(), any() or all() on the list")
	}
}

func (v *validator) wait(path string, w *Wait) {
	switch {
	case w.For != "" && w.Until != "":
		v.problems.Add(path, "give for or until, not both")
	case strings.Contains(w.For+w.Until, "{{"):
	case w.Until != "":
		_, err := ParseUntil(w.Until, v.env.Now.UTC())
		v.check(path+".until", err)
	default:
		_, err := schedule.ParseDuration(w.For)
		v.check(path+".for", err)
	}
}
