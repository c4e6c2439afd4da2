package remote

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"golang.org/x/crypto/ssh"
)

const (
	// longestSilence is how long a host may owe an answer and send nothing, before the connection counts as lost.
	longestSilence = 20 * time.Second
	// idleAfter closes a connection that nothing uses, and oldAfter any, so that changes to the account and its keys take effect.
	idleAfter = 90 * time.Second
	oldAfter  = 15 * time.Minute
	// largestReply is well above anything that is asked for.
	largestReply = 4 << 20
)

// ErrDropped marks the error of a connection that was lost. The next call connects again.
var ErrDropped = errors.New("was lost")

// A link is one connection, and the shell at its other end. Requests are sent without waiting for earlier ones, and answered in order.
type link struct {
	// ctx ends with the connection.
	ctx     context.Context
	cancel  context.CancelCauseFunc
	address string
	// root is the folder that holds the folders of jobs.
	root string
	// mark ends each reply. It is random, so that no output holds it.
	mark     string
	requests chan *request
	// liveReads bounds the reads of live logs that a new job may have to wait behind.
	liveReads chan struct{}

	mu      sync.Mutex
	pending []*request
	// active is when something was last received, or the wait for that began.
	active time.Time
	// said is the start of what the host has written beside its replies.
	said    []byte
	watches map[*watch]struct{}
}

// A request is some commands for the shell, each of which gets a reply.
type request struct {
	commands []string
	replies  []reply
	done     chan struct{}
}

type reply struct {
	output []byte
	ok     bool
}

func (r reply) String() string { return strings.TrimSpace(string(r.output)) }

// openLink starts the shell within ctx. The link closes the client when it ends, at the latest with life.
func openLink(ctx, life context.Context, client *ssh.Client, config Config) (*link, error) {
	l := &link{
		address: config.Address, mark: rand.Text(), active: time.Now(),
		requests: make(chan *request), liveReads: make(chan struct{}, 2), watches: map[*watch]struct{}{},
	}
	l.ctx, l.cancel = context.WithCancelCause(life)
	context.AfterFunc(l.ctx, func() { _ = client.Close() })
	defer context.AfterFunc(ctx, l.drop)()
	var replies []reply
	err := l.startShell(client)
	if err == nil {
		// The first reply takes whatever the account's profile prints.
		replies, err = l.ask(l.ctx, ":", agentScript+definitions, "hello", "sweep")
	}
	switch {
	case err != nil && ctx.Err() != nil:
		err = fmt.Errorf("%s let %s in, and started no shell in time%s", config.Address, config.User, l.saying())
	case err != nil:
		err = fmt.Errorf("%s let %s in, and did not run sh; the account needs a login shell, and no forced command%s", config.Address, config.User, l.saying())
	case !replies[2].ok:
		err = refusef("%s cannot run jobs: %.300s", config.Address, replies[2])
	}
	if err != nil {
		l.drop()
		return nil, err
	}
	l.root = replies[2].String()
	go l.tend()
	return l, nil
}

func (l *link) startShell(client *ssh.Client) error {
	session, err := client.NewSession()
	if err != nil {
		l.noteSaid([]byte(err.Error()))
		return err
	}
	// These fail only for a session that has started.
	stdin, _ := session.StdinPipe()
	stdout, _ := session.StdoutPipe()
	stderr, _ := session.StderrPipe()
	// Every login shell reads this alike, csh and fish too.
	if err := session.Start("exec sh"); err != nil {
		return err
	}
	go l.send(stdin)
	go l.hearEndings(stderr)
	go l.receive(stdout)
	return nil
}

func (l *link) drop() { l.cancel(fmt.Errorf("the connection to %s %w", l.address, ErrDropped)) }

