package secret_test

import (
	"encoding/base64"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"belfry/internal/secret"
)

func TestABoxOpensOnlyWithItsKeyAndLabel(t *testing.T) {
	box := secret.NewBox("one")
	sealed := box.Seal("a", []byte("value"))
	if opened, err := box.Open("a", sealed); string(opened) != "value" || err != nil || strings.Contains(string(sealed), "value") {
		t.Fatalf("got %q, %v", opened, err)
	}
	_, otherKey := secret.NewBox("two").Open("a", sealed)
	_, otherLabel := box.Open("b", sealed)
	_, cutShort := box.Open("a", sealed[:5])
	_, noKey := new(secret.Box).Open("a", sealed)
	if otherKey == nil || otherLabel == nil || cutShort == nil || noKey == nil {
		t.Error(otherKey, otherLabel, cutShort, noKey)
	}
}

func TestServersThatStartTogetherMakeOneKey(t *testing.T) {
	folder, keys := t.TempDir(), make([]string, 8)
	var starting sync.WaitGroup
	for i := range keys {
		starting.Go(func() { keys[i], _ = secret.LoadKey("", folder, true) })
	}
	starting.Wait()
	files, _ := os.ReadDir(folder)
	if len(keys[0]) < 50 || strings.Count(fmt.Sprint(keys), keys[0]) != len(keys) || len(files) != 1 {
		t.Fatalf("keys %v in %v", keys, files)
	}
	if err := os.WriteFile(filepath.Join(folder, secret.KeyFile), []byte("\ufeff"+keys[0]+" \r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if again, err := secret.LoadKey("", folder, false); again != keys[0] {
		t.Errorf("a key file saved on Windows gives %q, %v", again, err)
	}
	if _, err := secret.LoadKey("short", folder, true); err == nil {
		t.Error("a short key was taken")
	}
}

func TestASecretIsMaskedInEverySpelling(t *testing.T) {
	const value = `p@ss word/+"<é>`
	mask := new(secret.Masker).With(value, "abcd", "cdef", "", "12345")
	for _, text := range []string{value, url.QueryEscape(value), url.PathEscape(value), strings.ToLower(url.QueryEscape(value)), `p@ss word/+\"\u003cé\u003e`, `p@ss word/+\"<\u00e9>`, "abcdef"} {
		if got := mask.Text("(" + text + ")"); got != "(***)" {
			t.Errorf("%s gives %s", text, got)
		}
	}
	for _, user := range []string{"a:", "ab:", "abc:"} {
		if got := mask.Text(base64.StdEncoding.EncodeToString([]byte(user + value))); !strings.Contains(got, "***") || len(got) > 13 {
			t.Errorf("basic authentication as %s gives %s", user, got)
		}
	}
	if got, changed := mask.Value(map[string]any{"abcd": []any{12345, 1, true}}); fmt.Sprint(got) != "map[***:[*** 1 true]]" || !changed {
		t.Errorf("got %v", got)
	}
	if got := mask.BeforeCut("x p@ss w") + "|" + mask.AfterCut(`rd/+"<é> y`); got != "x | y" {
		t.Errorf("got %q around a cut", got)
	}
}

func TestThePartsOfASecretThatTravelAloneAreMasked(t *testing.T) {
	const token = "to?ken>~0123456789?"
	for value, shown := range map[string]string{
		"https://hooks.example/services/T01/B02/abcdef":      "/services/T01/B02/abcdef",
		"https://hooks.example/run?sig=0123456789abcdef":     "0123456789abcdef",
		"postgres://me:pa%2Fss@db.example/main":              "pa%2Fss",
		`{"type": "key", "auth": {"password": "hunter 22"}}`: "hunter%2022",
		token[:18]: url.QueryEscape(base64.StdEncoding.EncodeToString([]byte(token[:18]))),
		token[1:]:  base64.URLEncoding.EncodeToString([]byte(token[1:])),
	} {
		if got := new(secret.Masker).With(value).Text("key (" + shown + ")"); got != "key (***)" {
			t.Errorf("%s of %s gives %s", shown, value, got)
		}
	}
}

func TestOnlyLongSecretsAreMaskedWhereTheyAreNotUsed(t *testing.T) {
	if secret.ForStrays([]string{"postgres", " "}) != nil {
		t.Error("short secrets alone make a masker")
	}
	mask := secret.ForStrays([]string{"postgres", "a long enough one", "db://me:o@db.example/main"}).With("pin")
	if got := mask.Text("postgres, a%20long%20enough%20one, pinpin"); got != "postgres, ***, ***" || fmt.Sprint(mask.Values()) != "[pin]" {
		t.Errorf("got %q of %q", got, mask.Values())
	}
}
