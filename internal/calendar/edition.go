package calendar

import (
	"archive/zip"
	_ "embed" // for the archive
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"
)

// refresh/refresh.py writes these from the holidays package, whose licence is in data/LICENSE.
var (
	//go:embed data/holidays.zip
	archive string
	//go:embed data/editions.txt
	editionList string
)

var files = sync.OnceValue(func() fs.FS {
	reader, err := zip.NewReader(strings.NewReader(archive), int64(len(archive)))
	if err != nil {
		panic(fmt.Errorf("embedded holiday data: %w", err))
	}
	return reader
})

// An Edition is the holiday data of some release of Belfry. The earlier ones are kept so that a
// server which starts with new data can tell which runs that moves.
type Edition string

// FirstEdition is that of the release which did not yet store its edition.
const FirstEdition Edition = "first"

// editions is in order, and ends with the current one.
var editions = strings.Fields(editionList)

// CurrentEdition is the one that triggers go by.
func CurrentEdition() Edition { return Edition(editions[len(editions)-1]) }

// Known is false for the edition of a later release.
func (e Edition) Known() bool { return slices.Contains(editions, string(e)) }

type tableKey struct {
	edition Edition
	code    string
}

// tables holds the few that have been asked for.
var tables sync.Map // tableKey → *table

func (e Edition) table(country Country) *table {
	key := tableKey{e, country.Code}
	known, ok := tables.Load(key)
	if !ok {
		known, _ = tables.LoadOrStore(key, readTable(country, e.file(country.Code)))
	}
	return known.(*table)
}

// file returns the text that holds a calendar. An earlier edition keeps only the files that the next one changed.
func (e Edition) file(code string) string {
	family, _, _ := strings.Cut(code, "-")
	if e.Known() {
		for _, edition := range editions[slices.Index(editions, string(e)):] {
			if text, err := fs.ReadFile(files(), "earlier/"+edition+"/"+family); err == nil {
				return string(text)
			}
		}
	}
	return embeddedFile("current/" + family)
}

func embeddedFile(name string) string {
	text, err := fs.ReadFile(files(), name)
	if err != nil {
		panic(fmt.Errorf("embedded holiday data: %w", err))
	}
	return string(text)
}
