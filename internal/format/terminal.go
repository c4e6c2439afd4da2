package format

import (
	"regexp"
	"strings"
)

// terminalCodes matches colours and cursor moves, titles and links, and the short codes that tput
// sends. One that the end of the text cuts off counts too, as a log is shown while it grows.
var terminalCodes = regexp.MustCompile(`\x1b(?:\[[0-?]*[ -/]*(?:[@-~]|$)|\][^\a\x1b\n]*(?:\a|\x1b\\|$)|[ -/]*[0-~]|)`)

// WithoutTerminalCodes takes out of a program's output what only a terminal can show.
func WithoutTerminalCodes(text string) string {
	if !strings.Contains(text, "\x1b") {
		return text
	}
	return terminalCodes.ReplaceAllString(text, "")
}
