package english

import (
	"strings"

	"belfry/internal/zone"
)

// zonePhrase reads "UTC", "Europe/Paris", "in Tokyo", "Pacific Time" and "+02:00".
func zonePhrase(p *parser) phrase {
	// Many words name some place, so one counts only where a zone is expected.
	before := p.peek(-1)
	expected := before.kind == numberToken || oneOf(before.word, "am|pm|noon|midnight|oclock|(|[|hour")
	expected = p.accept("in? the? timezone|tz|zone :|=?", "in the?") || expected
	start := p.at
	if p.peek(0).glued && before.digits() > 0 && p.accept("z") {
		return zoneOf("Z", []string{"UTC"})
	}
	first := p.peek(0)
	isOffset := oneOf(p.text[first.start:first.end], "+|-") && p.peek(1).glued && p.peek(1).digits() >= 2 && before.digits() > 0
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
		if zones := zone.Find(name); len(zones) > 0 {
			p.accept("local? time|timezone")
			return zoneOf(name, zones)
		}
	}
	return phrase{}
}

func zoneOf(name string, zones []string) phrase {
	return phrase{apply: func(c *clause) {
		chosen := zones[0]
		if len(zones) > 1 {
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
