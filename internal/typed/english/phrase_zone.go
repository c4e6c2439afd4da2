package english

import (
	"slices"
	"strings"
	"time"

	"belfry/internal/zone"
)

// sharedAbbreviations are each in daily use in several parts of the world.
var sharedAbbreviations = map[string][]string{
	"CST": {"America/Chicago", "Asia/Shanghai"},
	"IST": {"Asia/Kolkata", "Asia/Jerusalem", "Europe/Dublin"},
}

// everydayWords name zones only when written with capitals.
const everydayWords = "west|east|art|wake|cat|eat|wet|met|center|general|jersey|turkey|christmas|easter"

// zonePhrase reads "UTC", "Europe/Paris", "in Tokyo", "Pacific Time" and "+02:00".
func zonePhrase(p *parser) phrase {
	// Many words name some place, so one counts only where a zone is expected.
	before := p.peek(-1)
	expected := before.kind == numberToken || oneOf(before.word, "am|pm|noon|midnight|oclock|(|[|hour")
	expected = p.accept("in? the? timezone|tz|zone :|=?", "in|on the?") || expected
	start := p.at
	if p.peek(0).glued && before.digits() > 0 && p.accept("z") {
		return zoneOf("Z", []string{"UTC"})
	}
	first := p.peek(0)
	isOffset := oneOf(first.word, "+|-") && p.peek(1).glued && p.peek(1).digits() >= 2 && before.digits() > 0
	if !isOffset && (first.kind != wordToken || wordLength(first.word) < 2 || oneOf(first.word, "and|at|on|in|to|every|from|the|until")) {
		return phrase{}
	}
	for end := min(start+longestName, len(p.tokens)); end > start; end-- {
		p.at = end
		if last := p.peek(-1); p.peek(0).glued && p.sees("/|_|-|:") && p.peek(1).glued || last.kind == wordToken && wordLength(last.word) == 0 {
			continue
		}
		name := p.since(start)
		announced := expected || strings.Contains(name, "/") || oneOf(p.peek(-1).word, "time|timezone") || oneOf(first.word, "utc|gmt")
		if !announced && name != strings.ToUpper(name) && (p.peek(0).kind != endToken || name == strings.ToLower(name)) || strings.ContainsAny(name, ",;()") {
			continue
		}
		if oneOf(name, everydayWords) {
			continue
		}
		zones := zone.Find(name)
		switch {
		case isOffset:
			zones = zone.Find("UTC" + name)
		case sharedAbbreviations[strings.ToUpper(name)] != nil:
			zones = sharedAbbreviations[strings.ToUpper(name)]
		case zones == nil && oneOf(strings.ToLower(name), "eastern|central|mountain|pacific"):
			zones = zone.Find(name + " time")
		}
		if len(zones) > 0 {
			p.accept("local? time|timezone")
			return zoneOf(name, zones)
		}
	}
	return phrase{}
}

// sameClocks reports whether two zones agree in every week of the coming year.
func sameClocks(a, b string, now time.Time) bool {
	first, errFirst := zone.Load(a)
	other, errOther := zone.Load(b)
	if errFirst != nil || errOther != nil {
		return false
	}
	for weeks := range 53 {
		if at := now.AddDate(0, 0, 7*weeks); !zone.Wall(at, first).Equal(zone.Wall(at, other)) {
			return false
		}
	}
	return true
}

func zoneOf(name string, zones []string) phrase {
	return phrase{apply: func(c *clause) {
		chosen := zones[0]
		switch {
		case slices.Contains(zones, c.setting.Timezone) && name == strings.ToUpper(name) && len(name) > 2 && strings.HasSuffix(name, "T"):
			// An abbreviation that fits the trigger's own zone means that zone.
			chosen = c.setting.Timezone
		case slices.ContainsFunc(zones, func(other string) bool { return !sameClocks(chosen, other, c.setting.Now) }):
			chosen = zones[c.chooseOnce("zone "+name, name, len(zones), "can be more than one time zone")]
		}
		if c.trigger.Timezone != "" && c.trigger.Timezone != chosen {
			c.refuse("is a second time zone, and a trigger has one")
		}
		c.trigger.Timezone = chosen
		if !strings.EqualFold(name, chosen) {
			c.assume("%s is taken as the time zone %s.", quoted(name), chosen)
		}
	}}
}
