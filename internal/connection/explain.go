package connection

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"strings"
	"syscall"
	"time"

	"belfry/internal/outbound"
)

// TestTimeout is how long a Test may take.
const TestTimeout = 15 * time.Second

// Explain words a failure to reach address, a host and port, for the person who must mend it.
// It returns any other error as it is.
func Explain(address string, err error) error {
	if refusal, ok := errors.AsType[outbound.Refusal](err); ok {
		return refusal
	}
	if reason := reasonOf(address, err); reason != "" {
		return explained{reason: reason, cause: err}
	}
	return err
}

type explained struct {
	reason string
	cause  error
}

func (e explained) Error() string { return e.reason }
func (e explained) Unwrap() error { return e.cause }

func reasonOf(address string, err error) string {
	lookup, isLookup := errors.AsType[*net.DNSError](err)
	network, isNetwork := errors.AsType[net.Error](err)
	switch {
	case isLookup && lookup.IsNotFound:
		return fmt.Sprintf("no host named %s was found", lookup.Name)
	case isLookup:
		return fmt.Sprintf("the name %s could not be looked up: %s", lookup.Name, lookup.Err)
	case errors.Is(err, syscall.ECONNREFUSED):
		return address + " refused the connection: nothing listens on that port, or a firewall rejects it"
	case errors.Is(err, syscall.EHOSTUNREACH) || errors.Is(err, syscall.ENETUNREACH):
		return "there is no route from this server to " + address
	case errors.Is(err, context.DeadlineExceeded) || isNetwork && network.Timeout():
		return address + " did not answer in time"
	}
	return tlsReason(address, err)
}

func tlsReason(address string, err error) string {
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		return address + " does not speak TLS"
	}
	if unknown, ok := errors.AsType[x509.UnknownAuthorityError](err); ok && unknown.Cert != nil {
		return fmt.Sprintf("the certificate of %s is signed by an unknown authority, %q; give the connection that CA's certificate", address, unknown.Cert.Issuer)
	}
	if wrong, ok := errors.AsType[x509.HostnameError](err); ok {
		return fmt.Sprintf("%s has a certificate for another name: %s", address, strings.TrimPrefix(wrong.Error(), "x509: "))
	}
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok {
		return fmt.Sprintf("the certificate of %s is not valid: %s", address, strings.TrimPrefix(invalid.Error(), "x509: "))
	}
	// crypto/tls keeps the type of the other side's alerts to itself.
	if alert, ok := errors.AsType[*net.OpError](err); ok && alert.Op == "remote error" {
		return fmt.Sprintf("%s broke off the TLS handshake (%s); it may want a client certificate, or another one", address, strings.TrimPrefix(alert.Err.Error(), "tls: "))
	}
	return ""
}
