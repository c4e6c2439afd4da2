package sshconn

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"belfry/internal/capacity"
	"belfry/internal/connection"
	"belfry/internal/remote"
)

// mostJobs keeps a host that hangs, or a flood of items, from filling the server with jobs.
const mostJobs = 1024

// Live is an open connection to a host.
type Live struct {
	*remote.Host
	// Jobs is the places of the jobs that this server starts there, by the versions of flows.
	Jobs *capacity.Slots[int64]
	// keyless says that the settings are being tried before their first save, which makes the key.
	keyless bool
}

func (s *settings) Open(env connection.Env) (connection.Live, error) {
	complete := *s
	if err := complete.Complete(); err != nil {
		return nil, err
	}
	key, err := complete.signer()
	if err != nil {
		return nil, fmt.Errorf("the private key %w", err)
	}
	pin, err := remote.ParsePin(s.hostKey)
	if err != nil {
		return nil, fmt.Errorf("the host key %w", err)
	}
	dial := func(ctx context.Context, address string) (net.Conn, error) {
		conn, err := env.Guard.Dial(ctx, "tcp", address)
		if err != nil {
			return nil, connection.Explain(address, err)
		}
		return conn, nil
	}
	host := remote.NewHost(remote.Config{Address: s.address(), User: s.user, Key: key, HostKey: pin, Dial: dial})
	return &Live{Host: host, Jobs: capacity.NewSlots[int64](mostJobs), keyless: s.privateKey == ""}, nil
}

// Test runs a job, as only that shows that jobs can run.
func (l *Live) Test(ctx context.Context) (string, error) {
	system, err := l.try(ctx)
	if wrong, ok := errors.AsType[*remote.HostKeyError](err); ok {
		return "", offerOf(wrong)
	}
	if _, refused := errors.AsType[remote.Refusal](err); refused && l.keyless {
		return "", errors.New("the host answers with the right key; save the connection to get its line for authorized_keys")
	}
	if err != nil {
		return "", connection.Explain(l.Account(), err)
	}
	return fmt.Sprintf("Signed in to %s, and ran a command on %.80s.", l.Account(), system), nil
}

func (l *Live) try(ctx context.Context) (system string, err error) {
	probe := remote.Spec{Command: []string{"/bin/sh", "-c", "uname -sr 2>/dev/null || echo it"}, Timeout: connection.TestTimeout, Grace: time.Second}
	job, err := l.Stage(ctx, rand.Text(), probe)
	if job.Dir != "" {
		defer func() { _ = l.Remove(ctx, job) }()
	}
	if err != nil {
		return "", err
	}
	end, err := l.Follow(ctx, job, nil)
	if err != nil {
		return "", err
	}
	texts, err := l.Read(ctx, job, remote.Log)
	if err != nil {
		return "", err
	}
	log := strings.TrimSpace(string(texts[0].Head))
	if end != (remote.End{How: remote.Exited}) || log == "" {
		return "", fmt.Errorf("signed in to %s, but a trial command did not work there (%s, code %d, output %.200q)", l.Account(), end.How, end.Code, log)
	}
	return log, nil
}

func offerOf(wrong *remote.HostKeyError) *connection.Offer {
	kind := "ecdsa"
	switch wrong.Shown.Type() {
	case ssh.KeyAlgoED25519:
		kind = "ed25519"
	case ssh.KeyAlgoRSA:
		kind = "rsa"
	}
	offer := &connection.Offer{Field: "host_key", Value: remote.KeyLine(wrong.Shown), Fingerprint: ssh.FingerprintSHA256(wrong.Shown), Verb: "Trust this key"}
	advice := "Nothing runs there until it is."
	if len(wrong.Pinned) > 0 {
		offer.Verb = "Trust the new key"
		advice = "Either the host was set up anew, or something else is answering for it. Nothing runs there now."
	}
	offer.Reason = fmt.Sprintf("%v. %s On the host, ssh-keygen -lf /etc/ssh/ssh_host_%s_key.pub must print the same fingerprint.", wrong, advice, kind)
	return offer
}
