package outbound

import (
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"sync"
)

// An Identity is the certificates with which some requests shake hands. They share no connection with other requests.
type Identity struct {
	config *tls.Config

	mu sync.Mutex
	// clients has its own for each one that it was asked to stand in for.
	clients map[*Client]*Client
}

// NewIdentity returns one that trusts these authorities, if any are given, and shows a certificate, if one is given, to every server that asks.
func NewIdentity(authorities *x509.CertPool, certificate *tls.Certificate) *Identity {
	config := newTLSConfig()
	config.RootCAs = authorities
	if certificate != nil {
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return certificate, nil }
	}
	return &Identity{config: config, clients: map[*Client]*Client{}}
}

func newTLSConfig() *tls.Config {
	return &tls.Config{NextProtos: []string{"h2", "http/1.1"}, ClientSessionCache: tls.NewLRUClientSessionCache(rememberedHosts)}
}

// Within returns a Client with this identity, whose connections count against the limit of shared. A nil Identity gives shared itself.
func (i *Identity) Within(shared *Client) *Client {
	if i == nil {
		return shared
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	if known := i.clients[shared]; known != nil {
		return known
	}
	c := new(*shared)
	c.ownTLS = i.config
	c.brief = c.transport(briefIdle)
	c.lasting = c.transport(longIdle)
	// Behind a proxy, it is net/http that shakes hands with the server.
	for _, transport := range []*http.Transport{c.brief, c.lasting} {
		transport.TLSClientConfig = i.config.Clone()
	}
	i.clients[shared] = c
	return c
}

// Close drops its connections that no request is using.
func (i *Identity) Close() {
	if i == nil {
		return
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	for _, c := range i.clients {
		c.closeIdle()
	}
}
