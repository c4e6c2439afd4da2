package step

import (
	"fmt"
	"strings"
	"sync"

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
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.total <= int64(c.limit) {
		return validText(string(c.head) + string(c.tail))
	}
	return cut(string(c.head[:logEdge]), string(c.tail[len(c.tail)-logEdge:]), c.total, mask)
}

func cut(head, tail string, total int64, mask *secret.Masker) string {
	head, tail = mask.BeforeCut(head), mask.AfterCut(tail)
	return validText(fmt.Sprintf("%s\n… %s cut here …\n%s", head, format.Plural(total-int64(len(head)+len(tail)), "byte"), tail))
}

// excerpt cuts text that is only kept to be looked at, as a log is.
func excerpt(text string, mask *secret.Masker) string {
	if len(text) <= 2*logEdge {
		return validText(text)
	}
	return cut(text[:logEdge], text[len(text)-logEdge:], int64(len(text)), mask)
}

func validText(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }
