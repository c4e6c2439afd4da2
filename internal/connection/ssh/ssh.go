// Package sshconn is the kind of connection that leads to an account on another host, for commands.
package sshconn

import (
	"cmp"
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"net"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/crypto/ssh"

	"belfry/internal/connection"
	"belfry/internal/problem"
	"belfry/internal/remote"
)

var Kind = &connection.Kind{
	Name:  "ssh",
	Label: "Host over SSH",
	Icon:  "terminal",
	New:   func() connection.Spec { return &settings{} },
}

type settings struct {
	host, port, user    string
	privateKey, hostKey string
}

func (s *settings) Fields() []connection.Field {
	return []connection.Field{
		{Path: "host", Value: &s.host, Label: "Host", Placeholder: "web-1.example.com"},
		{Path: "port", Value: &s.port, Label: "Port", Placeholder: "22", Shape: connection.Number},
		{Path: "user", Value: &s.user, Label: "User", Placeholder: "deploy", Hint: "Whoever may use this connection has a shell as this account."},
		// A key signs, and is never sent, so it may move to another host.
		{
			Path: "private_key", Value: &s.privateKey, Label: "Private key", Shape: connection.Lines, Folded: true, Credential: true,
			Hint: "Without a passphrase. If there is none, Belfry makes a key pair.",
		},
		{
			Path: "host_key", Value: &s.hostKey, Label: "Host key", Shape: connection.Lines, Folded: true, Kept: true, For: s.address(),
			Hint: "The host's public key or its SHA256 fingerprint. Test offers it for you to confirm, and nothing runs without it.",
		},
	}
}

func (s *settings) address() string { return net.JoinHostPort(s.host, cmp.Or(s.port, "22")) }

func (s *settings) Summary() string { return s.user + "@" + strings.TrimSuffix(s.address(), ":22") }

var hostName = regexp.MustCompile(`^[a-z0-9_][a-z0-9_.-]*$`)

func (s *settings) Check() problem.List {
	var problems problem.List
	s.splitHost(&problems)
	if _, err := netip.ParseAddr(s.host); err != nil {
		s.host = strings.ToLower(s.host)
		if !hostName.MatchString(s.host) {
			problems.Add("host", "give the host's name or address, such as web-1.example.com")
		}
	}
	port, err := strconv.ParseUint(cmp.Or(s.port, "22"), 10, 16)
	if err != nil || port == 0 {
		problems.Add("port", "must be a number from 1 to 65535")
	}
	if s.user == "" || strings.ContainsFunc(s.user, unicode.IsSpace) {
		problems.Add("user", "give the name of the account to sign in as")
	}
	if _, err := s.signer(); err != nil && s.privateKey != "" {
		problems.Add("private_key", "%v", err)
	}
	pin, err := remote.ParsePin(s.hostKey)
	if err != nil {
		problems.Add("host_key", "%v", err)
	} else {
		s.hostKey = pin.String()
	}
	return problems
}

var portOption = regexp.MustCompile(`\s-p\s*(\d+)`)

// splitHost reads a host that is written as for ssh, as in deploy@web-1:2222 or ssh -p 2222 deploy@web-1.
func (s *settings) splitHost(problems *problem.List) {
	take := func(path string, field *string, value string) {
		if *field != "" && *field != value {
			problems.Add(path, "differs from the %s in the host's field; give only one", path)
		}
		*field = value
	}
	if option := portOption.FindStringSubmatch(s.host); option != nil {
		take("port", &s.port, option[1])
		s.host = strings.Replace(s.host, option[0], "", 1)
	}
	s.host = strings.TrimSpace(strings.TrimPrefix(s.host, "ssh "))
	s.host = strings.TrimSuffix(strings.TrimPrefix(s.host, "ssh://"), "/")
	if strings.ContainsFunc(s.host, unicode.IsSpace) {
		return // Other options of ssh are no part of a user's name, and the host is refused.
	}
	if at := strings.LastIndex(s.host, "@"); at >= 0 {
		user, _, _ := strings.Cut(s.host[:at], ":") // A password is of no use, and must not be stored in the clear.
		take("user", &s.user, user)
		s.host = s.host[at+1:]
	}
	if host, port, err := net.SplitHostPort(s.host); err == nil {
		take("port", &s.port, port)
		s.host = host
	}
	s.host = strings.Trim(s.host, "[]")
}

func (s *settings) signer() (ssh.Signer, error) {
	var text strings.Builder
	for line := range strings.Lines(s.privateKey) {
		text.WriteString(strings.TrimSpace(line) + "\n")
	}
	signer, err := ssh.ParsePrivateKey([]byte(text.String()))
	_, locked := errors.AsType[*ssh.PassphraseMissingError](err)
	switch {
	case err == nil:
		return signer, nil
	case locked:
		return nil, errors.New("has a passphrase; give a copy without one (ssh-keygen -p), or leave it empty for a new key")
	case strings.HasPrefix(s.privateKey, "PuTTY-"):
		return nil, errors.New("is in PuTTY's format; export it from PuTTYgen as an OpenSSH key")
	case !strings.Contains(s.privateKey, "PRIVATE KEY-----"):
		return nil, errors.New("must be a private key, from its line -----BEGIN … PRIVATE KEY----- on; a .pub file is the public half")
	}
	return nil, errors.New("cannot be read; it must be a whole ed25519, ECDSA or RSA key, with its line breaks")
}

// Complete makes the key pair.
func (s *settings) Complete() error {
	if s.privateKey != "" {
		return nil
	}
	_, key, err := ed25519.GenerateKey(nil)
	if err != nil {
		return err
	}
	block, err := ssh.MarshalPrivateKey(key, "")
	if err != nil {
		return err
	}
	s.privateKey = strings.TrimSpace(string(pem.EncodeToMemory(block)))
	return nil
}

func (s *settings) Notes() []connection.Note {
	note := connection.Note{
		Name: "authorized_keys", Label: "Line for authorized_keys",
		Hint: "Add it to ~/.ssh/authorized_keys of that account on the host.",
	}
	if signer, err := s.signer(); err == nil {
		// restrict takes away terminals and forwarding, which Belfry never asks for.
		note.Text = "restrict " + remote.KeyLine(signer.PublicKey()) + " belfry"
	}
	return []connection.Note{note}
}
