package app_test

import (
	"errors"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"belfry/internal/app"
	"belfry/internal/app/access"
	"belfry/internal/app/account"
	"belfry/internal/app/refusal"
	"belfry/internal/apptest"
	"belfry/internal/auth"
	"belfry/internal/store"
	"belfry/internal/store/storetest"
)

const accountPassword = "correct horse battery"

// A team is an app with helpers that end the test on an error.
type team struct {
	*app.App
	t *testing.T
}

func (m team) ok(err error) {
	m.t.Helper()
	if err != nil {
		m.t.Fatal(err)
	}
}

func (m team) refused(err error, because string) {
	m.t.Helper()
	if err == nil || !strings.Contains(err.Error(), because) {
		m.t.Fatalf("got %v, want a refusal with %q", err, because)
	}
}

func (m team) invite(by auth.Actor, email string, role auth.Role) (secret string) {
	m.t.Helper()
	invitation, err := m.Accounts.Invite(m.t.Context(), by, email, string(role))
	m.ok(err)
	return strings.TrimPrefix(invitation.Path, account.JoinPath)
}

func (m team) member(email string, role auth.Role) (who auth.Actor, session string) {
	m.t.Helper()
	session, err := m.Accounts.Join(m.t.Context(), m.invite(access.CommandLine, email, role), "", accountPassword)
	m.ok(err)
	return m.bySession(session), session
}

func (m team) bySession(session string) auth.Actor {
	m.t.Helper()
	who, err := m.Accounts.SessionActor(m.t.Context(), session)
	m.ok(err)
	return who
}

func (m team) token(owner auth.Actor, request account.TokenRequest) *account.NewToken {
	m.t.Helper()
	request.Name = "script"
	token, err := m.Accounts.CreateToken(m.t.Context(), owner, request)
	m.ok(err)
	return token
}

func (m team) byToken(token *account.NewToken) auth.Actor {
	m.t.Helper()
	who, err := m.Accounts.TokenActor(m.t.Context(), token.Secret)
	m.ok(err)
	return who
}

func (m team) signIn(email, password, network string) error {
	_, err := m.Accounts.SignIn(m.t.Context(), account.Credentials{Email: email, Password: password, Network: network})
	return err
}

// eachTeam gives test two servers on one database of each kind, and their clock.
func eachTeam(t *testing.T, test func(t *testing.T, m, replica team, clock *apptest.Clock)) {
	storetest.EachDatabase(t, func(t *testing.T, options store.Options) {
		clock := apptest.NewClock(t, "2027-03-09T12:00:00Z")
		open := func() team {
			a, err := app.Open(t.Context(), app.Config{DataDir: options.Dir, DatabaseURL: options.URL, Now: clock.Now})
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() { _ = a.Close() })
			return team{a, t}
		}
		test(t, open(), open(), clock)
	})
}

func succeeded(attempts ...func() error) (count int) {
	errs := make([]error, len(attempts))
	var group sync.WaitGroup
	start := make(chan struct{})
	for i, attempt := range attempts {
		group.Go(func() {
			<-start
			errs[i] = attempt()
		})
	}
	close(start)
	group.Wait()
	for _, err := range errs {
		if err == nil {
			count++
		}
	}
	return count
}

func TestSetUpLinksMakeOneAdminBetweenThem(t *testing.T) {
	eachTeam(t, func(t *testing.T, m, replica team, _ *apptest.Clock) {
		through := func(server team, email string) func() error {
			path, err := server.Accounts.SetUpPath(t.Context())
			m.ok(err)
			return func() error {
				_, err := server.Accounts.Join(t.Context(), strings.TrimPrefix(path, account.JoinPath), email, accountPassword)
				return err
			}
		}
		m.refused(through(m, "admin")(), "email: enter one email address")
		if made := succeeded(through(m, "a@example.com"), through(replica, "b@example.com")); made != 1 {
			t.Errorf("%d admins were made", made)
		}
		if path, err := m.Accounts.SetUpPath(t.Context()); path != "" || err != nil {
			t.Errorf("a further link: %q, %v", path, err)
		}
	})
}

