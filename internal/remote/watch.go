package remote

import (
	"bufio"
	"context"
	"io"
	"path"
	"strconv"
	"strings"
	"time"
)

// surveyEvery is how often a host is asked about its jobs. It reports at once the end of those begun over the same link.
const surveyEvery = 500 * time.Millisecond

// The states that agent.sh gives, beside a result.
const (
	stateRunning = "running"
	stateStaged  = "staged"
	stateLost    = "lost"
	stateGone    = "gone"
)

// A watch is how a link tells someone about one job.
type watch struct {
	dir string
	// ended gets the job's state once it is no longer running, and grown a token at the first survey and when its log has changed.
	ended chan string
	grown chan struct{}
	// logSize belongs to the survey.
	logSize int64
}

func (l *link) watch(job Job) (_ *watch, stop func()) {
	w := &watch{dir: job.Dir, ended: make(chan string, 1), grown: make(chan struct{}, 1), logSize: -1}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.watches[w] = struct{}{}
	return w, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.watches, w)
	}
}

// watched returns the watches by the names of their jobs.
func (l *link) watched() map[string][]*watch {
	l.mu.Lock()
	defer l.mu.Unlock()
	byName := make(map[string][]*watch, len(l.watches))
	for w := range l.watches {
		name := path.Base(w.dir)
		byName[name] = append(byName[name], w)
	}
	return byName
}

// noteStates passes on the endings among lines of a job's name and its state.
func (l *link) noteStates(lines string) {
	for line := range strings.Lines(lines) {
		name, state, _ := strings.Cut(strings.TrimSpace(line), " ")
		if strings.HasPrefix(name, jobPrefix) && state != stateRunning && state != stateStaged {
			l.noteEnding(name, state)
		}
	}
}

func (l *link) noteEnding(name, state string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for w := range l.watches {
		if path.Base(w.dir) == name {
			offer(w.ended, state)
		}
	}
}

func offer[T any](c chan<- T, value T) {
	select {
	case c <- value:
	default:
	}
}

// hearEndings reads the shell's standard error, to which supervisors write.
func (l *link) hearEndings(stderr io.Reader) {
	reader := bufio.NewReader(stderr)
	for {
		line, err := reader.ReadSlice('\n')
		if strings.HasPrefix(string(line), jobPrefix) {
			l.noteStates(string(line))
		} else {
			l.noteSaid(line)
		}
		if err != nil && len(line) == 0 {
			return
		}
	}
}

// survey asks about all watched jobs at once, which costs the host one process however many there are.
func (l *link) survey() {
	watched := l.watched()
	if len(watched) == 0 {
		return
	}
	var dirs, logs []string
	for _, watches := range watched {
		dirs = append(dirs, quote(watches[0].dir))
		logs = append(logs, quote(path.Join(watches[0].dir, string(Log))))
	}
	replies, err := l.ask(l.ctx, "survey "+strings.Join(dirs, " "), "wc -c "+strings.Join(logs, " ")+" 2>/dev/null")
	if err != nil {
		return
	}
	l.noteStates(replies[0].String())
	for line := range strings.Lines(replies[1].String()) {
		count, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		size, _ := strconv.ParseInt(count, 10, 64)
		for _, w := range watched[path.Base(path.Dir(file))] {
			if size != w.logSize {
				w.logSize = size
				offer(w.grown, struct{}{})
			}
		}
	}
}

// await sends a command that prints the job's state, and returns the state that the job ends in.
// Meanwhile it passes on the log, unless progress is nil.
func (l *link) await(ctx context.Context, job Job, command string, progress func(Text)) (string, error) {
	w, stop := l.watch(job)
	defer stop()
	replies, err := l.ask(ctx, command)
	if err != nil {
		return "", err
	}
	if strings.HasSuffix(replies[0].String(), " "+stateStaged) {
		return "", l.failure("write in "+job.Dir, reply{})
	}
	l.noteStates(replies[0].String())
	var turn chan<- struct{}
	for {
		select {
		case state := <-w.ended:
			return state, nil
		case <-w.grown:
			if progress != nil {
				turn = l.liveReads
			}
		case turn <- struct{}{}:
			turn = nil
			texts, err := l.read(ctx, job, Log)
			<-l.liveReads
			if err == nil {
				progress(texts[0])
			}
		case <-l.ctx.Done():
			return "", context.Cause(l.ctx)
		case <-ctx.Done():
			return "", context.Cause(ctx)
		}
	}
}
