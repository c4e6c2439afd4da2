package store

import (
	"errors"
	"testing"
)

func TestADatabaseFromANewerVersionIsRefused(t *testing.T) {
	options := Options{Dir: t.TempDir()}
	s, err := Open(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(s.writes.Exec("INSERT INTO migrations (id) VALUES ('999_future')").Error, s.Close()); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(t.Context(), options); !errors.Is(err, ErrNewerDatabase) {
		t.Errorf("got %v", err)
	}
}
