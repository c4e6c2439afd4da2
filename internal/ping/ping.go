// Package ping is what a job that runs elsewhere tells its monitor, and which planned time that is about.
// It is pure: the engine stores a Monitor, and writes what it decides into the ledger.
package ping

import (
	"errors"
	"hash/crc32"
	"regexp"
	"strconv"
	"strings"
	"time"

	"belfry/internal/ledger"
)

// BodyLimit is how many bytes of a ping's body are kept.
const BodyLimit = 100_000

// A Signal is what a ping says of its job.
type Signal int

// The signals.
const (
	Success Signal = iota
	Failure
	Start
	// Log only adds to the job's log.
	Log
)

// A Ping is one request to a monitor's address.
type Ping struct {
	Signal Signal
	// ExitCode is nil unless the address ended in one.
	ExitCode *int
	// RID is the UUID that the client gave this run of the job, or "".
	RID  string
	Body string
	// Cut says that the body went on past BodyLimit.
	Cut bool
	// Took is how long the job says that it ran, in whole seconds, or nil.
	Took *time.Duration
}

// The errors of Parse.
var (
	ErrUnknownSignal = errors.New("a ping's address ends in nothing, /start, /fail, /log or an exit code")
	ErrExitCode      = errors.New("an exit code is a number from 0 to 255")
	ErrRID           = errors.New("rid must be a UUID, such as 123e4567-e89b-12d3-a456-426614174000")
)

var (
	namedSignals = map[string]Signal{"": Success, "fail": Failure, "start": Start, "log": Log}
	wholeNumber  = regexp.MustCompile(`^-?\d+$`)
	uuid         = regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)
)

// Parse reads what follows the secret in a ping's address, and its rid. Either may be empty.
func Parse(ending, rid string) (Ping, error) {
	p := Ping{RID: strings.ToLower(strings.TrimSpace(rid))}
	if p.RID != "" && !uuid.MatchString(p.RID) {
		return Ping{}, ErrRID
	}
	ending = strings.ToLower(strings.TrimSpace(ending))
	if signal, named := namedSignals[ending]; named {
		p.Signal = signal
		return p, nil
	}
	if !wholeNumber.MatchString(ending) {
		return Ping{}, ErrUnknownSignal
	}
	code, err := strconv.ParseUint(ending, 10, 8)
	if err != nil {
		return Ping{}, ErrExitCode
	}
	p.ExitCode = new(int(code))
	if code != 0 {
		p.Signal = Failure
	}
	return p, nil
}

// ParseRan reads a job's first and last second as Unix times, "FROM-TO". Only their difference counts, so its clock may be wrong.
// Anything else gives nil and no error, since a machine's date command must not cost a job its outcome.
func ParseRan(ran string) *time.Duration {
	first, last, _ := strings.Cut(ran, "-")
	from, fromErr := strconv.ParseUint(first, 10, 32)
	to, toErr := strconv.ParseUint(last, 10, 32)
	if fromErr != nil || toErr != nil || to < from {
		return nil
	}
	return new(time.Duration(to-from) * time.Second)
}

// EndOf is when a job ended whose start was heard at one instant, and this ping at another.
// The job's own word is coarser than the ping's arrival, and so counts only if the ping was held up.
func (p Ping) EndOf(started, now ledger.Millis) ledger.Millis {
	if p.Took != nil && started > 0 && now.Sub(started) > *p.Took+2*time.Second {
		now = started.Add(*p.Took)
	}
	return max(now, started+1)
}

// digest is the same for a ping and its retry.
func (p Ping) digest() uint32 {
	code := -1
	if p.ExitCode != nil {
		code = *p.ExitCode
	}
	return crc32.Update(uint32(code), crc32.IEEETable, []byte(p.Body))
}