func TestAnInvitationWorksOnceForItsAddressAndRole(t *testing.T) {
	eachTeam(t, func(t *testing.T, m, _ team, clock *apptest.Clock) {
		spent := func(why, secret string) {
			t.Helper()
			if _, err := m.Accounts.Join(t.Context(), secret, "", accountPassword); !errors.Is(err, refusal.ErrNotFound) {
				t.Errorf("a link that was %s: %v", why, err)
			}
		}
		replaced := m.invite(access.CommandLine, "ops@example.com", auth.Admin)
		secret := m.invite(access.CommandLine, " Ops@Example.com", auth.Viewer)
		spent("replaced", replaced)
		session, err := m.Accounts.Join(t.Context(), secret, "other@example.com", accountPassword)
		m.ok(err)
		if who := m.bySession(session); who.Name != "ops@example.com" || who.Role != auth.Viewer {
			t.Errorf("joined as %+v", who)
		}
		spent("used", secret)
		_, err = m.Accounts.Invite(t.Context(), access.CommandLine, "OPS@example.com", "admin")
		m.refused(err, "already has an account")

		withdrawn := m.invite(access.CommandLine, "a@example.com", auth.Viewer)
		pending, err := m.Accounts.Invitations(t.Context(), access.CommandLine)
		m.ok(err)
		m.ok(m.Accounts.WithdrawInvitation(t.Context(), access.CommandLine, pending[0].ID))
		spent("withdrawn", withdrawn)
		expired := m.invite(access.CommandLine, "b@example.com", auth.Viewer)
		clock.Advance(7 * 24 * time.Hour)
		spent("left for a week", expired)
	})
}

func TestAnAdminAlwaysRemains(t *testing.T) {
	eachTeam(t, func(t *testing.T, m, replica team, _ *apptest.Clock) {
		first, _ := m.member("a@example.com", auth.Admin)
		m.refused(m.Accounts.RemoveUser(t.Context(), first, first.UserID), "last admin")
		m.refused(m.Accounts.SetRole(t.Context(), first, first.UserID, "editor"), "last admin")
		second, _ := m.member("b@example.com", auth.Admin)
		for range 100 {
			demoted := succeeded(
				func() error { return m.Accounts.SetRole(t.Context(), first, second.UserID, "viewer") },
				func() error { return replica.Accounts.SetRole(t.Context(), second, first.UserID, "viewer") })
			if demoted != 1 {
				t.Fatalf("%d of two admins were demoted at once", demoted)
			}
			m.ok(m.Accounts.SetRole(t.Context(), access.CommandLine, first.UserID, "admin"))
			m.ok(m.Accounts.SetRole(t.Context(), access.CommandLine, second.UserID, "admin"))
		}
	})
}

func TestSessionsTokensAndInvitationsFollowTheirUser(t *testing.T) {
	eachTeam(t, func(t *testing.T, m, replica team, _ *apptest.Clock) {
		admin, _ := m.member("admin@example.com", auth.Admin)
		leaver, session := m.member("ops@example.com", auth.Admin)
		token, wayBack := m.token(leaver, account.TokenRequest{}), m.invite(leaver, "back@example.com", auth.Admin)
		hasRole := func(want auth.Role) {
			t.Helper()
			if a, b := replica.bySession(session).Role, replica.byToken(token).Role; a != want || b != want {
				t.Errorf("the session is %q and the token %q, want %q", a, b, want)
			}
		}
		hasRole(auth.Admin)
		m.ok(m.Accounts.SetRole(t.Context(), admin, leaver.UserID, "Viewer"))
		hasRole(auth.Viewer)
		if _, err := m.Accounts.InvitationAt(t.Context(), wayBack); !errors.Is(err, refusal.ErrNotFound) {
			t.Errorf("a former admin's invitation: %v", err)
		}
		ended, _, err := m.Accounts.AuditLog(t.Context(), admin, account.AuditFilter{Subject: "back@example.com", Limit: 1})
		m.ok(err)
		if ended[0].Action != "withdrew invitation" || !strings.Contains(ended[0].Detail, "no longer an admin") {
			t.Errorf("the invitation's end is logged as %+v", ended[0])
		}
		m.ok(m.Accounts.RemoveUser(t.Context(), admin, leaver.UserID))
		hasRole("")

		entries, older, err := m.Accounts.AuditLog(t.Context(), admin, account.AuditFilter{Actor: admin.Name, Subject: leaver.Name, Limit: 1})
		m.ok(err)
		rest, end, err := m.Accounts.AuditLog(t.Context(), admin, account.AuditFilter{Actor: admin.Name, Subject: leaver.Name, Limit: 1, Before: older})
		m.ok(err)
		if entries[0].Action != "removed user" || rest[0].Detail != "from admin to viewer" || end != 0 {
			t.Errorf("the audit log has %+v, then %+v, then page %d", entries[0], rest[0], end)
		}
	})
}

