package auth

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"fmt"
	"runtime/debug"
	"strings"
	"unicode/utf8"

	"golang.org/x/crypto/argon2"
	"golang.org/x/text/unicode/norm"

	"belfry/internal/problem"
)

// MinPasswordLength is counted in characters.
const MinPasswordLength = 10

const (
	maxPasswordLength = 1000
	// OWASP's argon2id setting of 19 MiB and two passes.
	argonMemory, argonPasses = 19 * 1024, 2
	saltLength, keyLength    = 16, 32
	hashHeader               = "$argon2id$v=19$m=%d,t=%d,p=1$"
)

// hashing bounds the memory and processor time that sign-ins can take from the engine.
var hashing = make(chan struct{}, 1)

// CheckPassword says what is wrong with a new password, at path.
func CheckPassword(path, password string) problem.List {
	switch length := utf8.RuneCountInString(password); {
	case length < MinPasswordLength:
		return problem.New(path, "use at least %d characters", MinPasswordLength)
	case length > maxPasswordLength:
		return problem.New(path, "use at most %d characters", maxPasswordLength)
	}
	return nil
}

// HashPassword returns an argon2id hash in the PHC string format.
func HashPassword(ctx context.Context, password string) (string, error) {
	salt := make([]byte, saltLength)
	_, _ = rand.Read(salt)
	return hashWith(ctx, password, salt, argonMemory, argonPasses)
}

// PasswordMatches takes as long for an empty hash, which matches nothing, so timing does not reveal who has an account.
func PasswordMatches(ctx context.Context, hash, password string) (bool, error) {
	if hash == "" {
		_, err := HashPassword(ctx, password)
		return false, err
	}
	var memory, passes uint32
	var rest string
	if _, err := fmt.Sscanf(hash, hashHeader+"%s", &memory, &passes, &rest); err != nil {
		return false, fmt.Errorf("reading a password hash: %w", err)
	}
	encodedSalt, _, _ := strings.Cut(rest, "$")
	salt, err := base64.RawStdEncoding.DecodeString(encodedSalt)
	if err != nil {
		return false, fmt.Errorf("reading a password hash: %w", err)
	}
	again, err := hashWith(ctx, password, salt, memory, passes)
	return subtle.ConstantTimeCompare([]byte(again), []byte(hash)) == 1, err
}

func hashWith(ctx context.Context, password string, salt []byte, memory, passes uint32) (string, error) {
	select {
	case hashing <- struct{}{}:
		defer func() { <-hashing }()
	case <-ctx.Done():
		return "", fmt.Errorf("waiting to check a password: %w", context.Cause(ctx))
	}
	// Keyboards differ in how they compose accented letters.
	key := argon2.IDKey([]byte(norm.NFC.String(password)), salt, passes, memory, 1, keyLength)
	// An idle server would otherwise hold the 19 MiB for minutes.
	debug.FreeOSMemory()
	encode := base64.RawStdEncoding.EncodeToString
	return fmt.Sprintf(hashHeader, memory, passes) + encode(salt) + "$" + encode(key), nil
}
