package zone

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"belfry/internal/format"
)

// An Entry is a zone as a picker lists it.
type Entry struct {
	Name    string
	Country string
	// Offset is in seconds east of UTC, at the moment of the search.
	Offset int
	// Matched is the alias, city or region that found the entry, unless its name or country did.
	Matched string
}

// Label reads "Asia/Kolkata (UTC+05:30)".
func (e Entry) Label() string { return e.Name + " (" + FormatOffset(e.Offset) + ")" }

// Search finds zones by name, city, country, alias or current offset ("+5:30", "UTC-8"), best first.
// An empty query lists them all.
func Search(query string, now time.Time) []Entry {
	db := current()
	wanted, byOffset := parseOffset(query)
	if byOffset {
		query = ""
	}
	if meant, ok := FromWindows(query); ok {
		query = meant
	}
	var entries []Entry
	for _, m := range db.matches(query) {
		loc, err := Load(m.place.name)
		if err != nil {
			continue
		}
		entry := Entry{Name: m.place.name, Country: m.place.country}
		_, entry.Offset = now.In(loc).Zone()
		if m.term.weight != byName && m.term.weight != byCountry {
			entry.Matched = m.term.shown
		}
		if !byOffset || wanted(entry.Offset) {
			entries = append(entries, entry)
		}
	}
	// Names that belong to no country, such as Etc/GMT+5, are offered to those who type them.
	if loc, err := Load(query); err == nil && len(entries) == 0 && query != "" {
		_, offset := now.In(loc).Zone()
		entries = append(entries, Entry{Name: loc.String(), Offset: offset})
	}
	return entries
}

type match struct {
	place *place
	term  term
	rank  int
}

// People add words to a place, as in "Pacific Standard Time", "Panama City" and "Austin, TX".
var additions = []*regexp.Regexp{
	regexp.MustCompile(`(?i)\s(standard|daylight|summer)\b`),
	regexp.MustCompile(`(?i)\s(city|time|zone|timezone)\b`),
	regexp.MustCompile(`,.*`),
}

// matches leaves out one kind of addition after another until something is found.
func (db *database) matches(query string) []match {
	found := db.matchWords(format.SearchWords(query))
	for _, addition := range additions {
		query = addition.ReplaceAllString(query, "")
		if words := format.SearchWords(query); found == nil && words != "" {
			found = db.matchWords(words)
		}
	}
	return found
}

func (db *database) matchWords(query string) []match {
	places := db.places()
	var found []match
	for i := range places {
		best := match{rank: -1}
		for _, t := range places[i].terms {
			if closeness, ok := compare(t.folded, query); ok {
				if rank := closeness*10 + t.weight; best.rank < 0 || rank < best.rank {
					best = match{place: &places[i], term: t, rank: rank}
				}
			}
		}
		if best.place != nil {
			found = append(found, best)
		}
	}
	slices.SortStableFunc(found, func(a, b match) int {
		return cmp.Or(a.rank-b.rank, obscurity(a.place.name)-obscurity(b.place.name))
	})
	return found
}

// compare gives 0 for the same words, 1 for their beginning, 2 for a later word and 3 for any part.
func compare(text, query string) (closeness int, ok bool) {
	switch at := strings.Index(text, query); {
	case at < 0:
		return 0, false
	case text == query || query == "":
		return 0, true
	case at == 0:
		return 1, true
	case strings.Contains(text, " "+query):
		return 2, true
	}
	return 3, len(query) > 2
}

var offsetPattern = regexp.MustCompile(`^(?:utc|gmt)?([+\-−]?)(\d{1,2}?)(?::?(\d\d)|:)?$`)

// offsetParts returns the whole, the sign, the hours and the minutes, or nil.
func offsetParts(text string) []string {
	return offsetPattern.FindStringSubmatch(strings.ToLower(strings.Join(strings.Fields(text), "")))
}

// parseOffset reads an offset. With no sign it matches both; with no minutes, the whole hour.
func parseOffset(query string) (matches func(offset int) bool, ok bool) {
	parts := offsetParts(query)
	if parts == nil {
		return nil, false
	}
	hours, _ := strconv.Atoi(parts[2])
	minutes, _ := strconv.Atoi(parts[3])
	return func(offset int) bool {
		if parts[1] != "" && offset != 0 && (parts[1] == "+") != (offset > 0) {
			return false
		}
		size := max(offset, -offset) / 60
		return size/60 == hours && (parts[3] == "" || size%60 == minutes)
	}, true
}

// suggest returns the zone that a wrong name most likely means, or "".
func (db *database) suggest(name string) string {
	city := lastPart(name)
	if _, isOffset := parseOffset(city); isOffset || len(format.SearchWords(city)) < 3 {
		return ""
	}
	if found := db.matches(city); len(found) > 0 {
		return found[0].place.name
	}
	return ""
}
