// Package secret encrypts what must not be readable in the database, and masks it in what is shown.
package secret

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
)

// ErrWrongKey means that a value was sealed with another key, or has been damaged.
var ErrWrongKey = errors.New("the secret key is not the one that this was encrypted with")

// A Box seals and opens values with AES-256-GCM. It is safe for concurrent use.
// The zero Box has no key: it opens nothing, and must not be asked to seal.
type Box struct {
	aead      cipher.AEAD
	digestKey [sha256.Size]byte
}

// NewBox makes a box from a random key of any spelling.
func NewBox(key string) *Box {
	sum := sha256.Sum256([]byte(key))
	// Neither call fails for a key of 32 bytes.
	block, _ := aes.NewCipher(sum[:])
	aead, _ := cipher.NewGCMWithRandomNonce(block)
	return &Box{aead: aead, digestKey: sha256.Sum256([]byte("digest " + key))}
}

// Digest is the same for the same value, and tells nothing of it to someone without the key.
func (b *Box) Digest(value []byte) string {
	const length = 16
	mac := hmac.New(sha256.New, b.digestKey[:])
	mac.Write(value)
	return hex.EncodeToString(mac.Sum(nil)[:length])
}

// Seal encrypts a value. It opens only under the same label, so it cannot be moved to another row.
func (b *Box) Seal(label string, value []byte) []byte {
	return b.aead.Seal(nil, nil, value, []byte(label))
}

// Open decrypts what Seal made.
func (b *Box) Open(label string, sealed []byte) ([]byte, error) {
	if b.aead == nil {
		return nil, ErrWrongKey
	}
	value, err := b.aead.Open(nil, nil, sealed, []byte(label))
	if err != nil {
		return nil, ErrWrongKey
	}
	return value, nil
}
