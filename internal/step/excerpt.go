package step

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"belfry/internal/format"
	"belfry/internal/secret"
)

// LogEdge is how much of its start and of its end a log keeps.
const LogEdge = 128 << 10

// Cut joins the start and the end of a text of total bytes. It says what is missing, and leaves no part of a secret at the cut.
func Cut(head, tail string, total int64, mask *secret.Masker) string {
	head = TrimBrokenEnds(mask.BeforeCut(head))
	tail = TrimBrokenEnds(mask.AfterCut(tail))
	missing := format.Plural(total-int64(len(head)+len(tail)), "byte")
	return ValidText(fmt.Sprintf("%s\n… %s cut here …\n%s", head, missing, tail))
}

// Excerpt cuts text that is only kept to be looked at, as a log is.
func Excerpt(text string, mask *secret.Masker) string {
	if len(text) <= 2*LogEdge {
		return ValidText(text)
	}
	return Cut(text[:LogEdge], text[len(text)-LogEdge:], int64(len(text)), mask)
}

// TrimBrokenEnds drops what a cut has left of a character at either end.
func TrimBrokenEnds(text string) string {
	for range utf8.UTFMax - 1 {
		if text != "" && !utf8.RuneStart(text[0]) {
			text = text[1:]
		}
		if last, size := utf8.DecodeLastRuneInString(text); last == utf8.RuneError && size == 1 {
			text = text[:len(text)-1]
		}
	}
	return text
}

// ValidText writes each byte that is not UTF-8 as in \xFC, so that a reader can tell what it was.
func ValidText(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	var out strings.Builder
	for text != "" {
		char, size := utf8.DecodeRuneInString(text)
		if char == utf8.RuneError && size == 1 {
			fmt.Fprintf(&out, `\x%02X`, text[0])
		} else {
			out.WriteString(text[:size])
		}
		text = text[size:]
	}
	return out.String()
}
