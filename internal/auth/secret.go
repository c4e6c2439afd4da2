package auth

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"strings"
)

// NewSecret returns 128 random bits as text, for a session, token or link.
func NewSecret() string { return strings.ToLower(rand.Text()) }

// Digest is what is stored in place of a secret. Secrets are random, so a fast hash is enough.
func Digest(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}
