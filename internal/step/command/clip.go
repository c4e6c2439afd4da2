package commandstep

import (
	"errors"
	"slices"
	"sync"
	"unicode/utf8"

	"belfry/internal/format"
	"belfry/internal/secret"
	"belfry/internal/step"
)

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
	fits := min(len(p), c.limit-step.LogEdge-len(c.head))
	c.head = append(c.head, p[:fits]...)
	c.tail = append(c.tail, p[fits:]...)
	if len(c.tail) > 2*step.LogEdge {
		c.tail = slices.Delete(c.tail, 0, len(c.tail)-step.LogEdge)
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
		return step.ValidText(filter(string(c.head) + string(c.tail)))
	}
	head := filter(string(c.head[:step.LogEdge]))
	tail := filter(string(c.tail[len(c.tail)-step.LogEdge:]))
	return step.Cut(head, tail, c.total, mask)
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
