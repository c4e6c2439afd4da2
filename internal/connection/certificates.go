package connection

import (
	"crypto/tls"
	"crypto/x509"
	"strings"

	"belfry/internal/problem"
)

// Certificates are the settings, as PEM, for a server with a private authority or one that asks its clients for theirs.
type Certificates struct{ CA, ClientCert, ClientKey string }

// Fields lists them. server is whom the key is for.
func (c *Certificates) Fields(server string) []Field {
	return []Field{
		{Path: "ca", Value: &c.CA, Label: "CA certificate", Shape: Lines, Folded: true, Hint: "As PEM, for a server whose certificate is private."},
		{Path: "client_cert", Value: &c.ClientCert, Label: "Client certificate", Shape: Lines, Folded: true, Hint: "As PEM, followed by any intermediate ones."},
		{Path: "client_key", Value: &c.ClientKey, Label: "Client key", Shape: Lines, Folded: true, Hint: "As PEM, without a passphrase.", Credential: true, For: server},
	}
}

// Read returns the CA beside those that trusted gives, and the client's certificate. Either is nil if it is not set.
func (c *Certificates) Read(trusted func() *x509.CertPool) (authorities *x509.CertPool, client *tls.Certificate, problems problem.List) {
	if c.CA != "" {
		authorities = trusted()
		addCertificates(authorities, "ca", c.CA, &problems)
	}
	if c.ClientCert == "" && c.ClientKey != "" {
		problems.Add("client_key", "a key needs its certificate; give that too, or remove the key")
	}
	if c.ClientCert == "" || !addCertificates(x509.NewCertPool(), "client_cert", c.ClientCert, &problems) {
		return authorities, nil, problems
	}
	pair, err := tls.X509KeyPair([]byte(c.ClientCert), []byte(c.ClientKey))
	switch {
	case c.ClientKey == "":
		problems.Add("client_key", "give the certificate's private key")
	case strings.Contains(c.ClientKey, "ENCRYPTED"):
		problems.Add("client_key", "the key has a passphrase; take that off with: openssl pkey -in FILE")
	case err != nil:
		problems.Add("client_key", "is not this certificate's key: %s", strings.TrimPrefix(err.Error(), "tls: "))
	}
	return authorities, &pair, problems
}

// SystemAuthorities returns those that this machine trusts.
func SystemAuthorities() *x509.CertPool {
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
