package capacity

import (
	"bytes"
	"context"
	"io"
)

// mostUploads is enough to share commits, and to keep a few slow senders from holding up the rest.
const mostUploads = 24

// Uploads bounds how many large request bodies are in memory at once, and shares that among flows.
// The others are left with their senders meanwhile.
type Uploads struct{ slots *Slots[int64] }

// NewUploads returns Uploads with none under way.
func NewUploads() Uploads { return Uploads{slots: NewSlots[int64](mostUploads)} }

// Read reads up to limit bytes of a body that is sent to a flow. The caller calls done when it has let go of them, also after an error.
func (u Uploads) Read(ctx context.Context, flow int64, body io.Reader, limit int) (data []byte, done func(), err error) {
	const small = SmallData / 4
	done = func() {}
	data, err = io.ReadAll(io.LimitReader(body, int64(min(limit, small))))
	if err != nil || len(data) < small {
		return data, done, err
	}
	if err := u.slots.Await(ctx, ForMemory, u.slots.Take(flow)); err != nil {
		return nil, done, err
	}
	data, err = io.ReadAll(io.LimitReader(io.MultiReader(bytes.NewReader(data), body), int64(limit)))
	return data, func() { u.slots.Release(flow) }, err
}
