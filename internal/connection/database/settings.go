package database

import (
	"cmp"
	"context"
	"net"
	"strconv"

	"belfry/internal/connection"
	"belfry/internal/problem"
)

const (
	defaultSessions = "10"
	mostSessions    = 500
)

// A Dialect is what differs between the kinds of SQL server.
type Dialect struct {
	// Schemes begins with the usual one.
	Schemes []string
	Port    string
	// Options names the parameters that its URL may have, beside those for TLS and sign-in.
	Options []string
	// Connect signs in. Its error is a *Failure if trying again may help.
	Connect func(context.Context, Target) (Session, error)
}

// A Target is a server, and the only way to reach it.
type Target struct {
	Address
	Security
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
}

// NewSpec returns the empty settings of a connection to such a server.
func (d *Dialect) NewSpec() connection.Spec { return &settings{dialect: d} }

type settings struct {
	dialect      *Dialect
	url          string
	sessions     string
	certificates connection.Certificates
}

func (s *settings) Fields() []connection.Field {
	address, _ := s.dialect.parseAddress(s.url)
	fields := []connection.Field{
		{
			Path: "url", Value: &s.url, Label: "URL", Placeholder: s.dialect.example(), Credential: true,
			Hint: "Add ?sslmode=verify-full to insist on TLS and check the server's certificate.",
		},
		{
			Path: "max_connections", Value: &s.sessions, Label: "Most queries at once", Placeholder: defaultSessions, Shape: connection.Number, Folded: true,
			Hint: "For each Belfry server. The rest wait their turn.",
		},
	}
	return append(fields, s.certificates.Fields(address.Server())...)
}

func (s *settings) Summary() string {
	address, err := s.dialect.parseAddress(s.url)
	if err != nil {
		return ""
	}
	return address.Server() + "/" + address.Database
}

func (s *settings) Check() problem.List {
	_, _, problems := s.read()
	return problems
}

func (s *settings) read() (target Target, sessions int, problems problem.List) {
	address, err := s.dialect.parseAddress(s.url)
	if err != nil {
		return target, 0, problem.New("url", "%v", err)
	}
	security, problems := s.security(address)
	sessions, err = strconv.Atoi(cmp.Or(s.sessions, defaultSessions))
	if err != nil || sessions < 1 || sessions > mostSessions {
		problems.Add("max_connections", "give a number from 1 to %d", mostSessions)
	}
	return Target{Address: address, Security: security}, sessions, problems
}

func (s *settings) Open(env connection.Env) (connection.Live, error) {
	target, sessions, problems := s.read()
	if problems != nil {
		return nil, problems
	}
	target.Dial = env.Guard.Dial
	return newPool(env.Name, s.dialect, target, sessions), nil
}
