package calendar

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"belfry/internal/format"
)

// A Country is a built-in calendar: that of a country, a region, a country's banks or a market.
type Country struct {
	Code, Name string
	// CompleteUntil is the last year for which the data has all the holidays.
	CompleteUntil int
	// DecreedUntil is 0 unless the government moves days off year by year. It is then the last year that the data has those for.
	DecreedUntil int
	// otherNames has a bar between the further names that find it.
	otherNames string
}

// byCode is in order of code.
var byCode = sync.OnceValue(func() []Country {
	var countries []Country
	for line := range strings.Lines(embeddedFile("index")) {
		fields := strings.Split(strings.TrimSpace(line), "\t")
		countries = append(countries, Country{
			Code: fields[0], Name: fields[1], otherNames: fields[2], CompleteUntil: number(fields[3]), DecreedUntil: number(fields[4]),
		})
	}
	return countries
})

// otherCodes leads from codes that people also use, such as India's before 2023, to those of the data.
var otherCodes = map[string]string{"uk": "gb", "in-ct": "in-cg", "in-or": "in-od", "in-tg": "in-ts", "in-ut": "in-uk"}

// Countries lists the built-in calendars by code. The caller must not change it.
func Countries() []Country { return byCode() }

// FindCountry takes a code in any case.
func FindCountry(code string) (Country, bool) {
	code = strings.ToLower(strings.TrimSpace(code))
	code = cmp.Or(otherCodes[code], code)
	index, found := slices.BinarySearchFunc(byCode(), code, func(c Country, code string) int { return strings.Compare(c.Code, code) })
	if !found {
		return Country{}, false
	}
	return byCode()[index], true
}

var builtins sync.Map // code → *Calendar

// Builtin returns a built-in calendar by its code, in any case.
func Builtin(code string) (*Calendar, bool) {
	country, ok := FindCountry(code)
	if !ok {
		return nil, false
	}
	c, ok := builtins.Load(country.Code)
	if !ok {
		c, _ = builtins.LoadOrStore(country.Code, &Calendar{public: CurrentEdition().table(country)})
	}
	return c.(*Calendar), true
}

// isPart reports whether it is a region or the banks of a country.
func (c Country) isPart() bool { return strings.Contains(c.Code, "-") }

// terms holds, for each of Countries, the words that find it.
var terms = sync.OnceValue(func() [][]string {
	all := make([][]string, len(byCode()))
	for i, c := range byCode() {
		for _, name := range append([]string{c.Code, c.Name}, strings.Split(c.otherNames, "|")...) {
			if name != "" {
				all[i] = append(all[i], format.SearchWords(name))
			}
		}
	}
	return all
})

// Find returns the code of the one built-in calendar that a name such as "UK", "Bavaria" or "US banks" stands for.
// A country goes before a region of the same name.
func Find(name string) (code string, ok bool) {
	if country, ok := FindCountry(name); ok {
		return country.Code, true
	}
	words := format.SearchWords(name)
	var parts []string
	for i, country := range byCode() {
		if !slices.Contains(terms()[i], words) {
			continue
		}
		if !country.isPart() {
			return country.Code, true
		}
		parts = append(parts, country.Code)
	}
	if len(parts) != 1 {
		return "", false
	}
	return parts[0], true
}

// Search finds built-in calendars by the beginnings of the words in their codes and names, best first.
// An empty query lists them all by name.
func Search(query string) []Country {
	type ranked struct {
		country Country
		name    string
		rank    int
	}
	words := format.SearchWords(query)
	var matches []ranked
	for i, country := range byCode() {
		if rank, ok := rankOf(terms()[i], words); ok {
			if country.isPart() {
				rank++
			}
			matches = append(matches, ranked{country, terms()[i][1], rank})
		}
	}
	slices.SortFunc(matches, func(a, b ranked) int { return cmp.Or(a.rank-b.rank, strings.Compare(a.name, b.name)) })
	found := make([]Country, len(matches))
	for i, m := range matches {
		found[i] = m.country
	}
	return found
}

// rankOf gives 0 for a whole term, 2 for the beginning of one, and 4 for words that begin anywhere.
func rankOf(terms []string, query string) (rank int, ok bool) {
	if slices.Contains(terms, query) {
		return 0, true
	}
	if slices.ContainsFunc(terms, func(term string) bool { return strings.HasPrefix(term, query) }) {
		return 2, true
	}
	all := " " + strings.Join(terms, " ")
	for word := range strings.FieldsSeq(query) {
		if !strings.Contains(all, " "+word) {
			return 0, false
		}
	}
	return 4, true
}

// Suggestion says which built-in calendar a wrong name may mean, or is "".
func Suggestion(name string) string {
	code, _ := Find(name)
	country, ok := FindCountry(code)
	if !ok {
		return ""
	}
	return "did you mean " + country.Code + " (" + country.Name + ")?"
}
