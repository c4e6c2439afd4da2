package httpstep

import (
	"context"
	"errors"
	"maps"

	"belfry/internal/capacity"
	"belfry/internal/expression"
	"belfry/internal/secret"
	"belfry/internal/step"
)

var errItemsTooLarge = errors.New("the items are together larger than the limit of 10 MiB; keep only the fields that you need, as in map($.page.body, ({id: .id}))")

// An itemList gathers the items of all pages as JSON. Once they are many they wait on the disk, so that a long list
// holds no memory while its server is slow.
type itemList struct {
	file *capacity.SpoolFile
	// rest follows what is in file.
	rest  []byte
	shape jsonShape
	count int
	// sample is the start of the first page with items, as the last may have none.
	sample []byte
	// diskless says that file takes no more. Memory for the largest list is then held to the end.
	diskless bool
}

func newItemList(ctx context.Context) *itemList {
	return &itemList{file: capacity.NewSpoolFile(ctx), rest: []byte("[")}
}

func (l *itemList) remove() { l.file.Remove() }

func (l *itemList) add(ctx context.Context, items []any) error {
	start := len(l.rest)
	for _, item := range items {
		if l.count > 0 {
			l.rest = append(l.rest, ',')
		}
		l.rest = expression.AppendJSON(l.rest, item)
		l.count++
	}
	l.shape.add(l.rest[start:])
	if l.shape.size > step.MaxData {
		return errItemsTooLarge
	}
	return l.spill(ctx)
}

func (l *itemList) spill(ctx context.Context) error {
	if l.diskless || len(l.rest) <= capacity.SmallData {
		return nil
	}
	if l.file.Append(l.rest) {
		l.rest = nil
		return nil
	}
	l.diskless = true
	capacity.Release(ctx)
	return capacity.Reserve(ctx, capacity.ParsedSize*step.MaxData)
}

// releasePage gives back the memory in which a page was read.
func (l *itemList) releasePage(ctx context.Context) {
	if !l.diskless {
		capacity.Release(ctx)
	}
}

// finish returns the step's output, once there is memory for it. The last page waits for that behind the items.
func (l *itemList) finish(ctx context.Context, last *response) (*pagedResponse, error) {
	bodySize := len(last.body)
	l.shape.add(last.body)
	l.rest = append(l.rest, ']')
	l.rest = append(l.rest, last.body...)
	last.body = nil
	last.value = nil
	if err := l.spill(ctx); err != nil {
		return nil, err
	}
	l.releasePage(ctx)
	if l.shape.size > capacity.SmallData {
		if err := capacity.Reserve(ctx, l.shape.memory(true)); err != nil {
			return nil, err
		}
	}
	all, err := l.file.Bytes()
	if err != nil {
		return nil, err
	}
	all = append(all, l.rest...)
	itemsEnd := len(all) - bodySize
	last.body = all[itemsEnd:]
	return &pagedResponse{last: last, items: all[:itemsEnd], sample: l.sample}, nil
}

// A pagedResponse is the output of a step with paginate.
type pagedResponse struct {
	last *response
	// items is a JSON list.
	items  []byte
	sample []byte
	// value is nil until Value has made it.
	value map[string]any
}

func (p *pagedResponse) MayHoldCredentials() bool {
	return p.last.MayHoldCredentials() || secret.Mentions(p.items)
}

// Sample implements step.Sampler.
func (p *pagedResponse) Sample() []byte { return p.sample }

func (p *pagedResponse) Value() any {
	if p.value == nil {
		p.value = maps.Clone(p.last.Value().(map[string]any))
		p.value["items"], _ = expression.FromExactJSON(p.items) // AppendJSON wrote it.
	}
	return p.value
}

func (p *pagedResponse) AppendJSON(out []byte) []byte {
	out = p.last.AppendJSON(out)
	out = append(out[:len(out)-1], `,"items":`...)
	out = append(out, p.items...)
	return append(out, '}')
}
