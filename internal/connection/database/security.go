package database

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"strings"

	"belfry/internal/problem"
)

// The modes of TLS, by PostgreSQL's names.
const (
	disable    = "disable"
	prefer     = "prefer"
	require    = "require"
	verifyCA   = "verify-ca"
	verifyFull = "verify-full"
)

// modes has the spellings of PostgreSQL, of MySQL and of their drivers.
var modes = map[string]string{
	disable: disable, "disabled": disable, "false": disable,
	prefer: prefer, "preferred": prefer, "allow": prefer,
	require: require, "required": require, "skip-verify": require,
	verifyCA: verifyCA, verifyFull: verifyFull, "verify-identity": verifyFull, "true": verifyFull,
}

// Security is how a connection is protected.
type Security struct {
	// TLS is nil for none. With Optional, a server that has no TLS is reached without.
	TLS      *tls.Config
	Optional bool

	mode string
}

// security checks the server's certificate whenever the connection has a CA, as that is what one is given for.
func (s *settings) security(address Address) (Security, problem.List) {
	authorities, client, problems := s.certificates.Read(x509.NewCertPool)
	written := cmp.Or(address.Options["sslmode"], address.Options["ssl-mode"], address.Options["tls"], address.Options["ssl"], prefer)
	mode := modes[strings.ReplaceAll(strings.ToLower(written), "_", "-")]
	switch {
	case mode == "":
		problems.Add("url", "sslmode must be disable, prefer, require, verify-ca or verify-full")
	case mode == disable && (authorities != nil || client != nil):
		problems.Add("url", "it turns TLS off, so the certificates would not be used")
	case mode == disable:
		return Security{mode: mode}, problems
	case mode == verifyCA && authorities == nil:
		problems.Add("ca", "verify-ca needs the CA's certificate; for a public authority, use verify-full")
	case mode == prefer && authorities != nil:
		mode = verifyFull
	case mode == require && authorities != nil:
		mode = verifyCA
	case mode == prefer && client != nil:
		mode = require
	}
	config := &tls.Config{ServerName: address.Host, RootCAs: authorities, InsecureSkipVerify: mode != verifyFull}
	if client != nil {
		config.Certificates = []tls.Certificate{*client}
	}
	if mode == verifyCA {
		config.VerifyConnection = func(state tls.ConnectionState) error { return verifyChain(state.PeerCertificates, authorities) }
	}
	return Security{TLS: config, Optional: mode == prefer, mode: mode}, problems
}

// verifyChain checks who signed a certificate, and not whom it names.
func verifyChain(chain []*x509.Certificate, authorities *x509.CertPool) error {
	options := x509.VerifyOptions{Roots: authorities, Intermediates: x509.NewCertPool()}
	for _, intermediate := range chain[1:] {
		options.Intermediates.AddCert(intermediate)
	}
	if _, err := chain[0].Verify(options); err != nil {
		return &tls.CertificateVerificationError{UnverifiedCertificates: chain, Err: err}
	}
	return nil
}

// words says how a session is protected.
func (s Security) words(encrypted bool) string {
	switch {
	case !encrypted:
		return "It is not encrypted."
	case s.mode == verifyFull || s.mode == verifyCA:
		return "It is encrypted, and the server's certificate was checked."
	}
	return "It is encrypted, but the server's certificate is not checked; sslmode=verify-full does that."
}
