package httpconn_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// An identity is a certificate and its key, also as PEM.
type identity struct {
	certificate *x509.Certificate
	key         *ecdsa.PrivateKey
	cert, pem   string
}

// issue makes a certificate for 127.0.0.1 that lasts so long. Without an issuer it is an authority's.
func issue(name string, issuer *identity, life time.Duration) *identity {
	made := &identity{key: must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore: time.Now().Add(-24 * time.Hour), NotAfter: time.Now().Add(life),
		IsCA: issuer == nil, BasicConstraintsValid: true,
	}
	if issuer == nil {
		issuer = &identity{certificate: template, key: made.key}
	}
	der := must(x509.CreateCertificate(rand.Reader, template, issuer.certificate, &made.key.PublicKey, issuer.key))
	made.certificate = must(x509.ParseCertificate(der))
	made.cert = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
	made.pem = string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(made.key))}))
	return made
}

func freeAddress() string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	return listener.Addr().String()
}

const nginxConfig = `
daemon off; master_process off; pid nginx.pid; events {}
http {
  access_log off;
  client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
  default_type application/json;
  ssl_protocols TLSv1.2 TLSv1.3;
  ssl_certificate server.pem; ssl_certificate_key server.pem; ssl_client_certificate ca.pem;
  server {
    listen STRICT ssl; ssl_verify_client on;
    location = /token { return 200 '{"access_token": "from-nginx", "expires_in": 60}'; }
    location /v1 {
      if ($http_authorization != "Bearer from-nginx") { return 401 '{"error": "bad token", "got": "$http_authorization"}'; }
      return 200 '{"client": "$ssl_client_s_dn"}';
    }
    location = /v1/away { return 302 https://LENIENT/who; }
  }
  server {
    listen LENIENT ssl; ssl_verify_client optional;
    location = /who { return 200 '{"client": "$ssl_client_s_dn", "signed": "$http_authorization"}'; }
    location = /down { return 503; }
    location / { return 404; }
  }
  server { listen EXPIRED ssl; ssl_certificate expired.pem; ssl_certificate_key expired.pem; }
  server { listen PLAIN; return 301 https://LENIENT$request_uri; }
}`

// An nginx has a private authority. Its strict server needs a client certificate, and its lenient one only asks.
type nginx struct {
	authority                       *identity
	strict, lenient, expired, plain string
}

// startNginx skips the test without nginx, except in CI.
func startNginx(t *testing.T) *nginx {
	t.Helper()
	const program = "/usr/sbin/nginx"
	if _, err := os.Stat(program); err != nil && os.Getenv("CI") != "true" {
		t.Skip("nginx is not installed")
	}
	n := &nginx{authority: issue("Shop CA", nil, time.Hour), strict: freeAddress(), lenient: freeAddress(), expired: freeAddress(), plain: freeAddress()}
	server := issue("server", n.authority, time.Hour)
	expired := issue("expired", n.authority, -time.Hour)
	dir := t.TempDir()
	for name, text := range map[string]string{
		"nginx.conf":  strings.NewReplacer("STRICT", n.strict, "LENIENT", n.lenient, "EXPIRED", n.expired, "PLAIN", n.plain).Replace(nginxConfig),
		"ca.pem":      n.authority.cert,
		"server.pem":  server.cert + server.pem,
		"expired.pem": expired.cert + expired.pem,
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	command := exec.CommandContext(t.Context(), program, "-p", dir, "-c", "nginx.conf", "-e", "stderr")
	command.Stderr = t.Output()
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = command.Wait() })
	// It writes this file once it listens.
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if _, err := os.Stat(filepath.Join(dir, "nginx.pid")); err == nil {
			return n
		}
	}
	t.Fatal("nginx did not start")
	return nil
}
