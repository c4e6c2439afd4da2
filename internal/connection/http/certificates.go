package httpconn

import (
	"crypto/tls"
	"crypto/x509"
	"strings"

	"belfry/internal/problem"
)

// certificates reads the authorities to trust, which are the system's too, and the client's certificate. Either may be nil.
func (s *settings) certificates() (authorities *x509.CertPool, client *tls.Certificate, problems problem.List) {
	if s.ca != "" {
		authorities = systemAuthorities()
		addCertificates(authorities, "ca", s.ca, &problems)
	}
	if s.clientCert == "" && s.clientKey != "" {
		problems.Add("client_key", "a key needs its certificate; give that too, or remove the key")
	}
	if s.clientCert == "" || !addCertificates(x509.NewCertPool(), "client_cert", s.clientCert, &problems) {
		return authorities, nil, problems
	}
	pair, err := tls.X509KeyPair([]byte(s.clientCert), []byte(s.clientKey))
	switch {
	case s.clientKey == "":
		problems.Add("client_key", "give the certificate's private key")
	case strings.Contains(s.clientKey, "ENCRYPTED"):
		problems.Add("client_key", "the key has a passphrase; take that off with: openssl pkey -in FILE")
	case err != nil:
		problems.Add("client_key", "is not this certificate's key: %s", strings.TrimPrefix(err.Error(), "tls: "))
	}
	return authorities, &pair, problems
}

func systemAuthorities() *x509.CertPool {
	system, err := x509.SystemCertPool()
	if err != nil {
		return x509.NewCertPool()
	}
	return system
}

// addCertificates reports whether text was nothing but public certificates. Such a field is shown again, so it must hold no key.
func addCertificates(pool *x509.CertPool, path, text string, problems *problem.List) bool {
	if strings.Contains(text, "PRIVATE KEY-----") {
		problems.Add(path, "this holds a private key; give only the certificate here")
		return false
	}
	if !pool.AppendCertsFromPEM([]byte(text)) {
		problems.Add(path, "give a certificate as PEM, from -----BEGIN CERTIFICATE----- to its END line")
		return false
	}
	return true
}
