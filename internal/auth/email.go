package auth

import (
	"net/mail"
	"strings"

	"belfry/internal/problem"
)

const maxEmailLength = 254

// NormalEmail trims an address and lowers its ASCII letters.
// Other letters are left alone, since Unicode's rules would turn the Kelvin sign into someone else's k.
func NormalEmail(email string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, strings.TrimSpace(email))
}

// ParseEmail reads an address, bare or as in "Ops <ops@example.com>", and normalises it.
func ParseEmail(text string) (string, problem.List) {
	address, err := mail.ParseAddress(strings.TrimSpace(text))
	if err != nil || len(address.Address) > maxEmailLength {
		return "", problem.New("email", "enter one email address, such as admin@example.com")
	}
	return NormalEmail(address.Address), nil
}
