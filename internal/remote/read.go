package remote

import (
	"context"
	"fmt"
	"io"
	"path"
	"strconv"
)

const (
	// edge is how much of each end of a long stream is kept, and block how much of a stream is read at once.
	edge  = 128 << 10
	block = 2 * edge
)

// A Stream is some of a job's output.
type Stream string

// The streams. Log is the other two, in the order in which they were written.
const (
	Log    Stream = "log"
	Stdout Stream = "out"
	Stderr Stream = "err"
)

// A Text is what a stream has. If it is longer than two edges, Head and Tail are its ends. Otherwise Head is all of it.
type Text struct {
	Head, Tail []byte
	Size       int64
}

// Whole reports whether Head is all.
func (t Text) Whole() bool { return int64(len(t.Head)) == t.Size }

// Read returns a Text for each of the streams.
func (h *Host) Read(ctx context.Context, job Job, streams ...Stream) ([]Text, error) {
	l, err := h.connect(ctx)
	if err != nil {
		return nil, err
	}
	return l.read(ctx, job, streams...)
}

func (l *link) read(ctx context.Context, job Job, streams ...Stream) ([]Text, error) {
	var commands []string
	for _, stream := range streams {
		commands = append(commands, pieceOf(job, stream, 0), "dropped "+fileOf(job, stream))
	}
	replies, err := l.askAll(ctx, job, commands...)
	if err != nil {
		return nil, err
	}
	texts := make([]Text, len(streams))
	for i, stream := range streams {
		start := replies[2*i].output
		texts[i] = Text{Head: start, Size: int64(len(start))}
		if len(start) < block && replies[2*i+1].String() == "" {
			continue
		}
		texts[i], err = l.readEnds(ctx, job, stream, start)
		if err != nil {
			return nil, err
		}
	}
	return texts, nil
}

// readEnds is given the file's first block, which is the stream's unless the file has been trimmed.
func (l *link) readEnds(ctx context.Context, job Job, stream Stream, start []byte) (Text, error) {
	file := fileOf(job, stream)
	replies, err := l.askAll(ctx, job, fmt.Sprintf("tail -c %d %s", edge, file), "wc -c <"+file, "dropped "+file, pieceOf(job, stream+".head", 0))
	if err != nil {
		return Text{}, err
	}
	size, _ := strconv.ParseInt(replies[1].String(), 10, 64)
	dropped, _ := strconv.ParseInt(replies[2].String(), 10, 64)
	if dropped > 0 {
		start = replies[3].output
	} else if size == int64(len(start)) {
		return Text{Head: start, Size: size}, nil
	}
	return Text{Head: start[:min(len(start), edge)], Tail: replies[0].output, Size: size + dropped}, nil
}

// Copy writes all of a stream, whose size is within the job's limit for it.
func (h *Host) Copy(ctx context.Context, job Job, stream Stream, size int64, to io.Writer) error {
	l, err := h.connect(ctx)
	if err != nil {
		return err
	}
	for n := int64(0); n*block < size; n++ {
		replies, err := l.askAll(ctx, job, pieceOf(job, stream, n))
		if err != nil {
			return err
		}
		if int64(len(replies[0].output)) != min(block, size-n*block) {
			return refusef("the job's output on %s changed while it was being read", l.address)
		}
		if _, err := to.Write(replies[0].output); err != nil {
			return err
		}
	}
	return nil
}

// askAll is ask for reads that must all succeed.
func (l *link) askAll(ctx context.Context, job Job, commands ...string) ([]reply, error) {
	replies, err := l.ask(ctx, commands...)
	for _, r := range replies {
		if !r.ok {
			return nil, fmt.Errorf("%s could not read the job's output in %s", l.address, job.Dir)
		}
	}
	return replies, err
}

func fileOf(job Job, stream Stream) string { return quote(path.Join(job.Dir, string(stream))) }

func pieceOf(job Job, stream Stream, n int64) string {
	return fmt.Sprintf("piece %s %d %d", fileOf(job, stream), block, n)
}
