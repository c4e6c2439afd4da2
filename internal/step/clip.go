package step

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"belfry/internal/format"
	"belfry/internal/secret"
)

// logEdge is how much of its start and of its end a log keeps.
const logEdge = 128 << 10

// A clip is a writer that keeps everything up to a limit, and past it only the start and the end.
// It is safe for concurrent use.
type clip struct {
	limit int

	mu         sync.Mutex
	head, tail []byte
	total      int64
}

func (c *clip) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.total += int64(len(p))
	fits := min(len(p), c.limit-logEdge-len(c.head))
	c.head, c.tail = append(c.head, p[:fits]...), append(c.tail, p[fits:]...)
	if len(c.tail) > 2*logEdge {
		c.tail = c.tail[:copy(c.tail, c.tail[len(c.tail)-logEdge:])]
	}
	return len(p), nil
}

func (c *clip) size() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.total
}

// text says where it was cut, and leaves no part of a secret at the cut.
func (c *clip) text(mask *secret.Masker) string {
	return c.filtered(mask, func(text string) string { return text })
}

// readable is text for a log. Colours go before anything is masked, as they may lie within a secret.
func (c *clip) readable(mask *secret.Masker) string {
	return c.filtered(mask, format.WithoutTerminalCodes)
}

func (c *clip) filtered(mask *secret.Masker, filter func(string) string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.total <= int64(c.limit) {
		return validText(filter(string(c.head) + string(c.tail)))
	}
	head := filter(string(c.head[:logEdge]))
	tail := filter(string(c.tail[len(c.tail)-logEdge:]))
	return cut(head, tail, c.total, mask)
}

// unfit says why what was written cannot be handed to a later step as it is, if so.
func (c *clip) unfit() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.total > int64(c.limit) {
		return errors.New("is larger than the limit of 10 MiB")
	}
	if !utf8.Valid(slices.Concat(c.head, c.tail)) {
		return errors.New("is not UTF-8 text; pipe it through iconv or base64, or write it to a file")
	}
	return nil
}

func cut(head, tail string, total int64, mask *secret.Masker) string {
	head = trimBrokenEnds(mask.BeforeCut(head))
	tail = trimBrokenEnds(mask.AfterCut(tail))
	return validText(fmt.Sprintf("%s\n… %s cut here …\n%s", head, format.Plural(total-int64(len(head)+len(tail)), "byte"), tail))
}

// excerpt cuts text that is only kept to be looked at, as a log is.
func excerpt(text string, mask *secret.Masker) string {
	if len(text) <= 2*logEdge {
		return validText(text)
	}
	return cut(text[:logEdge], text[len(text)-logEdge:], int64(len(text)), mask)
}

// trimBrokenEnds drops what a cut has left of a character at either end.
func trimBrokenEnds(text string) string {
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

// validText writes each byte that is not UTF-8 as in \xFC, so that a reader can tell what it was.
func validText(text string) string {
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
