package expression

import (
	"crypto/hmac"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"maps"
	"slices"
	"strings"

	"github.com/google/uuid"

	"belfry/internal/format"
)

// A digestStyle is how a digest is made and written.
type digestStyle struct {
	hash    func() hash.Hash
	write   func([]byte) string
	readKey func(string) ([]byte, error)
}

type digestChoice func(*digestStyle)

var (
	digestEncodings = map[string]digestChoice{
		"hex":       func(s *digestStyle) { s.write = hex.EncodeToString },
		"base64":    func(s *digestStyle) { s.write = base64.StdEncoding.EncodeToString },
		"base64url": func(s *digestStyle) { s.write = base64.RawURLEncoding.EncodeToString },
	}
	hmacChoices = map[string]digestChoice{
		"sha1":       func(s *digestStyle) { s.hash = sha1.New },
		"sha256":     func(s *digestStyle) { s.hash = sha256.New },
		"sha384":     func(s *digestStyle) { s.hash = sha512.New384 },
		"sha512":     func(s *digestStyle) { s.hash = sha512.New },
		"hex-key":    func(s *digestStyle) { s.readKey = hex.DecodeString },
		"base64-key": func(s *digestStyle) { s.readKey = decodeBase64 },
	}

	anEncoding   = oneOf(digestEncodings)
	anHMACChoice = oneOf(digestEncodings, hmacChoices)
)

// oneOf is a word from some lists, in any case. It never quotes another, which may be a key in the wrong place.
func oneOf(lists ...map[string]digestChoice) param {
	known := map[string]digestChoice{}
	for _, list := range lists {
		maps.Copy(known, list)
	}
	words := format.Joined(slices.Sorted(maps.Keys(known)), "or")
	return param{words, aText.then(func(_ *evaluation, value any) (any, error) {
		choice, ok := known[strings.Replace(strings.ToLower(strings.TrimSpace(value.(string))), "sha-", "sha", 1)]
		if !ok {
			return nil, fmt.Errorf("a digest's option must be %s", words)
		}
		return choice, nil
	}).convert}
}

func styleOf(choices []any) digestStyle {
	style := digestStyle{hash: sha256.New, write: hex.EncodeToString, readKey: func(key string) ([]byte, error) { return []byte(key), nil }}
	for _, choose := range choices {
		choose.(digestChoice)(&style)
	}
	return style
}

func sha256Of(_ *evaluation, args []any) (any, error) {
	sum := sha256.Sum256([]byte(args[0].(string)))
	return styleOf(args[1:]).write(sum[:]), nil
}

func hmacOf(_ *evaluation, args []any) (any, error) {
	style := styleOf(args[2:])
	key, err := style.readKey(args[1].(string))
	if err != nil {
		return nil, errors.New("hmac() was given a key that is not in the encoding that it names")
	}
	mac := hmac.New(style.hash, key)
	mac.Write([]byte(args[0].(string)))
	return style.write(mac.Sum(nil)), nil
}

func newUUID(*evaluation, []any) (any, error) { return uuid.NewString(), nil }
