package commandstep

import (
	"context"
	"errors"
	"slices"
	"sync"
	"unicode/utf8"

	"belfry/internal/capacity"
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
	// file, unless it is nil, has the first spooled bytes in place of head. Only load gives them back.
	file    *capacity.SpoolFile
	spooled int
	// refused says that the file takes no more.
	refused bool
}

func (c *clip) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.total += int64(len(p))
	fits := min(len(p), c.limit-step.LogEdge-c.spooled-len(c.head))
	c.head = append(c.head, p[:fits]...)
	c.tail = append(c.tail, p[fits:]...)
	if len(c.tail) > 2*step.LogEdge {
		c.tail = slices.Delete(c.tail, 0, len(c.tail)-step.LogEdge)
	}
	if c.file != nil && !c.refused && len(c.head) > 2*capacity.SmallData {
		c.spoolHead()
	}
	return len(p), nil
}

func (c *clip) spoolHead() {
	c.refused = !c.file.Append(c.head)
	if !c.refused {
		c.spooled += len(c.head)
		c.head = c.head[:0]
	}
}

// load takes back what was spooled, and removes the file.
func (c *clip) load() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.file == nil {
		return nil
	}
	start, err := c.file.Bytes()
	c.file.Remove()
	c.file = nil
	if c.spooled > 0 {
		c.head = append(start, c.head...)
		c.spooled = 0
	}
	return err
}

// loadStreams waits for memory if either stream was spooled.
func loadStreams(ctx context.Context, stdout, stderr *clip) error {
	if spooled := stdout.spooledSize() + stderr.spooledSize(); spooled > 0 {
		_ = capacity.Reserve(ctx, capacity.TextCopies*spooled) // the result stands even if the wait is cut short
	}
	return errors.Join(stdout.load(), stderr.load())
}

// spooledSize is the size of all that is kept if some of it is in the file, or else 0.
func (c *clip) spooledSize() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.spooled == 0 {
		return 0
	}
	return c.spooled + len(c.head) + len(c.tail)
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
	head := filter(string(c.head[:min(len(c.head), step.LogEdge)]))
	tail := filter(string(c.tail[max(len(c.tail)-step.LogEdge, 0):]))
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
