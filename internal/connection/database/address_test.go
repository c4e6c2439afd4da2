package database

import (
	"fmt"
	"strings"
	"testing"

	"belfry/internal/connection"
)

var anyServer = &Dialect{Schemes: []string{"mysql", "mariadb"}, Port: "3306", Options: []string{"time_zone"}}

func TestAnAddressIsReadAsPeoplePasteIt(t *testing.T) {
	for text, want := range map[string]string{
		"mysql://ann:p%40ss@db/shop":                     "ann p@ss db:3306 shop",
		`"MariaDB://ann:a@b/c#d?e%@db:33/shop/"`:         "ann a@b/c#d?e% db:33 shop",
		"mysql://ann:123/x@[::1]:1":                      "ann 123/x [::1]:1 ",
		"jdbc:mysql://db/shop?user=ann@corp&password=p+": "ann@corp p+ db:3306 shop",
		"ann:pw@tcp(db:33)/my%20shop?tls=true":           "ann pw db:33 my shop",
	} {
		a, err := anyServer.parseAddress(text)
		if got := strings.Join([]string{a.User, a.Password, a.Server(), a.Database}, " "); got != want || err != nil {
			t.Errorf("%s: got %q, %v", text, got, err)
		}
	}
}

func TestWrongSettingsAreNamedWithoutThePassword(t *testing.T) {
	for text, want := range map[string]string{
		"":                                    "url: give a URL such as",
		"postgres://ann:hush@db":              "url: give a URL such as",
		"mysql://db/shop":                     "url: name the user",
		"mysql://ann:hush@/shop":              "url: give one host",
		"mysql://ann:hush@%2Ftmp/shop":        "url: give one host",
		"mysql://ann:hush@a,b/shop":           "url: give one host",
		"mysql://ann:hush":                    "url: give one host",
		"mysql://ann:hush@db:70000":           "url: give a port",
		"mysql://ann:hush@db?sslkey=/k":       "url: sslkey names a file",
		"mysql://ann@db/s?allowAllFiles=true": "url: it has a parameter that is not known",
		"mysql://ann@db/s?sslmode=hush":       "url: sslmode must be",
		"mysql://ann@db/s?ssl-mode=VERIFY_CA": "ca: verify-ca needs",
	} {
		_, problems := connection.Edit{Values: connection.Values{"url": text}}.Apply(&connection.Kind{New: anyServer.NewSpec}, nil)
		if len(problems) != 1 || !strings.HasPrefix(problems[0].Path+": "+problems[0].Message, want) || strings.Contains(fmt.Sprint(problems), "hush") {
			t.Errorf("%s: got %v", text, problems)
		}
	}
}

func TestAStatementIsKnownByItsFirstWord(t *testing.T) {
	for text, want := range map[string]bool{
		" (SELECT 1)": true, "-- delete\n/* a\n*/ /**/ select 1": true, "# x\nselect 1": true,
		"delete -- select": false, "/*! delete from t */ select": false, "/*M! delete from t */ select": false, "selection": false, "": false,
	} {
		if got := (Query{Text: text}).Begins("select"); got != want {
			t.Errorf("%q: %t", text, got)
		}
	}
}

func FuzzAddress(f *testing.F) {
	f.Add("mysql://ann:a@b/c?d=@db:33/shop?tls=true")
	f.Fuzz(func(t *testing.T, text string) {
		if a, err := anyServer.parseAddress(text); err == nil && (a.User == "" || a.Port == 0 || strings.ContainsAny(a.Host, "/@")) {
			t.Errorf("%q is read as %+v", text, a)
		}
	})
}
