// Command refresh rebuilds the embedded zone archive from Debian's tzdata package:
//
//	apt-get install --only-upgrade tzdata
//	go run ./internal/zone/refresh /usr/share/zoneinfo internal/zone/tzdata.zip
//
// Debian's files list transitions up to 2037, which spares time.Location its slow path.
package main

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io/fs"
	"log"
	"os"
	"strings"
	"testing/fstest"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: refresh ZONEINFO-FOLDER ARCHIVE")
	}
	if err := refresh(os.DirFS(os.Args[1]), os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func refresh(source fs.FS, target string) error {
	rules, err := fs.ReadFile(source, "tzdata.zi")
	if err != nil {
		return fmt.Errorf("read the list of zones: %w", err)
	}
	index, zones := namesOnly(string(rules))
	files := fstest.MapFS{"tzdata.zi": {Data: index}}
	for _, name := range append(zones, "zone.tab", "iso3166.tab") {
		data, err := fs.ReadFile(source, name)
		if err != nil {
			return fmt.Errorf("read zone data: %w", err)
		}
		files[name] = &fstest.MapFile{Data: data}
	}
	var archive bytes.Buffer
	writer := zip.NewWriter(&archive)
	if err := writer.AddFS(files); err != nil {
		return fmt.Errorf("write the archive: %w", err)
	}
	if err := writer.Close(); err != nil {
		return fmt.Errorf("write the archive: %w", err)
	}
	return os.WriteFile(target, archive.Bytes(), 0o600)
}

// namesOnly cuts tzdata.zi down to its version, zone names and links.
func namesOnly(rules string) (index []byte, zones []string) {
	for line := range strings.Lines(rules) {
		switch {
		case strings.HasPrefix(line, "Z "):
			name := strings.Fields(line)[1]
			zones = append(zones, name)
			index = fmt.Appendln(index, "Z", name)
		case strings.HasPrefix(line, "L "), strings.HasPrefix(line, "# version "):
			index = append(index, line...)
		}
	}
	return index, zones
}
