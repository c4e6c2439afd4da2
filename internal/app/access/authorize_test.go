package access_test

import (
	"errors"
	"testing"

	"belfry/internal/app/access"
	"belfry/internal/app/refusal"
	"belfry/internal/auth"
	"belfry/internal/flow"
)

func TestAnActionWithoutARuleIsRefusedToEveryone(t *testing.T) {
	for _, action := range []access.Action{"", "forgotten"} {
		if err := access.Authorize(access.CommandLine, action, access.Any); !errors.Is(err, refusal.ErrForbidden) {
			t.Errorf("%q gives %v", action, err)
		}
	}
}

func TestWhatIsInAFlowBarsOnlyEditors(t *testing.T) {
	closed := func() ([]string, error) { return []string{"BANK"}, nil }
	for step, openToEditors := range map[string]bool{
		`set: {a: 1}`:                      true,
		`set: {a: "{{ $.secrets.SHOP }}"}`: true,
		`set: {a: "{{ $.secrets.BANK }}"}`: false,
		`command: {run: "true"}`:           false,
	} {
		document, err := flow.Parse([]byte("steps: [{id: s, " + step + "}]"))
		if err != nil {
			t.Fatal(err)
		}
		on := access.Resource{Documents: []flow.Document{document}, ClosedSecrets: closed}
		// The last has a rule that says nothing of flows.
		for _, action := range []access.Action{access.EditFlow, access.RunOtherVersion, access.EditCalendars} {
			for role, want := range map[auth.Role]bool{"": false, auth.Viewer: false, auth.Editor: openToEditors, auth.Admin: true} {
				if err := access.Authorize(auth.Actor{Role: role}, action, on); (err == nil) != want {
					t.Errorf("%s of %s as %q gives %v", action, step, role, err)
				}
			}
		}
	}
}

func TestAnEditorIsRefusedWhileTheClosedSecretsCannotBeRead(t *testing.T) {
	away := errors.New("the database is away")
	on := access.Resource{Secrets: []string{"SHOP"}, ClosedSecrets: func() ([]string, error) { return nil, away }}
	if err := access.Authorize(auth.Actor{Role: auth.Editor}, access.EditFlow, on); !errors.Is(err, away) {
		t.Errorf("got %v", err)
	}
}
