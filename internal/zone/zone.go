// Package zone knows time zones: their names, their offsets and their clock changes.
// It reads its own copy of the IANA data, never the host's, so every replica plans alike.
package zone

import (
	"archive/zip"
	_ "embed" // for the archive
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

//go:generate go run ./refresh /usr/share/zoneinfo tzdata.zip
//go:embed tzdata.zip
var archive string

// A database is one release of the zone data.
type database struct {
	files   fs.FS
	version string
	// names holds every zone and alias by its folded spelling.
	names map[string]string
	// links leads from an alias to its zone.
	links  map[string]string
	loaded sync.Map // name → *time.Location
	places func() []place
	// byWords leads from folded words to the zones that they name.
	byWords func() map[string][]string
}

var supplied atomic.Pointer[database]

var embedded = sync.OnceValue(func() *database {
	files, err := zip.NewReader(strings.NewReader(archive), int64(len(archive)))
	if err != nil {
		panic(fmt.Errorf("embedded zone data: %w", err))
	}
	db, err := open(files)
	if err != nil {
		panic(fmt.Errorf("embedded zone data: %w", err))
	}
	return db
})

func current() *database {
	if db := supplied.Load(); db != nil {
		return db
	}
	return embedded()
}

func open(files fs.FS) (*database, error) {
	index, err := fs.ReadFile(files, "tzdata.zi")
	if err != nil {
		return nil, err
	}
	db := &database{files: files, names: map[string]string{}, links: map[string]string{}}
	db.places = sync.OnceValue(db.readPlaces)
	db.byWords = sync.OnceValue(db.indexPlaces)
	for line := range strings.Lines(string(index)) {
		switch words := strings.Fields(line); {
		case len(words) == 3 && words[0] == "#" && words[1] == "version":
			db.version = words[2]
		case len(words) >= 2 && words[0] == "Z" && words[1] != "Factory":
			db.names[foldName(words[1])] = words[1]
		case len(words) == 3 && words[0] == "L":
			db.names[foldName(words[2])] = words[2]
			db.links[words[2]] = words[1]
		}
	}
	if db.version == "" {
		return nil, errors.New("tzdata.zi names no version")
	}
	return db, nil
}

// Use replaces the embedded data with a zoneinfo folder such as /usr/share/zoneinfo.
// Call it at start-up: locations loaded earlier keep the old data.
func Use(folder string) error {
	db, err := open(os.DirFS(folder))
	if err == nil {
		_, err = db.location("America/New_York")
	}
	if err != nil {
		return fmt.Errorf("%s is not a zoneinfo folder with tzdata.zi and compiled zones: %w", folder, err)
	}
	supplied.Store(db)
	return nil
}

// Version names the release in use, such as "2026f".
func Version() string { return current().version }

// Load returns the zone or alias of that name, in any case and with spaces for underscores.
// The location carries the proper spelling. An empty name is UTC.
func Load(name string) (*time.Location, error) {
	db := current()
	if loc, ok := db.loaded.Load(name); ok {
		return loc.(*time.Location), nil
	}
	folded := foldName(name)
	if folded == "" || folded == "utc" {
		return time.UTC, nil
	}
	proper, ok := db.names[folded]
	if !ok {
		return nil, db.unknown(strings.TrimSpace(name))
	}
	return db.location(proper)
}

// Canonical returns the zone that an alias stands for, or else the name properly spelt.
func Canonical(name string) string {
	loc, err := Load(name)
	if err != nil {
		return name
	}
	if target := current().target(loc.String()); target != "Etc/UTC" {
		return target
	}
	return "UTC"
}

// City returns the short name of a zone: "New York" for America/New_York.
func City(name string) string {
	if loc, err := Load(name); err == nil {
		name = loc.String()
	}
	// Etc/GMT+5 is five hours behind UTC, so its last part alone would mislead.
	if strings.HasPrefix(name, "Etc/GMT") {
		return name
	}
	return lastPart(name)
}

func lastPart(name string) string {
	return strings.ReplaceAll(name[strings.LastIndexByte(name, '/')+1:], "_", " ")
}

func (db *database) target(name string) string {
	if target, ok := db.links[name]; ok {
		return target
	}
	return name
}

func (db *database) location(name string) (*time.Location, error) {
	if loc, ok := db.loaded.Load(name); ok {
		return loc.(*time.Location), nil
	}
	data, err := fs.ReadFile(db.files, db.target(name))
	if err != nil {
		return nil, fmt.Errorf("read timezone %s: %w", name, err)
	}
	loc, err := time.LoadLocationFromTZData(name, data)
	if err != nil {
		return nil, fmt.Errorf("read timezone %s: %w", name, err)
	}
	first, _ := db.loaded.LoadOrStore(name, loc)
	return first.(*time.Location), nil
}

func (db *database) unknown(name string) error {
	if offset, ok := signedOffset(lastPart(name)); ok && offsetAdvice(offset) != "" {
		return fmt.Errorf("%.60q is an offset, not an IANA name; %s", name, offsetAdvice(offset))
	}
	if meant, ok := FromWindows(name); ok {
		return fmt.Errorf("unknown timezone %.60q; did you mean %s?", name, meant)
	}
	if guess := db.suggest(name); guess != "" {
		return fmt.Errorf("unknown timezone %.60q; did you mean %s?", name, guess)
	}
	return fmt.Errorf("unknown timezone %.60q; use an IANA name such as Europe/London", name)
}

func foldName(name string) string {
	return strings.ToLower(strings.Join(strings.Fields(name), "_"))
}
