package importer

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"belfry/internal/format"
)

// lengthText writes a length of time in whole seconds, as a flow's fields take it.
func lengthText(length time.Duration) string {
	switch {
	case length%time.Hour == 0:
		return fmt.Sprintf("%dh", length/time.Hour)
	case length%time.Minute == 0:
		return fmt.Sprintf("%dm", length/time.Minute)
	}
	return fmt.Sprintf("%ds", max(length/time.Second, 1))
}

// timeoutOf takes 0 for no limit.
func timeoutOf(length time.Duration) string {
	if length <= 0 {
		return "none"
	}
	return lengthText(length)
}

// listOf names the members of a set, or the first twenty.
func listOf(set map[string]bool) string {
	const most = 20
	members := slices.Sorted(maps.Keys(set))
	if len(members) > most {
		members = append(members[:most], format.Plural(len(members)-most, "other"))
	}
	return format.Joined(members, "and")
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// shellText writes text as one word that a shell takes as it is.
func shellText(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
