package store

import (
	"strings"
	"testing"
)

func TestAnOldPostgreSQLIsRefusedByName(t *testing.T) {
	if err := checkVersion("120022"); err == nil || !strings.Contains(err.Error(), "version 12, and Belfry needs 13") {
		t.Errorf("12.22: %v", err)
	}
	if err := checkVersion("130000"); err != nil {
		t.Errorf("13.0: %v", err)
	}
}

// ShowSetting reads a setting of a PostgreSQL session.
func (s *Store) ShowSetting(name string) (value string, err error) {
	err = s.reads.Raw("SELECT current_setting(?)", name).Scan(&value).Error
	return value, err
}
