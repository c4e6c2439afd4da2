package auth_test

import (
	"strings"
	"testing"

	"belfry/internal/auth"
)

func TestOnlyThePasswordMatchesItsHash(t *testing.T) {
	hash, err := auth.HashPassword(t.Context(), "caf\u00e9 au lait")
	if err != nil || !strings.HasPrefix(hash, "$argon2id$v=19$m=19456,t=2,p=1$") {
		t.Fatalf("hash %q, error %v", hash, err)
	}
	if again, _ := auth.HashPassword(t.Context(), "caf\u00e9 au lait"); again == hash {
		t.Error("two hashes share a salt")
	}
	for _, test := range []struct {
		hash, password string
		want           bool
	}{
		{hash, "caf\u00e9 au lait", true},
		{hash, "cafe\u0301 au lait", true},
		{hash, "caf\u00e9 au lait ", false},
		{hash, "", false},
		{"", "", false},
	} {
		if got, err := auth.PasswordMatches(t.Context(), test.hash, test.password); got != test.want || err != nil {
			t.Errorf("%q against %q: %v, error %v", test.password, test.hash, got, err)
		}
	}
}

func TestAddressesAreReadAsPeopleTypeThem(t *testing.T) {
	for text, want := range map[string]string{
		" Ops@Example.COM\t":            "ops@example.com",
		"Ops <ops@example.com>":         "ops@example.com",
		"\u212Aim@example.com":          "\u212Aim@example.com",
		"ops":                           "",
		"a@example.com, b@example.com":  "",
		strings.Repeat("a", 255) + "@b": "",
	} {
		if got, problems := auth.ParseEmail(text); got != want || (problems == nil) != (want != "") {
			t.Errorf("%q gave %q, %v", text, got, problems)
		}
	}
}

func TestAdmissionCoversOnlyWhatItNames(t *testing.T) {
	admission := auth.Admission{Allow: []string{"@Example.com", " guest@example.org", "example.net", ""}}
	for email, want := range map[string]bool{
		"ops@example.com":             true,
		"guest@example.org":           true,
		"ops@example.net":             true,
		"other@example.org":           false,
		"ops@sub.example.com":         false,
		"ops@notexample.com":          false,
		"ops@example.com@example.org": false,
		"example.net":                 false,
		"":                            false,
	} {
		if admission.Admits(email) != want {
			t.Errorf("%q: want %v", email, want)
		}
	}
}
