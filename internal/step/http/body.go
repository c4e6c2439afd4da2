package httpstep

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"belfry/internal/capacity"
	"belfry/internal/step"
)

var (
	errBodyTooLarge = errors.New("the response body is larger than the limit of 10 MiB")
	errNoRoom       = errors.New("the server had neither disk nor memory for the response body within the step's timeout")
)

// readBody reads an answer's body and closes it.
func (e *exchange) readBody(ctx context.Context, answer *http.Response) ([]byte, error) {
	defer func() { _ = answer.Body.Close() }()
	switch length := answer.ContentLength; {
	case answer.Body == http.NoBody || answer.Request.Method == http.MethodHead || answer.StatusCode < 200:
		return nil, nil
	case length > step.MaxData:
		return nil, errBodyTooLarge
	case length >= 0 && length <= capacity.SmallData:
		body := make([]byte, length)
		_, err := io.ReadFull(answer.Body, body)
		return body, err
	}
	start, err := io.ReadAll(io.LimitReader(answer.Body, capacity.SmallData+1))
	if err != nil || len(start) <= capacity.SmallData {
		return start, err
	}
	return e.readLarge(ctx, start, answer.Body)
}

// readLarge takes a body onto the disk, and from there into memory once there is room. So the other side
// is never kept waiting, and one that sends slowly holds no memory.
func (e *exchange) readLarge(ctx context.Context, chunk []byte, rest io.ReadCloser) ([]byte, error) {
	file := capacity.NewSpoolFile(ctx)
	defer file.Remove()
	var shape jsonShape
	for len(chunk) > 0 {
		if shape.size+len(chunk) > step.MaxData {
			return nil, errBodyTooLarge
		}
		if !file.Append(chunk) {
			return readWithoutDisk(ctx, file, chunk, rest)
		}
		shape.add(chunk)
		n, err := fill(chunk[:cap(chunk)], rest)
		if err != nil {
			return nil, err
		}
		chunk = chunk[:n]
	}
	_ = rest.Close()
	if err := capacity.Reserve(ctx, shape.memory(e.bodyRead)); err != nil {
		return nil, err
	}
	return file.Bytes()
}

// fill reads until the buffer is full or the body ends. Unlike io.ReadFull, it tells an end from a break.
func fill(buffer []byte, body io.Reader) (filled int, err error) {
	for filled < len(buffer) && err == nil {
		var n int
		n, err = body.Read(buffer[filled:])
		filled += n
	}
	if err == io.EOF {
		return filled, nil
	}
	return filled, err
}

// readWithoutDisk leaves the rest of a body with its sender until there is memory for the largest.
func readWithoutDisk(ctx context.Context, file *capacity.SpoolFile, chunk []byte, rest io.ReadCloser) ([]byte, error) {
	if err := reserveOrHangUp(ctx, rest); err != nil {
		return nil, err
	}
	start, err := file.Bytes()
	if err != nil {
		return nil, err
	}
	body, err := io.ReadAll(io.LimitReader(io.MultiReader(bytes.NewReader(start), bytes.NewReader(chunk), rest), step.MaxData+1))
	if len(body) > step.MaxData {
		return nil, errBodyTooLarge
	}
	return body, err
}

// reserveOrHangUp gives up the connection at the step's deadline, as the runs that hold the memory may be waiting for it.
func reserveOrHangUp(ctx context.Context, body io.Closer) error {
	const largest = capacity.ParsedSize * step.MaxData
	deadline, limited := ctx.Deadline()
	if !limited {
		return capacity.Reserve(ctx, largest)
	}
	hungUp := make(chan struct{})
	timer := time.AfterFunc(time.Until(deadline), func() {
		defer close(hungUp)
		_ = body.Close()
	})
	err := capacity.Reserve(ctx, largest)
	if timer.Stop() {
		return err
	}
	<-hungUp
	return cmp.Or(err, errNoRoom)
}

// A jsonShape counts what a body's size in memory depends on. Text that is no JSON only seems larger than it is.
type jsonShape struct{ size, objects, values int }

func (s *jsonShape) add(chunk []byte) {
	s.size += len(chunk)
	s.objects += bytes.Count(chunk, []byte("{"))
	s.values += bytes.Count(chunk, []byte(","))
}

// memory is roughly what it takes to decode, parse, mask and store the body.
func (s *jsonShape) memory(isRead bool) int {
	const (
		perObject = 340
		perValue  = 48
	)
	if !isRead && s.size > maxUnread {
		return 2 * s.size
	}
	return 4*s.size + perObject*s.objects + perValue*s.values
}
