package store_test

import (
	"testing"

	"belfry/internal/store"
	"belfry/internal/store/storetest"
)

func TestTokensFromBeforeMakersWereKeptLearnThemFromTheAuditLog(t *testing.T) {
	rows := map[string][][]any{"users": {{1, "a@example.com", "admin", "", "", 0, 0}}}
	made := func(name string, user int, by string) {
		id := len(rows["tokens"]) + 1
		rows["tokens"] = append(rows["tokens"], []any{id, string(rune('a' + id)), name, user, "admin", id * 5000, 0, 0})
		rows["audit_entries"] = append(rows["audit_entries"], []any{id, id*5000 + 3, by, "created token", name, "as admin"})
	}
	made("ci", 1, "a@example.com")
	made("ci", 0, "command line")
	made("child", 1, "a@example.com (token ci)")
	made("child", 0, "token ci")
	made("child", 0, "command line")
	made("of either child", 0, "token child")
	want := []int64{0, 0, 1, 2, 0, 0}

	load := store.Load{
		Dump: store.Dump{
			Migrations: []string{"001_core", "002_accounts", "003_secrets", "004_alerts", "005_history", "006_calendars"},
			Tables: []store.Table{
				{Name: "users", Columns: []string{"id", "email", "role", "password_hash", "identity", "added_at", "signed_in_at"}},
				{Name: "tokens", Columns: []string{"id", "hash", "name", "user_id", "role", "added_at", "expires_at", "used_at"}},
				{Name: "audit_entries", Columns: []string{"id", "at", "actor", "action", "subject", "detail"}},
			},
		},
		Rows: func(table store.Table) store.Rows {
			return func(yield func([]any, error) bool) {
				for _, row := range rows[table.Name] {
					if !yield(row, nil) {
						return
					}
				}
			}
		},
		Finish: func(*store.EngineTx) error { return nil },
	}
	storetest.EachDatabase(t, func(t *testing.T, options store.Options) {
		if err := load.Into(t.Context(), options); err != nil {
			t.Fatal(err)
		}
		tokens, err := storetest.Open(t, options).Read(t.Context()).Tokens()
		if err != nil || len(tokens) != len(want) {
			t.Fatalf("%d tokens, %v", len(tokens), err)
		}
		for _, token := range tokens {
			if token.MakerID != want[token.ID-1] {
				t.Errorf("token %d was made by %d", token.ID, token.MakerID)
			}
		}
	})
}
