package sshconn_test

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/rsa"
	"encoding/pem"
	"errors"
	"maps"
	"net"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"

	"belfry/internal/connection"
	sshconn "belfry/internal/connection/ssh"
	"belfry/internal/outbound"
	"belfry/internal/remote"
	"belfry/internal/remote/sshtest"
)

func apply(t *testing.T, edit connection.Edit, old connection.Spec) connection.Spec {
	t.Helper()
	spec, problems := edit.Apply(sshconn.Kind, old)
	must(t, problems.Err())
	must(t, spec.(connection.Completer).Complete())
	return spec
}

func try(t *testing.T, spec connection.Spec, guard outbound.Guard) (string, error) {
	t.Helper()
	live, err := spec.Open(connection.Env{Name: "box", Guard: guard})
	must(t, err)
	defer live.Close()
	ctx, cancel := context.WithTimeout(t.Context(), connection.TestTimeout)
	defer cancel()
	return live.Test(ctx)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expectError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %v, want %q", err, text)
	}
}

func TestFromANewConnectionToAChangedHostKey(t *testing.T) {
	t.Parallel()
	host := sshtest.Start(t, sshtest.Options{})
	spec := apply(t, connection.Edit{Values: connection.Values{"host": host.User + "@" + host.Address}}, nil)
	confirm := func(reason string) {
		t.Helper()
		_, err := try(t, spec, outbound.Guard{})
		expectError(t, err, reason)
		offer, _ := errors.AsType[*connection.Offer](err)
		if offer == nil || offer.Value != host.HostKey {
			t.Fatalf("it offers %+v", offer)
		}
		spec = apply(t, connection.Edit{Values: connection.Values{offer.Field: offer.Value}, Partial: true}, spec)
	}
	confirm("has not been confirmed")
	_, err := try(t, spec, outbound.Guard{})
	expectError(t, err, "authorized_keys")

	host.Authorize(spec.(connection.Informer).Notes()[0].Text)
	_, err = try(t, spec, outbound.Guard{})
	must(t, err)

	host.ChangeHostKey()
	confirm("has changed")
	found, err := try(t, spec, outbound.Guard{})
	if err != nil || !strings.Contains(found, "ran a command on") || host.Files() != nil {
		t.Errorf("got %q, %v, and left %v", found, err, host.Files())
	}

	moved := connection.ValuesOf(apply(t, connection.Edit{Values: connection.Values{"host": "elsewhere"}, Partial: true}, spec))
	if moved["host_key"] != "" || moved["private_key"] != connection.ValuesOf(spec)["private_key"] {
		t.Error("another host must keep the key pair, and lose the host key")
	}
}

func TestTestSaysWhatIsWrong(t *testing.T) {
	t.Parallel()
	web := httptest.NewServer(nil)
	t.Cleanup(web.Close)
	_, webPort, _ := net.SplitHostPort(web.Listener.Addr().String())
	for name, c := range map[string]struct {
		options sshtest.Options
		change  connection.Values
		guard   outbound.Guard
		want    string
	}{
		"another service":  {change: connection.Values{"port": webPort}, want: "SSH"},
		"another user":     {change: connection.Values{"user": "no-such-user"}, want: "does not let no-such-user in"},
		"a forced command": {options: sshtest.Options{Settings: []string{"ForceCommand echo This account is not available."}}, want: `(it said "This account is not available.")`},
		"no sessions":      {options: sshtest.Options{Settings: []string{"MaxSessions 0"}}, want: "did not run sh"},
		"a missing tool":   {options: sshtest.Options{Without: []string{"mkfifo"}}, want: "lacks the program mkfifo"},
		"a denied network": {guard: outbound.Guard{Deny: []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8")}}, want: "127.0.0.1"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			values := sshtest.Start(t, c.options).Settings()
			maps.Copy(values, c.change)
			_, err := try(t, apply(t, connection.Edit{Values: values}, nil), c.guard)
			expectError(t, err, c.want)
		})
	}
}

func TestAnyOfAHostsKeysCanBePinnedInAnyOfItsSpellings(t *testing.T) {
	t.Parallel()
	private, err := rsa.GenerateKey(rand.Reader, 2048)
	must(t, err)
	block, err := ssh.MarshalPrivateKey(private, "")
	must(t, err)
	file := filepath.Join(t.TempDir(), "rsa")
	must(t, os.WriteFile(file, pem.EncodeToMemory(block), 0o600))
	public, err := ssh.NewPublicKey(&private.PublicKey)
	must(t, err)
	// Its profile talks, as many do.
	host := sshtest.Start(t, sshtest.Options{Settings: []string{"HostKey " + file, `ForceCommand printf Welcome; eval "$SSH_ORIGINAL_COMMAND"`}})
	for _, pin := range []string{
		remote.KeyLine(public) + " root@box\r\n",
		"# box:22 SSH-2.0-OpenSSH\n[box]:2222,10.0.0.1 " + host.HostKey,
		"2048 " + ssh.FingerprintSHA256(public) + " root@box (RSA)",
	} {
		values := host.Settings()
		values["host_key"] = pin
		if _, err := try(t, apply(t, connection.Edit{Values: values}, nil), outbound.Guard{}); err != nil {
			t.Errorf("%q: %v", pin, err)
		}
	}
}

func TestSettingsAreCheckedAtTheirFields(t *testing.T) {
	_, public := sshtest.NewKey(t)
	_, key, err := ed25519.GenerateKey(nil)
	must(t, err)
	locked, err := ssh.MarshalPrivateKeyWithPassphrase(key, "", []byte("open sesame"))
	must(t, err)
	for _, c := range []struct{ path, value, problemAt, want string }{
		{"host", "", "host", "name or address"},
		{"host", "a b", "host", "name or address"},
		{"host", "root@box", "user", "differs"},
		{"port", "70000", "port", "65535"},
		{"user", " ", "user", "account"},
		{"private_key", public, "private_key", "public half"},
		{"private_key", string(pem.EncodeToMemory(locked)), "private_key", "passphrase"},
		{"host_key", "MD5:aa:bb", "host_key", "fingerprint"},
	} {
		values := connection.Values{"host": "box", "user": "deploy"}
		values[c.path] = c.value
		_, problems := connection.Edit{Values: values}.Apply(sshconn.Kind, nil)
		if !strings.Contains(problems.At(c.problemAt), c.want) {
			t.Errorf("%s %.30q gives %v", c.path, c.value, problems)
		}
	}
	for typed, want := range map[string]string{
		" Web-1 ": "deploy@web-1", "ssh://deploy@[::1]:2222/": "deploy@[::1]:2222", "::1": "deploy@[::1]",
		"ssh -p 2222 deploy@web-1": "deploy@web-1:2222", "ssh  web-1 -p2222": "deploy@web-1:2222",
	} {
		if got := apply(t, connection.Edit{Values: connection.Values{"host": typed, "user": "deploy"}}, nil).Summary(); got != want {
			t.Errorf("%q reads as %s", typed, got)
		}
	}
}

func FuzzAPinReadsBackAsItself(f *testing.F) {
	_, public := sshtest.NewKey(f)
	f.Add("box " + public + " comment\n#\nsha256:" + strings.Repeat("A", 43) + "=")
	f.Fuzz(func(t *testing.T, text string) {
		pin, err := remote.ParsePin(text)
		if err != nil {
			return
		}
		again, err := remote.ParsePin(pin.String())
		if err != nil || again.String() != pin.String() {
			t.Errorf("%q reads back as %q, %v", pin, again, err)
		}
	})
}
