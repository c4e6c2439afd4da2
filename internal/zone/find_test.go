package zone

import (
	"slices"
	"strings"
	"testing"
	"time"
)

func TestFindTakesOnlyWholeNames(t *testing.T) {
	for text, want := range map[string]string{
		"new york": "America/New_York", "EST": "America/New_York", "Eastern Standard Time": "America/New_York", "eastern time": "America/New_York",
		"São Paulo": "America/Sao_Paulo", "london time": "Europe/London", "europe/kiev": "Europe/Kiev", "Japan": "Asia/Tokyo",
		"W. Europe Standard Time": "Europe/Berlin", "GMT Standard Time": "Europe/London", "utc": "UTC", "GMT": "UTC",
		"GMT+2": "Etc/GMT-2", "UTC-08:00": "Etc/GMT+8", "+05:30": "Asia/Kolkata", "Etc/GMT+2": "Etc/GMT+2", "CET": "Europe/Berlin Europe/Paris",
		"": "", "at": "", "in": "", "new": "", "time": "", "9": "", "GMT+25": "", "lond": "",
	} {
		if got := strings.Join(Find(text), " "); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestEveryWindowsNameIsRefusedWithItsZone(t *testing.T) {
	now := time.Date(2027, 1, 15, 0, 0, 0, 0, time.UTC)
	labels := [][2]string{{"(UTC+01:00) Amsterdam, Berlin, Bern", "Europe/Amsterdam"}, {"(UTC-05:00) Eastern Time (US & Canada)", "America/New_York"}}
	for _, pair := range slices.Concat(windowsNames, labels) {
		if _, err := Load(pair[1]); err != nil {
			t.Error(err)
		}
		if _, err := Load(strings.ToUpper(pair[0])); err == nil || !strings.Contains(err.Error(), "did you mean "+pair[1]+"?") {
			t.Errorf("%s: got %v", pair[0], err)
		}
		if found := Search(pair[0], now); len(found) == 0 || found[0].Name != pair[1] {
			t.Errorf("a search for %s gives %v", pair[0], found)
		}
	}
}

func TestAnOffsetIsRefusedWithZonesThatHaveIt(t *testing.T) {
	for name, says := range map[string]string{
		"GMT+2": "Europe/Athens, or Etc/GMT-2", "utc -5": "America/New_York, or Etc/GMT+5", "+05:30": "Asia/Kolkata", "UTC+14": "use Etc/GMT-14",
	} {
		if _, err := Load(name); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	for offset, name := range usualZones {
		loc, _ := Load(name)
		_, january := time.Date(2027, 1, 15, 0, 0, 0, 0, loc).Zone()
		_, july := time.Date(2027, 7, 15, 0, 0, 0, 0, loc).Zone()
		if min(january, july) != offset {
			t.Errorf("%s is not at %s", name, FormatOffset(offset))
		}
	}
}

func TestNamesThatMisleadAreDoubted(t *testing.T) {
	for name, want := range map[string]string{
		"EST": "America/New_York", "MST": "America/Denver", "Etc/GMT+2": "Europe/Athens Etc/GMT-2", "Etc/GMT-5": "America/New_York Etc/GMT+5",
		"Etc/GMT-2": "", "Etc/GMT+0": "", "EST5EDT": "", "CET": "", "HST": "", "UTC": "", "America/Panama": "",
	} {
		doubt, doubted := DoubtAbout(name)
		if got := strings.Join(doubt.Meant, " "); got != want || doubted != (want != "") {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
		for _, meant := range doubt.Meant {
			if !strings.Contains(doubt.Text, meant) {
				t.Errorf("%q does not name %s", doubt.Text, meant)
			}
		}
	}
}
