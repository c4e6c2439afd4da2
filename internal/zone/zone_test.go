package zone

import (
	"archive/zip"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func mustLoad(t *testing.T, name string) *time.Location {
	t.Helper()
	loc, err := Load(name)
	if err != nil {
		t.Fatal(err)
	}
	return loc
}

func utc(text string) time.Time {
	t, err := time.Parse("2006-01-02 15:04", text)
	if err != nil {
		panic(err)
	}
	return t
}

func TestLoadForgivesSpelling(t *testing.T) {
	for typed, want := range map[string]string{
		"": "UTC", " utc ": "UTC", "america/new york": "America/New_York",
		"ASIA/CALCUTTA\n": "Asia/Calcutta", "etc/gmt+5": "Etc/GMT+5",
	} {
		if got := mustLoad(t, typed).String(); got != want {
			t.Errorf("Load(%q) = %s, want %s", typed, got, want)
		}
	}
	for alias, want := range map[string]string{"asia/calcutta": "Asia/Kolkata", "Zulu": "UTC", "": "UTC"} {
		if got := Canonical(alias); got != want {
			t.Errorf("Canonical(%q) = %s, want %s", alias, got, want)
		}
	}
}

func TestUnknownNamesAreRefusedWithAHint(t *testing.T) {
	for typed, hint := range map[string]string{
		"Local": "IANA name", "../zone.tab": "IANA name", "zone.tab": "IANA name", "UTC+2": "IANA name",
		"London": "Europe/London", "Asia/Mumbai": "Asia/Kolkata", "PST": "America/Los_Angeles",
	} {
		if _, err := Load(typed); err == nil || !strings.Contains(err.Error(), hint) {
			t.Errorf("Load(%q): %v, want a mention of %s", typed, err, hint)
		}
	}
}

func TestResolveAgreesWithTheClocksAtEveryChange(t *testing.T) {
	changes := 0
	for _, name := range current().names {
		loc := mustLoad(t, name)
		for c, ok := NextChange(utc("2024-01-01 00:00"), loc); ok && c.At.Year() <= 2042; c, ok = NextChange(c.At, loc) {
			changes++
			for _, step := range []time.Duration{-time.Second, 0, c.Shift().Abs() - time.Second, c.Shift().Abs()} {
				instant := c.At.Add(step)
				want := instant
				if step >= 0 && step < -c.Shift() {
					want = instant.Add(c.Shift())
				}
				if got, gap := Resolve(Wall(instant, loc), loc); gap || !got.Equal(want) {
					t.Fatalf("%s: %v resolves to %v (gap %v), want %v", name, instant, got, gap, want)
				}
			}
			if c.Shift() > 0 {
				if got, gap := Resolve(Wall(c.At, loc).Add(-time.Second), loc); !gap || !got.Equal(c.At) {
					t.Fatalf("%s: the gap at %v resolves to %v (gap %v)", name, c.At, got, gap)
				}
			}
		}
	}
	if changes < 5000 {
		t.Errorf("saw only %d changes", changes)
	}
}

func TestDataIsNewerThanGos(t *testing.T) {
	if got := utc("2027-01-15 12:00").In(mustLoad(t, "America/Vancouver")).Format("-07:00"); got != "-07:00" {
		t.Errorf("got %s with data %s", got, Version())
	}
	if c, ok := NextChange(utc("2027-01-01 00:00"), mustLoad(t, "Asia/Kathmandu")); ok {
		t.Errorf("Kathmandu changes its clocks: %v", c)
	}
}

func TestSearch(t *testing.T) {
	now := utc("2027-01-15 12:00")
	for query, want := range map[string]string{
		"kolk": "Asia/Kolkata", "calcutta": "Asia/Kolkata", "India": "Asia/Kolkata", "mumbai": "Asia/Kolkata",
		"+5:30": "Asia/Kolkata", "UTC+0545": "Asia/Kathmandu", "gmt -8": "America/Los_Angeles",
		"new york": "America/New_York", "America/New_Y": "America/New_York", "US/Pacific": "America/Los_Angeles",
		"São Paulo": "America/Sao_Paulo", "germany": "Europe/Berlin", "utc": "UTC", "Etc/GMT+5": "Etc/GMT+5",
		"NYC": "America/New_York", "New York City": "America/New_York", "new york, NY": "America/New_York", "ET": "America/New_York",
		"LA": "America/Los_Angeles", "L.A.": "America/Los_Angeles", "SF": "America/Los_Angeles", "Washington, D.C.": "America/New_York",
		"Pacific Standard Time": "America/Los_Angeles", "Eastern Daylight Time": "America/New_York", "Central Standard Time": "America/Chicago",
		"Paris, France": "Europe/Paris", "Panama City": "America/Panama", "London time": "Europe/London", "St. Louis": "America/Chicago",
		"HKT": "Asia/Hong_Kong", "NZDT": "Pacific/Auckland", "koln": "Europe/Berlin", "India Standard Time": "Asia/Kolkata",
	} {
		if found := Search(query, now); len(found) == 0 || found[0].Name != want {
			t.Errorf("Search(%q) = %v, want %s first", query, found[:min(3, len(found))], want)
		}
	}
	if got := Search("calcutta", now)[0]; got.Label() != "Asia/Kolkata (UTC+05:30)" || got.Matched != "Asia/Calcutta" || got.Country != "India" {
		t.Errorf("got %+v", got)
	}
	if none, all := Search("qqqq", now), Search("", now); len(none) != 0 || len(all) < 400 {
		t.Errorf("found %d for nonsense and %d in all", len(none), len(all))
	}
}

func TestEveryNicknameFindsItsZone(t *testing.T) {
	for name, known := range nicknames {
		for nickname := range strings.SplitSeq(known, ",") {
			if !slices.ContainsFunc(current().matches(nickname), func(m match) bool { return m.place.name == name }) {
				t.Errorf("%q does not find %s", nickname, name)
			}
		}
	}
}

func TestUseTakesAnOperatorsData(t *testing.T) {
	t.Cleanup(func() { supplied.Store(nil) })
	folder := t.TempDir()
	if err := Use(folder); err == nil || !strings.Contains(err.Error(), "tzdata.zi") {
		t.Fatalf("an empty folder: %v", err)
	}
	if err := os.CopyFS(folder, embedded().files); err != nil {
		t.Fatal(err)
	}
	tokyo, _ := fs.ReadFile(embedded().files, "Asia/Tokyo")
	index, _ := fs.ReadFile(embedded().files, "tzdata.zi")
	for name, data := range map[string]string{
		"Europe/Paris": string(tokyo), "tzdata.zi": strings.Replace(string(index), Version(), "2099z", 1),
	} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(data), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if err := Use(folder); err != nil {
		t.Fatal(err)
	}
	if got := utc("2027-01-15 12:00").In(mustLoad(t, "Europe/Paris")).Format("-07:00"); got != "+09:00" || Version() != "2099z" {
		t.Errorf("got %s with data %s", got, Version())
	}
}

// BenchmarkStart is what the zone data adds to start-up.
func BenchmarkStart(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		files, err := zip.NewReader(strings.NewReader(archive), int64(len(archive)))
		if err != nil {
			b.Fatal(err)
		}
		if _, err := open(files); err != nil {
			b.Fatal(err)
		}
	}
}
