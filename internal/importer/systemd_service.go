package importer

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"belfry/internal/flow"
	commandstep "belfry/internal/step/command"
	placeholderstep "belfry/internal/step/placeholder"
	"belfry/internal/typed/notation"
)

// carriedOver are the directives of a service that its step stands for.
var carriedOver = strings.Fields("type user dynamicuser workingdirectory environment environmentfile execcondition execstartpre execstart " +
	"execstartpost timeoutsec timeoutstartsec runtimemaxsec killmode umask syslogidentifier")

// A service is a unit on its way to being a command.
type service struct {
	*conversion
	*unit
	place      string
	specifiers specifiers
	// obstacles are reasons not to publish the command as it is.
	obstacles []string
}

// serviceSteps gives the command, behind a placeholder if someone must look at it first.
func (c *conversion) serviceSteps(where, name string, u *unit) []flow.Step {
	s := &service{conversion: c, unit: u, place: where}
	home := "/root"
	if u.path == "" || u.belongsToUser() {
		home = ""
	}
	s.specifiers = specifiersOf(name, home)
	command := &commandstep.Command{User: s.account(), Dir: s.folder(), Env: s.environment(), Run: s.script()}
	killMode := strings.ToLower(s.setting("KillMode"))
	command.LeaveRunning = strings.EqualFold(s.setting("Type"), "forking") || killMode == "process" || killMode == "none"
	steps := []flow.Step{{ID: "command", Spec: command, Timeout: s.timeout()}}
	s.noteLeftOut()
	if s.obstacles == nil {
		return steps
	}
	reasons := strings.Join(s.obstacles, " ")
	c.note(where, "A placeholder ahead of the command blocks publishing. %s", reasons)
	guard := flow.Step{ID: "check", Spec: &placeholderstep.Placeholder{Was: "part of a systemd service", Note: reasons}, Next: []string{"command"}}
	return append([]flow.Step{guard}, steps...)
}

func (s *service) setting(name string) string { return s.value("service", name) }

func (s *service) obstruct(format string, args ...any) {
	const most = 5
	if reason := fmt.Sprintf(format, args...); len(s.obstacles) < most && !slices.Contains(s.obstacles, reason) {
		s.obstacles = append(s.obstacles, reason)
	}
}

func (s *service) expand(text string) string {
	expanded, unknown := s.specifiers.expand(text)
	if unknown != "" {
		s.obstruct("The file does not say what %s stands for; write that out.", unknown)
	}
	return expanded
}

func (s *service) account() string {
	named := s.expand(s.setting("User"))
	if dynamic, _ := notation.Switch(s.setting("DynamicUser")); dynamic {
		s.note(s.place, "systemd made an account for each run (DynamicUser). Here it runs as %s.", title(cmp.Or(named, "nobody")))
		return cmp.Or(named, "nobody")
	}
	if named != "" || strings.HasPrefix(s.path, "/") && !s.belongsToUser() {
		return cmp.Or(named, "root")
	}
	s.NeedsUser = true
	if !s.belongsToUser() && s.user == "" {
		s.note(s.place, "The file does not show whose service it is, so it runs as the account that started Belfry. A system service ran as root.")
	}
	return s.user
}

// folder gives one within the account's home as a relative path, which a command reads from there.
func (s *service) folder() string {
	folder := strings.TrimPrefix(s.setting("WorkingDirectory"), "-")
	inHome := s.specifiers['h'] == "" && (folder == "%h" || strings.HasPrefix(folder, "%h/"))
	switch {
	case folder == "~", folder == "" && s.belongsToUser():
		return ""
	case inHome:
		return s.expand(strings.TrimLeft(folder[len("%h"):], "/"))
	}
	return cmp.Or(s.expand(folder), "/")
}

var variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

func (s *service) environment() map[string]string {
	env := map[string]string{}
	for _, assignments := range s.values("service", "Environment") {
		for _, word := range s.words(assignments) {
			name, value, isAssignment := strings.Cut(word.text, "=")
			if isAssignment && variableName.MatchString(name) {
				env[name] = literal(s.expand(value))
			} else {
				s.note(s.place, "Part of Environment is not NAME=value, and is left out, as systemd leaves it out.")
			}
		}
	}
	return env
}

func (s *service) timeout() string {
	// For a service that is not one shot, the limit on starting ends when its program has begun.
	limits := []string{"runtimemaxsec"}
	if kind := strings.ToLower(s.setting("Type")); kind == "oneshot" || kind == "forking" {
		limits = []string{"timeoutsec", "timeoutstartsec"}
	}
	var limit time.Duration
	for _, directive := range s.sections["service"] {
		if !slices.Contains(limits, strings.ToLower(directive.Name)) {
			continue
		}
		var err error
		limit, err = notation.TimeSpan(directive.Value)
		if err != nil && directive.Value != "" && !strings.EqualFold(directive.Value, "infinity") {
			s.note(s.place, "%s is left out: %v.", directive.Name, err)
		}
	}
	return timeoutOf(limit)
}

func (s *service) noteLeftOut() {
	leftOut := map[string]bool{}
	for _, directive := range s.sections["service"] {
		switch name := strings.ToLower(directive.Name); {
		case slices.Contains(carriedOver, name):
		case name == "rootdirectory" || name == "rootimage":
			s.obstruct("It ran within another root (%s), so its paths mean something else here.", directive.Name)
		case strings.Contains(name, "credential"):
			s.obstruct("systemd gave it credentials (%s); give the command secrets in their place.", title(directive.Name))
		default:
			leftOut[title(directive.Name)] = true
		}
	}
	if len(leftOut) > 0 {
		s.note(s.place, "These settings of the service are not carried over: %s. To keep them, make the command systemctl start --wait and the service's name.",
			listOf(leftOut))
	}
}
