package zone

import (
	"io/fs"
	"maps"
	"slices"
	"strings"

	"belfry/internal/format"
)

// A place is a zone that the picker offers, with the words that find it.
type place struct {
	name, country string
	// terms begin with the city and the name.
	terms []term
}

type term struct {
	shown, folded string
	// weight orders equally close matches: the lighter comes first.
	weight int
}

const (
	byName = iota
	byNickname
	byCountry
	byAlias
	byRegion
)

func (db *database) readPlaces() []place {
	countries := map[string]string{}
	for _, row := range db.table("iso3166.tab", 2) {
		countries[row[0]] = row[1]
	}
	rows := map[string][]string{"UTC": nil}
	for _, row := range db.table("zone.tab", 3) {
		rows[row[2]] = row
	}
	aliases := map[string][]string{}
	for _, alias := range slices.Sorted(maps.Keys(db.links)) {
		if _, listed := rows[alias]; !listed {
			aliases[db.links[alias]] = append(aliases[db.links[alias]], alias)
		}
	}
	var places []place
	for _, name := range slices.Sorted(maps.Keys(rows)) {
		p := place{name: name}
		p.add(byName, lastPart(name), name)
		if known, ok := nicknames[name]; ok {
			p.add(byNickname, strings.Split(known, ",")...)
		}
		p.add(byAlias, aliases[db.target(name)]...)
		if row := rows[name]; row != nil {
			p.country = countries[row[0]]
			p.add(byCountry, p.country, row[0])
			p.add(byRegion, row[3:]...)
		}
		places = append(places, p)
	}
	return places
}

func (p *place) add(weight int, texts ...string) {
	for _, text := range texts {
		p.terms = append(p.terms, term{shown: text, folded: format.SearchWords(text), weight: weight})
	}
}

// table returns the rows of a tab-separated file. Without the file, search just knows less.
func (db *database) table(name string, columns int) [][]string {
	data, _ := fs.ReadFile(db.files, name)
	var rows [][]string
	for line := range strings.Lines(string(data)) {
		if row := strings.Split(strings.TrimSpace(line), "\t"); line[0] != '#' && len(row) >= columns {
			rows = append(rows, row)
		}
	}
	return rows
}