func TestATokenNeverExceedsOrOutlastsWhatMadeIt(t *testing.T) {
	eachTeam(t, func(t *testing.T, m, _ team, clock *apptest.Clock) {
		editor, session := m.member("editor@example.com", auth.Editor)
		_, err := m.Accounts.CreateToken(t.Context(), editor, account.TokenRequest{Name: "script", Role: "admin"})
		m.refused(err, "role: a token cannot do more")

		lasting := m.token(editor, account.TokenRequest{})
		brief := m.token(editor, account.TokenRequest{Role: "viewer", ExpiresIn: "1h"})
		child := m.token(m.byToken(brief), account.TokenRequest{})
		other, _ := m.member("other@example.com", auth.Editor)
		m.refused(m.Accounts.RevokeToken(t.Context(), other, lasting.ID), "no token")
		m.refused(m.Accounts.RevokeToken(t.Context(), m.byToken(child), lasting.ID), "no token")

		clock.Advance(account.SessionLifetime)
		if m.byToken(brief).Role != "" || m.byToken(child).Role != "" || m.bySession(session).Role != "" {
			t.Error("a token or session outlived its time")
		}
		if who := m.byToken(lasting); who.Role != auth.Editor || who.Name != "editor@example.com (token script)" {
			t.Errorf("the token acts as %+v", who)
		}
		m.ok(m.Accounts.RevokeToken(t.Context(), editor, lasting.ID))
		if m.byToken(lasting).Role != "" {
			t.Error("a revoked token works")
		}
	})
}

func TestGuessingIsThrottledAcrossServersWithoutLockingOutTheOwner(t *testing.T) {
	eachTeam(t, func(_ *testing.T, m, replica team, clock *apptest.Clock) {
		const email = "admin@example.com"
		m.member(email, auth.Admin)
		m.ok(m.signIn(" Admin@example.com", accountPassword, "far"))
		for i := range 5 {
			m.refused(m.signIn(email, strconv.Itoa(i), "far"), "wrong email address or password")
		}
		for range 100 {
			m.refused(replica.signIn(email, accountPassword, "far"), "try again in 15 min")
		}
		m.ok(replica.signIn(email, accountPassword, "home"))
		clock.Advance(15 * time.Minute)
		m.ok(replica.signIn(email, accountPassword, "far"))
	})
}

func TestANewPasswordEndsTheOldOneAndItsSessions(t *testing.T) {
	eachTeam(t, func(t *testing.T, m, _ team, _ *apptest.Clock) {
		who, old := m.member("ops@example.com", auth.Viewer)
		const changed = "another long password"
		_, err := m.Accounts.ChangePassword(t.Context(), who, account.PasswordChange{Current: "a guess", New: changed})
		m.refused(err, "current: this is not")
		session, err := m.Accounts.ChangePassword(t.Context(), who, account.PasswordChange{Current: accountPassword, New: changed})
		m.ok(err)
		if m.bySession(old).Role != "" || m.bySession(session) != who {
			t.Error("the change did not swap the sessions")
		}
		for range 5 {
			m.refused(m.signIn(who.Name, accountPassword, "home"), "wrong")
		}

		_, err = m.Accounts.ResetPassword(t.Context(), who, who.Name)
		m.refused(err, "needs the admin role")
		reset, err := m.Accounts.ResetPassword(t.Context(), access.CommandLine, "OPS@example.com")
		m.ok(err)
		m.ok(m.signIn(who.Name, reset, "home"))
		if m.bySession(session).Role != "" {
			t.Error("a session outlived the reset")
		}
	})
}

func BenchmarkTokenCheck(b *testing.B) {
	a := apptest.New(b)
	path, _ := a.Accounts.SetUpPath(b.Context())
	session, _ := a.Accounts.Join(b.Context(), strings.TrimPrefix(path, account.JoinPath), "admin@example.com", accountPassword)
	owner, _ := a.Accounts.SessionActor(b.Context(), session)
	token, err := a.Accounts.CreateToken(b.Context(), owner, account.TokenRequest{Name: "bench"})
	if err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		if who, err := a.Accounts.TokenActor(b.Context(), token.Secret); who.Role != auth.Admin {
			b.Fatal(who, err)
		}
	}
}