// ask has the shell run commands, and returns a reply for each. They may be run even if it fails.
func (l *link) ask(ctx context.Context, commands ...string) ([]reply, error) {
	r := &request{commands: commands, done: make(chan struct{})}
	outbox := l.requests
	for {
		select {
		case outbox <- r:
			outbox = nil
		case <-r.done:
			return r.replies, nil
		case <-l.ctx.Done():
			return nil, context.Cause(l.ctx)
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

func (l *link) send(stdin io.Writer) {
	// Within a request, standard error is part of the reply.
	_, _ = io.WriteString(stdin, "exec 9>&2\n") // the next write meets the same error
	for {
		select {
		case <-l.ctx.Done():
			return
		case r := <-l.requests:
			var text bytes.Buffer
			for _, command := range r.commands {
				// The braces keep a command that is cut short from running, and nothing may read the requests that follow.
				fmt.Fprintf(&text, "{ %s\n} </dev/null 2>&1 && echo '%[2]s+' || echo '%[2]s-'\n", command, l.mark)
			}
			l.mu.Lock()
			if len(l.pending) == 0 {
				l.active = time.Now()
			}
			l.pending = append(l.pending, r)
			l.mu.Unlock()
			if _, err := stdin.Write(text.Bytes()); err != nil {
				return // receive meets the end too, once it has what the host said last
			}
		}
	}
}

func (l *link) receive(stdout io.Reader) {
	defer l.drop()
	scanner := bufio.NewScanner(stdout)
	scanner.Buffer(nil, largestReply)
	scanner.Split(l.splitReplies)
	for scanner.Scan() {
		output, status, _ := bytes.Cut(scanner.Bytes(), []byte(l.mark))
		if !l.deliver(reply{output: bytes.Clone(output), ok: status[0] == '+'}) {
			return
		}
	}
}

// splitReplies is a bufio.SplitFunc. A token is a command's output, the mark, a sign and a line end.
func (l *link) splitReplies(data []byte, atEOF bool) (int, []byte, error) {
	l.mu.Lock()
	l.active = time.Now()
	l.mu.Unlock()
	at := bytes.Index(data, []byte(l.mark))
	if end := at + len(l.mark) + len("+\n"); at >= 0 && end <= len(data) {
		return end, data[:end], nil
	}
	if atEOF {
		l.noteSaid(data)
	}
	return 0, nil, nil
}

// deliver reports whether the reply was asked for.
func (l *link) deliver(answer reply) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.pending) == 0 {
		return false
	}
	r := l.pending[0]
	r.replies = append(r.replies, answer)
	if len(r.replies) == len(r.commands) {
		l.pending[0] = nil
		l.pending = l.pending[1:]
		close(r.done)
	}
	return true
}

const mostSaid = 300

func (l *link) noteSaid(text []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.said = append(l.said, text[:min(len(text), mostSaid-len(l.said))]...)
}

// saying ends a sentence with what the host said, if anything.
func (l *link) saying() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	if said := strings.Join(strings.Fields(string(l.said)), " "); said != "" {
		return fmt.Sprintf(" (it said %q)", said)
	}
	return ""
}

// tend surveys the watched jobs, and closes a link that has gone silent, idle or old.
func (l *link) tend() {
	opened := time.Now()
	ticker := time.NewTicker(surveyEvery)
	defer ticker.Stop()
	surveying := make(chan struct{}, 1)
	for {
		select {
		case <-l.ctx.Done():
			return
		case <-ticker.C:
		}
		if l.isDue(opened) {
			l.drop()
		}
		select {
		case surveying <- struct{}{}:
			go func() {
				l.survey()
				<-surveying
			}()
		default:
		}
	}
}

func (l *link) isDue(opened time.Time) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	silence := time.Since(l.active)
	if len(l.pending) > 0 {
		return silence > longestSilence
	}
	return silence > idleAfter || time.Since(opened) > oldAfter
}

// failure words the reply of a command that failed.
func (l *link) failure(what string, r reply) error {
	return fmt.Errorf("%s could not %s: %.300s", l.address, what, cmp.Or(r.String(), "its disk may be full"))
}
