package remote

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
)

// A Pin is the keys of which a host must have one. The zero value trusts none.
type Pin struct {
	keys []ssh.PublicKey
	// fingerprints stand for keys of unknown type.
	fingerprints []string
}

var fingerprint = regexp.MustCompile(`(?i:SHA256):([A-Za-z0-9+/]{43})(=|\s|\.|$)`)

// ParsePin reads lines of a .pub file, of known_hosts or of ssh-keyscan, or those that hold a SHA256 fingerprint.
func ParsePin(text string) (Pin, error) {
	var pin Pin
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if line == "" || strings.HasPrefix(line, "#") {
			continue
		}
		// What known_hosts has before the key reads as the options of authorized_keys.
		key, _, _, _, err := ssh.ParseAuthorizedKey([]byte(line))
		match := fingerprint.FindStringSubmatch(line)
		switch {
		case err == nil && slices.Contains(hostKeyAlgorithms, algorithmsOf(key)[0]):
			pin.keys = append(pin.keys, key)
		case err == nil:
			return Pin{}, fmt.Errorf("is of the type %s; give the host's ed25519, ECDSA or RSA key", key.Type())
		case match != nil:
			pin.fingerprints = append(pin.fingerprints, "SHA256:"+match[1])
		default:
			return Pin{}, errors.New("must be the host's public key, as in /etc/ssh/ssh_host_ed25519_key.pub, or its SHA256: fingerprint; or leave it empty and press Test")
		}
	}
	return pin, nil
}

// String is what ParsePin reads, without comments or host names.
func (p Pin) String() string {
	var lines []string
	for _, key := range p.keys {
		lines = append(lines, KeyLine(key))
	}
	return strings.Join(append(lines, p.fingerprints...), "\n")
}

// Fingerprints lists those of all its keys.
func (p Pin) Fingerprints() []string {
	var all []string
	for _, key := range p.keys {
		all = append(all, ssh.FingerprintSHA256(key))
	}
	return append(all, p.fingerprints...)
}

// KeyLine writes a key as a .pub file does.
func KeyLine(key ssh.PublicKey) string {
	return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key)))
}

// hostKeyAlgorithms is in the order of OpenSSH, so that an admin is shown the fingerprint that ssh shows.
var hostKeyAlgorithms = []string{
	ssh.KeyAlgoED25519, ssh.KeyAlgoECDSA256, ssh.KeyAlgoECDSA384, ssh.KeyAlgoECDSA521, ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256,
}

func algorithmsOf(key ssh.PublicKey) []string {
	if key.Type() == ssh.KeyAlgoRSA {
		return []string{ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256}
	}
	return []string{key.Type()}
}

// algorithms asks for the pinned types first. The others follow, so that a host which has none of them shows what it has.
func (p Pin) algorithms() []string {
	var pinned []string
	for _, key := range p.keys {
		pinned = append(pinned, algorithmsOf(key)...)
	}
	return slices.Concat(pinned, without(hostKeyAlgorithms, pinned))
}

func without(all, some []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(name string) bool { return slices.Contains(some, name) })
}

// A HostKeyError says that a host has shown a key which is not pinned. Nothing was sent to it.
type HostKeyError struct {
	Address string
	Shown   ssh.PublicKey
	// Pinned is the fingerprints that were expected, if any.
	Pinned []string
}

func (e *HostKeyError) Error() string {
	shown := ssh.FingerprintSHA256(e.Shown)
	if len(e.Pinned) == 0 {
		return fmt.Sprintf("the host key of %s, %s, has not been confirmed", e.Address, shown)
	}
	return fmt.Sprintf("the host key of %s has changed: it is now %s, and the confirmed one is %s", e.Address, shown, strings.Join(e.Pinned, " or "))
}
