package zone

import (
	"os"
	"strings"
)

// Host names the zone that this machine's clock is set to, or UTC if it does not say.
// It is only ever a suggestion: no schedule depends on it.
func Host() string {
	// Each is empty on a system that keeps its zone in another way.
	link, _ := os.Readlink("/etc/localtime")
	written, _ := os.ReadFile("/etc/timezone")
	for _, name := range []string{os.Getenv("TZ"), link, string(written)} {
		name = strings.TrimPrefix(strings.TrimSpace(name), ":")
		if _, inFolder, isPath := strings.Cut(name, "zoneinfo/"); isPath {
			name = strings.TrimPrefix(inFolder, "posix/")
		}
		loc, err := Load(name)
		switch {
		case name == "" || err != nil:
		case Canonical(name) == "UTC":
			return "UTC"
		default:
			return loc.String()
		}
	}
	return "UTC"
}
