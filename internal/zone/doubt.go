package zone

import (
	"fmt"
	"strconv"
	"strings"
)

const (
	minute = 60
	hour   = 60 * minute
)

// usualZones holds, by standard offset, the zone that most people who give that offset are in.
var usualZones = map[int]string{
	-10 * hour:            "Pacific/Honolulu",
	-9 * hour:             "America/Anchorage",
	-8 * hour:             "America/Los_Angeles",
	-7 * hour:             "America/Denver",
	-6 * hour:             "America/Chicago",
	-5 * hour:             "America/New_York",
	-4 * hour:             "America/Halifax",
	-(3*hour + 30*minute): "America/St_Johns",
	-3 * hour:             "America/Sao_Paulo",
	1 * hour:              "Europe/Berlin",
	2 * hour:              "Europe/Athens",
	3 * hour:              "Europe/Istanbul",
	3*hour + 30*minute:    "Asia/Tehran",
	4 * hour:              "Asia/Dubai",
	4*hour + 30*minute:    "Asia/Kabul",
	5 * hour:              "Asia/Karachi",
	5*hour + 30*minute:    "Asia/Kolkata",
	5*hour + 45*minute:    "Asia/Kathmandu",
	6 * hour:              "Asia/Dhaka",
	6*hour + 30*minute:    "Asia/Yangon",
	7 * hour:              "Asia/Bangkok",
	8 * hour:              "Asia/Singapore",
	9 * hour:              "Asia/Tokyo",
	9*hour + 30*minute:    "Australia/Adelaide",
	10 * hour:             "Australia/Sydney",
	11 * hour:             "Pacific/Noumea",
	12 * hour:             "Pacific/Auckland",
}

// A Doubt is why a valid name is probably not the zone that its author meant.
type Doubt struct {
	Text string
	// Meant lists the zones to use in its place, the likeliest first.
	Meant []string
}

// DoubtAbout reports whether a zone's name misleads, as EST and Etc/GMT+2 do.
func DoubtAbout(name string) (Doubt, bool) {
	switch name {
	case "EST":
		return winterAllYear(name, -5*hour), true
	case "MST":
		return winterAllYear(name, -7*hour), true
	}
	written, isFixed := strings.CutPrefix(name, "Etc/")
	offset, signed := signedOffset(written)
	city := usualZones[offset]
	// Hardly anyone lives at UTC-02:00, so Etc/GMT-2 is meant as it is.
	if !isFixed || !signed || city == "" {
		return Doubt{}, false
	}
	text := fmt.Sprintf("%s is %s, because the sign in such names is reversed. For %s, %s.",
		name, FormatOffset(-offset), FormatOffset(offset), offsetAdvice(offset))
	return Doubt{Text: text, Meant: []string{city, fixedZone(offset)}}, true
}

func winterAllYear(name string, offset int) Doubt {
	city := usualZones[offset]
	text := fmt.Sprintf("%s is %s all year, so in summer its runs come an hour late by the clocks in %s. To follow those, use %s.",
		name, FormatOffset(offset), lastPart(city), city)
	return Doubt{Text: text, Meant: []string{city}}
}

// offsetAdvice says what to use for an offset, or is "" if no zone is known for it.
func offsetAdvice(offset int) string {
	city := usualZones[offset]
	fixed := fixedZone(offset)
	switch {
	case city != "" && fixed != "":
		return fmt.Sprintf("use your city, such as %s, or %s to keep that offset all year", city, fixed)
	case city != "":
		return "use your city, such as " + city
	case fixed != "":
		return "use " + fixed
	}
	return ""
}

// fixedZone names the zone that has an offset all year, or is "". IANA's names count hours west.
func fixedZone(offset int) string {
	switch {
	case offset == 0:
		return "UTC"
	case offset%hour != 0 || offset < -12*hour || offset > 14*hour:
		return ""
	}
	return fmt.Sprintf("Etc/GMT%+d", -offset/hour)
}

// signedOffset reads "GMT+2", "UTC-03:30" or "+0200" as seconds east of UTC.
func signedOffset(text string) (int, bool) {
	parts := offsetParts(text)
	if parts == nil || parts[1] == "" {
		return 0, false
	}
	hours, _ := strconv.Atoi(parts[2])
	minutes, _ := strconv.Atoi(parts[3])
	if minutes >= 60 {
		return 0, false
	}
	offset := hours*hour + minutes*minute
	if parts[1] != "+" {
		return -offset, true
	}
	return offset, true
}
