package notation

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"belfry/internal/schedule"
	"belfry/internal/typed/reading"
)

// A Directive is one line of a systemd unit.
type Directive struct{ Name, Value string }

// Timer reads the directives of a unit's [Timer] section, as Read would.
func Timer(directives []Directive, setting reading.Setting) (reading.Reading, error) {
	return interpret(setting, func(d *draft) error {
		d.notation = systemd
		for _, directive := range directives {
			if err := d.readDirective(directive); err != nil {
				return err
			}
		}
		return nil
	})
}

var (
	// timeKeys are the directives that name times.
	timeKeys = strings.Fields("oncalendar onactivesec onbootsec onstartupsec onunitactivesec onunitinactivesec")
	// idleKeys are those that make no difference to when a timer's job runs here.
	idleKeys = strings.Fields("description documentation unit wantedby requires after partof accuracysec remainafterelapse")
	// otherKeys are the rest of the [Timer] section.
	otherKeys = strings.Fields("persistent randomizeddelaysec randomizedoffsetsec fixedrandomdelay wakesystem " +
		"onclockchange ontimezonechange deferreactivation")
)

func isTimerKey(key string) bool {
	key = strings.ToLower(key)
	return slices.Contains(timeKeys, key) || slices.Contains(idleKeys, key) || slices.Contains(otherKeys, key)
}

func startsTimer(l line) bool { return slices.Contains(timeKeys, strings.ToLower(l.key)) }

func (d *draft) readDirective(directive Directive) error {
	key := strings.ToLower(directive.Name)
	value := directive.Value
	switch {
	case slices.Contains(idleKeys, key):
	case value == "" && slices.Contains(timeKeys, key):
		// An empty one forgets all times above it.
		d.grids = nil
		d.trigger.Rules = nil
		d.trigger.Timezone = ""
		d.firstZone = ""
		d.onlyAtBoot = ""
	case key == "oncalendar":
		return d.readEvent(value)
	case key == "persistent":
		return d.readPersistent(value)
	case key == "onbootsec" || key == "onstartupsec":
		d.onlyAtBoot = directive.Name
		d.assume("%s is left out, as it counts from an event and not from a time.", directive.Name)
	case key == "randomizeddelaysec" || slices.Contains(timeKeys, key):
		return d.readTimerSpan(key, value)
	default:
		if on, isSwitch := Switch(value); on || !isSwitch {
			d.assume("%s has no counterpart here, and is left out.", directive.Name)
		}
	}
	return nil
}

func (d *draft) readPersistent(value string) error {
	on, ok := Switch(value)
	if !ok {
		return reading.Refuse(value, "Persistent is true or false, and not %.20q", value)
	}
	d.trigger.Missed = ""
	if on {
		d.trigger.Missed = string(schedule.MissedLatest)
	}
	return nil
}

func (d *draft) readTimerSpan(key, value string) error {
	length, err := TimeSpan(value)
	if err != nil {
		return err
	}
	period := ""
	if length > 0 || strings.HasPrefix(key, "onunit") {
		period, err = periodOf(value, length)
	}
	switch {
	case err != nil:
		return err
	case key == "randomizeddelaysec":
		d.trigger.Jitter = period
		return nil
	case key == "onactivesec":
		d.assume("OnActiveSec counts from publishing.")
		return d.addRule(schedule.Rule{Kind: "once", In: cmp.Or(period, "0s")})
	case key == "onunitinactivesec":
		d.assume("OnUnitInactiveSec counts from the end of a run. Here it counts from the start, so the pause is shorter.")
	}
	d.assume("It counts from publishing, so the first run is %s after that.", schedule.DurationWords(length))
	return d.addRule(schedule.Rule{Kind: "interval", Period: period, Measure: "started"})
}

// Switch reads systemd's words for yes and no.
func Switch(value string) (on, ok bool) {
	word := strings.ToLower(value)
	on = slices.Contains([]string{"1", "yes", "y", "true", "t", "on"}, word)
	return on, on || slices.Contains([]string{"0", "no", "n", "false", "f", "off"}, word)
}

var spanTerm = regexp.MustCompile(`^\s*(\d+(?:\.\d+)?|\.\d+)\s*([A-Za-zµμ]*)`)

// spanUnits are systemd's, whose year is 365.25 days and whose month is a twelfth of that.
var spanUnits = []struct {
	names  string
	length time.Duration
}{
	{"usec us µs μs", time.Microsecond}, {"msec ms", time.Millisecond}, {"seconds second sec s", time.Second},
	{"minutes minute min m", time.Minute}, {"hours hour hr h", time.Hour}, {"days day d", day}, {"weeks week w", 7 * day},
	{"months month M", 2629800 * time.Second}, {"years year y", 31557600 * time.Second},
}

// TimeSpan reads a length of time as systemd writes it, such as "1h 30min". A number alone is seconds.
func TimeSpan(text string) (time.Duration, error) {
	var total time.Duration
	for rest := strings.TrimSpace(text); ; {
		term := spanTerm.FindStringSubmatch(rest)
		if term == nil || spanUnit(term[2]) == 0 {
			return 0, reading.Refuse(text, "%.40q is not a length of time as systemd writes it, such as 1h 30min", text)
		}
		total = min(total+multiple(term[1], spanUnit(term[2])), longestPeriod+day)
		rest = rest[len(term[0]):]
		if rest == "" {
			return total, nil
		}
	}
}

func spanUnit(name string) time.Duration {
	for _, unit := range spanUnits {
		if slices.Contains(strings.Fields(unit.names), cmp.Or(name, "s")) {
			return unit.length
		}
	}
	return 0
}
