package api

import (
	"encoding/json"

	"github.com/danielgtaylor/huma/v2"
)

// A Page is the query of a list.
type Page struct {
	Limit  int    `query:"limit" default:"50" minimum:"1" maximum:"1000" doc:"At most 1,000; by default 50."`
	Cursor string `query:"cursor" doc:"The next_cursor of the page before."`
}

// A NumberedPage is a Page of a list whose cursors are numbers.
type NumberedPage struct {
	Limit  int   `query:"limit" default:"50" minimum:"1" maximum:"1000" doc:"At most 1,000; by default 50."`
	Cursor int64 `query:"cursor" minimum:"0" doc:"The next_cursor of the page before."`
}

// A Cursor leads to the next page. After the last it is empty, which is written as null.
type Cursor string

// MarshalJSON implements json.Marshaler.
func (c Cursor) MarshalJSON() ([]byte, error) {
	if c == "" {
		return []byte("null"), nil
	}
	return json.Marshal(string(c))
}

// Schema implements huma.SchemaProvider.
func (Cursor) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeString, Nullable: true, Description: "The cursor of the next page, or null on the last."}
}
