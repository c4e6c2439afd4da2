package zone

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"belfry/internal/format"
)

// Find returns the zones that a text names exactly, best first: by IANA or Windows name, city,
// country, abbreviation or signed offset. EST is New York's time, as people mean it.
func Find(text string) []string {
	db := current()
	if offset, ok := signedOffset(text); ok {
		name := cmp.Or(fixedZone(offset), usualZones[offset])
		if name == "" {
			return nil
		}
		return []string{name}
	}
	if strings.Contains(text, "/") {
		if proper, ok := db.names[foldName(text)]; ok {
			return []string{proper}
		}
	}
	words := format.SearchWords(text)
	if found := db.byWords()[words]; found != nil {
		return slices.Clone(found)
	}
	if name, ok := FromWindows(text); ok {
		return []string{name}
	}
	if proper, ok := db.names[foldName(text)]; ok {
		return []string{proper}
	}
	for _, addition := range []string{"standard ", "daylight ", "summer ", " timezone", " zone", " time"} {
		words = strings.Replace(words, addition, "", 1)
		if found := db.byWords()[words]; found != nil {
			return slices.Clone(found)
		}
	}
	return nil
}

// indexPlaces keeps, for each term, the zones that it names in the most direct way.
func (db *database) indexPlaces() map[string][]string {
	index := map[string][]string{}
	weights := map[string]int{}
	for _, p := range db.places() {
		for _, t := range p.terms {
			// A country's code is too often a word: "at", "in", "to".
			if t.weight > byCountry || t.weight == byCountry && len(t.folded) <= 2 {
				continue
			}
			best, known := weights[t.folded]
			if !known || t.weight < best {
				weights[t.folded] = t.weight
				index[t.folded] = []string{p.name}
			} else if t.weight == best && !slices.Contains(index[t.folded], p.name) {
				index[t.folded] = append(index[t.folded], p.name)
			}
		}
	}
	for _, names := range index {
		slices.SortStableFunc(names, func(a, b string) int { return obscurity(a) - obscurity(b) })
	}
	return index
}

// obscurity is 0 for a zone with nicknames, which is one that many people live in.
func obscurity(name string) int { return 1 - min(1, len(nicknames[name])) }

var windowsZones = sync.OnceValue(func() map[string]string {
	zones := map[string]string{}
	for _, pair := range windowsNames {
		zones[format.SearchWords(pair[0])] = pair[1]
	}
	return zones
})

// windowsLabel matches what Windows shows in its own list: "(UTC+01:00) Amsterdam, Berlin, Bern".
var windowsLabel = regexp.MustCompile(`(?i)^\s*\((?:UTC|GMT) ?(?:[+\-−]\d\d[:.]\d\d)?\) *([^,(]+)`)

// FromWindows returns the zone for one of Windows' names, such as "W. Europe Standard Time",
// or for the label that Windows shows for it.
func FromWindows(name string) (string, bool) {
	if label := windowsLabel.FindStringSubmatch(name); label != nil {
		found := Find(label[1])
		if len(found) == 0 {
			return "", false
		}
		return found[0], true
	}
	words := format.SearchWords(name)
	for _, season := range []string{" daylight ", " summer "} {
		words = strings.Replace(words, season, " standard ", 1)
	}
	found, ok := windowsZones()[words]
	return found, ok
}
