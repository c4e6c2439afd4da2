package remote

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"path"
	"strconv"
	"strings"
	"time"
)

const jobPrefix = "belfry-job-"

// A Job is where to find one on its host.
type Job struct {
	Dir string `json:"dir"`
	// Stage tells the files of one call of Stage from those of an earlier one that was cut off.
	Stage string `json:"stage"`
}

// An End is how a job ended.
type End struct {
	How How
	// Code is the exit code of one that Exited. For a signal it is 128 more than the signal's number.
	Code int
	// Leftovers says that it left processes behind, which were ended.
	Leftovers bool
	// Incomplete says that the host could not store all of its output.
	Incomplete bool
}

// How is the word that the scripts have for a way to end.
type How string

// The ways to end.
const (
	Exited   How = "exit"
	TimedOut How = "timeout"
	Stopped  How = "stopped"
	// Lost is a job without a supervisor or a result, as after a reboot. Gone has no folder either.
	Lost How = stateLost
	Gone How = stateGone
	// With the rest, the command never started.
	NoUser        How = "no-user"
	NotRoot       How = "not-root"
	NoFolder      How = "no-folder"
	NoInterpreter How = "no-interpreter"
)

func parseEnd(state string) End {
	parts := strings.Split(state, ".")
	if len(parts) != 4 {
		if state == stateGone {
			return End{How: Gone}
		}
		return End{How: Lost}
	}
	code, err := strconv.Atoi(parts[2])
	if err != nil {
		return End{How: Lost}
	}
	return End{How: How(parts[1]), Code: code, Leftovers: strings.Contains(parts[3], "L"), Incomplete: strings.Contains(parts[3], "I")}
}

// Stage puts a job on the host without starting it. The same key gives the same folder.
// If it fails and returns a Job with a Dir, that may need a Remove.
func (h *Host) Stage(ctx context.Context, key string, spec Spec) (Job, error) {
	if err := spec.check(); err != nil {
		return Job{}, err
	}
	l, err := h.connect(ctx)
	if err != nil {
		return Job{}, err
	}
	sum := sha256.Sum256([]byte(key))
	job := Job{Dir: path.Join(l.root, fmt.Sprintf("%s%x", jobPrefix, sum[:16])), Stage: rand.Text()[:8]}
	for command := range spec.staging(job) {
		replies, err := l.ask(ctx, command)
		if err != nil {
			return job, err
		}
		if !replies[0].ok {
			return job, l.failure("store the job in "+l.root, replies[0])
		}
	}
	return job, nil
}

// Follow starts a staged job unless that has been done, and waits for its end. It passes on the log as that grows.
// If it fails or ctx ends, the job goes on.
func (h *Host) Follow(ctx context.Context, job Job, progress func(Text)) (End, error) {
	return h.await(ctx, job, "begin "+quote(job.Dir)+" "+quote(job.Stage), progress)
}

// Stop ends a job and all that it started, and waits for that. One that is only staged can then never start.
func (h *Host) Stop(ctx context.Context, job Job) (End, error) {
	return h.await(ctx, job, "stop "+quote(job.Dir), nil)
}

func (h *Host) await(ctx context.Context, job Job, command string, progress func(Text)) (End, error) {
	l, err := h.connect(ctx)
	if err != nil {
		return End{}, err
	}
	state, err := l.await(ctx, job, command, progress)
	if err != nil {
		return End{}, err
	}
	end := parseEnd(state)
	if end.How == Lost || end.How == Gone {
		_, err = l.ask(ctx, "reap "+quote(job.Dir))
	}
	return end, err
}

// SinceEnd is how long ago a job ended, to within a second. It is 0 if the host cannot tell.
func (h *Host) SinceEnd(ctx context.Context, job Job) (time.Duration, error) {
	l, err := h.connect(ctx)
	if err != nil {
		return 0, err
	}
	replies, err := l.ask(ctx, "ending "+quote(job.Dir))
	if err != nil {
		return 0, err
	}
	var instants []time.Duration
	for word := range strings.FieldsSeq(replies[0].String()) {
		// Not every date knows %N.
		if instant, err := time.ParseDuration(strings.TrimRight(word, ".%N") + "s"); err == nil {
			instants = append(instants, instant)
		}
	}
	if !replies[0].ok || len(instants) != 2 {
		return 0, nil
	}
	return max(instants[1]-instants[0], 0), nil
}

// Remove removes a job's folder. If the job is still running, it tells it to stop and fails.
func (h *Host) Remove(ctx context.Context, job Job) error {
	l, err := h.connect(ctx)
	if err != nil {
		return err
	}
	replies, err := l.ask(ctx, "remove "+quote(job.Dir))
	if err == nil && !replies[0].ok {
		return l.failure("remove "+job.Dir, replies[0])
	}
	return err
}
