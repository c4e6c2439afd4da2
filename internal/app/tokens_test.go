package app_test

import (
	"errors"
	"path/filepath"
	"slices"
	"testing"

	"belfry/internal/app"
	"belfry/internal/app/access"
	"belfry/internal/app/account"
	"belfry/internal/app/authoring"
	"belfry/internal/app/refusal"
	"belfry/internal/apptest"
	"belfry/internal/auth"
	"belfry/internal/backup"
	"belfry/internal/store"
	"belfry/internal/store/storetest"
)

func TestWhatATokenMadeEndsWithIt(t *testing.T) {
	eachTeam(t, func(t *testing.T, m, replica team, _ *apptest.Clock) {
		admin, _ := m.member("admin@example.com", auth.Admin)
		leaked := m.token(admin, account.TokenRequest{})
		sibling := m.token(admin, account.TokenRequest{})
		asLeaked := m.byToken(leaked)
		child := m.token(asLeaked, account.TokenRequest{})
		grandchild := m.token(m.byToken(child), account.TokenRequest{})
		wayBack := m.invite(m.byToken(grandchild), "back@example.com", auth.Admin)
		wanted := m.invite(admin, "new@example.com", auth.Viewer)
		if listed := sure(m.Accounts.Tokens(t.Context(), admin))(t); len(listed[3].Made) != 2 || len(listed[2].Made) != 0 {
			t.Errorf("listed as %+v", listed)
		}

		m.ok(m.Accounts.RevokeToken(t.Context(), admin, leaked.ID))
		if replica.byToken(child).Role != "" || replica.byToken(grandchild).Role != "" || replica.byToken(sibling).Role != auth.Admin {
			t.Error("revoking did not end exactly the token's descendants")
		}
		if _, err := m.Accounts.InvitationAt(t.Context(), wayBack); !errors.Is(err, refusal.ErrNotFound) {
			t.Errorf("its invitation: %v", err)
		}
		sure(m.Accounts.InvitationAt(t.Context(), wanted))(t)
		_, err := m.Accounts.CreateToken(t.Context(), asLeaked, account.TokenRequest{Name: "late"})
		m.refused(err, "has been revoked")
	})
}

func TestTokensFromTheCommandLineAreStrangersToEachOther(t *testing.T) {
	eachTeam(t, func(t *testing.T, m, _ team, _ *apptest.Clock) {
		first := m.token(access.CommandLine, account.TokenRequest{Role: "viewer"})
		second := m.token(access.CommandLine, account.TokenRequest{Role: "viewer"})
		child := m.token(m.byToken(first), account.TokenRequest{})
		listed := sure(m.Accounts.Tokens(t.Context(), m.byToken(first)))(t)
		if len(listed) != 2 || listed[0].ID != child.ID || listed[1].ID != first.ID {
			t.Errorf("a token lists %+v", listed)
		}
		m.refused(m.Accounts.RevokeToken(t.Context(), m.byToken(first), second.ID), "no token")
		m.refused(m.Accounts.RevokeToken(t.Context(), m.byToken(child), first.ID), "no token")
		m.ok(m.Accounts.RevokeToken(t.Context(), m.byToken(first), child.ID))
	})
}

func TestARestoreBringsBackNoSessionOrInvitation(t *testing.T) {
	from := t.TempDir()
	old := team{apptest.New(t, func(c *app.Config) { c.DataDir = from }), t}
	admin, session := old.member("admin@example.com", auth.Admin)
	token := old.token(admin, account.TokenRequest{})
	link := old.invite(admin, "new@example.com", auth.Admin)
	path := filepath.Join(t.TempDir(), "backup.zip")
	sure(backup.Write(t.Context(), path, store.Options{Dir: from}, false))(t)
	storetest.EachDatabase(t, func(t *testing.T, into store.Options) {
		sure(backup.Restore(t.Context(), path, into))(t)
		m := team{apptest.New(t, func(c *app.Config) { c.DataDir, c.DatabaseURL = into.Dir, into.URL }), t}
		if _, err := m.Accounts.InvitationAt(t.Context(), link); m.bySession(session).Role != "" || !errors.Is(err, refusal.ErrNotFound) {
			t.Errorf("the session or the link (%v) still works", err)
		}
		if m.byToken(token).Role != auth.Admin {
			t.Error("the token no longer works")
		}
		m.ok(m.signIn(admin.Name, accountPassword, "home"))
	})
}

func TestASignInClearsItsOwnFailuresAndNoOthers(t *testing.T) {
	eachTeam(t, func(_ *testing.T, m, _ team, _ *apptest.Clock) {
		const email = "admin@example.com"
		m.member(email, auth.Admin)
		guess := func(email, network string, times int) {
			for range times {
				m.refused(m.signIn(email, "a guess", network), "wrong email address or password")
			}
		}
		guess(email, "far", 5)
		guess("other@example.com", "home", 5)
		// More in all than one network is allowed.
		for range 7 {
			guess(email, "home", 4)
			m.ok(m.signIn(email, accountPassword, "home"))
		}
		m.refused(m.signIn(email, accountPassword, "far"), "too many")
		m.refused(m.signIn("other@example.com", "a guess", "home"), "too many")
	})
}

func TestTheAuditLogHasAllThatAPersonAndTheirTokensDid(t *testing.T) {
	apptest.Each(t, func(t *testing.T, a *app.App) {
		m := team{a, t}
		person, _ := m.member("a_b@example.com", auth.Editor)
		m.member("a_b@example.com.au", auth.Editor)
		save := func(who auth.Actor, value string) {
			sure(a.Flows.SaveDraft(t.Context(), who, "job", showing(t, value), authoring.AnyRevision))(t)
		}
		save(person, "1")
		save(person, "2")
		sure(a.Flows.Publish(t.Context(), person, "job", "", authoring.AnyRevision))(t)
		save(person, "3")
		save(person, "4")
		m.ok(a.Flows.DeleteFlow(t.Context(), m.byToken(m.token(person, account.TokenRequest{})), "job"))

		entries, _, err := a.Accounts.AuditLog(t.Context(), apptest.Admin, account.AuditFilter{Actor: " A_B@example.com ", Limit: 20})
		m.ok(err)
		var got []string
		for _, entry := range slices.Backward(entries) {
			got = append(got, entry.Action)
		}
		if want := []string{"joined", "signed in", "created flow", "published flow", "edited flow", "created token", "deleted flow"}; !slices.Equal(got, want) {
			t.Errorf("got %q", got)
		}
		narrowed, _, err := a.Accounts.AuditLog(t.Context(), apptest.Admin, account.AuditFilter{Actor: person.Name, Subject: person.Name, Limit: 20})
		if err != nil || len(narrowed) != 2 {
			t.Errorf("with a subject too: %d entries, %v", len(narrowed), err)
		}
	})
}
