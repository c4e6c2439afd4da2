package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/crypto/ssh"
)

const (
	// dialTimeout is for reaching a host, signing in and starting the shell.
	dialTimeout = 12 * time.Second
	// handshakeTries allows for MaxStartups, under which a busy sshd hangs up on newcomers at random.
	handshakeTries = 6
)

var errHungUp = errors.New("closed the connection before sign-in: it is no SSH server, has too many connections starting (MaxStartups), or bars this address")

// A Refusal is an error that trying again will not mend.
type Refusal struct{ Reason string }

func (r Refusal) Error() string { return r.Reason }

func refusef(format string, args ...any) error { return Refusal{fmt.Sprintf(format, args...)} }

// dial returns a link that lasts no longer than life.
func dial(life context.Context, config Config) (*link, error) {
	ctx, cancel := context.WithTimeout(life, dialTimeout)
	defer cancel()
	client, err := signInToPinned(ctx, config)
	if err != nil {
		return nil, err
	}
	return openLink(ctx, life, client, config)
}

// signInToPinned goes through the host's keys if only a fingerprint is pinned, as that may be of any of them.
func signInToPinned(ctx context.Context, config Config) (*ssh.Client, error) {
	algorithms := config.HostKey.algorithms()
	var first error
	for len(algorithms) > 0 {
		client, err := signInPatiently(ctx, config, algorithms)
		if _, noOtherKey := errors.AsType[*ssh.AlgorithmNegotiationError](err); noOtherKey {
			return nil, cmp.Or(first, refusef("%s and Belfry have no algorithm in common: %v", config.Address, err))
		}
		wrong, isWrong := errors.AsType[*HostKeyError](err)
		if !isWrong || len(config.HostKey.fingerprints) == 0 {
			return client, err
		}
		first = cmp.Or(first, err)
		algorithms = without(algorithms, algorithmsOf(wrong.Shown))
	}
	return nil, first
}

func signInPatiently(ctx context.Context, config Config, algorithms []string) (*ssh.Client, error) {
	for try := 1; ; try++ {
		client, err := signIn(ctx, config, algorithms)
		if !errors.Is(err, errHungUp) || try == handshakeTries {
			return client, err
		}
		select {
		case <-time.After(rand.N(time.Duration(try) * 300 * time.Millisecond)):
		case <-ctx.Done():
			return nil, err
		}
	}
}

func signIn(ctx context.Context, config Config, algorithms []string) (*ssh.Client, error) {
	conn, err := config.Dial(ctx, config.Address)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	var wrongKey error
	trusted := false
	session, channels, requests, err := ssh.NewClientConn(conn, config.Address, &ssh.ClientConfig{
		User:              config.User,
		Auth:              []ssh.AuthMethod{ssh.PublicKeys(config.Key)},
		HostKeyAlgorithms: algorithms,
		HostKeyCallback: func(_ string, _ net.Addr, key ssh.PublicKey) error {
			pinned := config.HostKey.Fingerprints()
			trusted = slices.Contains(pinned, ssh.FingerprintSHA256(key))
			if !trusted {
				wrongKey = &HostKeyError{Address: config.Address, Shown: key, Pinned: pinned}
			}
			return wrongKey
		},
	})
	switch {
	case err == nil:
		return ssh.NewClient(session, channels, requests), nil
	case ctx.Err() != nil:
		return nil, fmt.Errorf("%s took the connection, and did not answer as an SSH server in time", config.Address)
	case wrongKey != nil:
		return nil, wrongKey
	case trusted && strings.Contains(err.Error(), "unable to authenticate"): // The library has no type for it.
		return nil, refusef("%s does not let %s in with this key (%s); check the user's name, and that the connection's line is in its ~/.ssh/authorized_keys",
			config.Address, config.User, ssh.FingerprintSHA256(config.Key.PublicKey()))
	case errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE):
		return nil, fmt.Errorf("%s %w", config.Address, errHungUp)
	}
	return nil, fmt.Errorf("%s did not speak SSH as expected: %w", config.Address, err)
}
