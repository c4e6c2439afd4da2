package api

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"belfry/internal/ledger"
)

// A Time is written in UTC, with three decimals if it has milliseconds, and as null if there is none.
type Time struct{ time.Time }

func at(instant ledger.Millis) Time { return Time{instant.Time()} }

func timeOf(t time.Time) Time { return Time{t} }

// MarshalJSON implements json.Marshaler.
func (t Time) MarshalJSON() ([]byte, error) {
	switch {
	case t.IsZero():
		return []byte("null"), nil
	case t.UnixMilli()%1000 == 0:
		return json.Marshal(t.UTC().Format(time.RFC3339))
	}
	return json.Marshal(t.UTC().Format("2006-01-02T15:04:05.000Z"))
}

// UnmarshalJSON refuses times that could not be stored and written back.
func (t *Time) UnmarshalJSON(data []byte) error {
	if err := t.Time.UnmarshalJSON(data); err != nil || string(data) == "null" {
		return err
	}
	if t.Unix() <= 0 || ledger.At(t.Time) > ledger.Forever {
		return fmt.Errorf("%s is not a time after 1970-01-01T00:00:00Z and before the year 10000", data)
	}
	return nil
}

// Schema implements huma.SchemaProvider.
func (Time) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeString, Format: "date-time", Nullable: true}
}
