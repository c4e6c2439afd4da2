package web_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"belfry/internal/auth"
	"belfry/web/webtest"
)

func TestSecretsAreWriteOnlyAndForAdmins(t *testing.T) {
	site := webtest.New(t)
	admin := site.As(auth.Admin).HTMX()
	admin.Post("/settings/secrets", "name", "my token", "value", "hunter2").Want(422, "up to 64 letters", "hunter2")
	admin.Post("/settings/secrets", "name", "K", "value", strings.Repeat("x", 70_000)).Want(422, "64 KiB")
	admin.Post("/settings/secrets", "name", " K ", "value", "hunter2\n").Want(204)
	admin.Post("/settings/secrets", "name", "K", "value", "other").Want(422, "already")
	admin.Post("/settings/secrets", "name", "K", "value", "hunter3", "existing", "yes").Want(204)
	for _, path := range []string{"/settings/secrets", "/settings/secrets/form?name=K", "/settings/audit"} {
		admin.Get(path).Want(200, "K").Lacks("hunter")
	}
	for _, page := range []string{"secrets", "channels", "alerts", "steps"} {
		site.As(auth.Editor).Get("/settings/" + page).Want(403)
		site.As(auth.Editor).Post("/settings/" + page).Want(403)
	}
	admin.Post("/settings/secrets/K/delete").Want(204)
	admin.Post("/settings/secrets/K/delete").Want(404)
}

func TestChannelAndHeartbeatAddressesAreKeptButNeverShown(t *testing.T) {
	asked := make(chan string, 10)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		asked <- request.URL.Path + " " + request.Header.Get("Authorization")
	}))
	defer receiver.Close()
	admin := webtest.New(t).As(auth.Admin).HTMX()
	admin.Post("/settings/channels", "name", "ops", "kind", "smtp", "to", "nobody").Want(422, "mail server's name", "one or more addresses", "nobody")
	admin.Post("/settings/channels", "name", "ops", "kind", "webhook", "url", receiver.URL+"/hunter2", "token", "hunter3").Want(204)
	admin.Post("/settings/channels", "name", "OPS", "kind", "slack", "url", receiver.URL).Want(422, "already")
	admin.Post("/settings/channels", "name", "ops", "kind", "webhook", "existing", "yes").Want(204)
	admin.Post("/settings/channels/test?name=ops").Want(200, "took the test message")
	admin.Post("/settings/alerts/heartbeat", "url", "monitor").Want(422, "must start with http")
	admin.Post("/settings/alerts/heartbeat", "url", receiver.URL+"/hunter4").Want(204)
	if got := <-asked + <-asked; got != "/hunter2 Bearer hunter3/hunter4 " {
		t.Errorf("got %q", got)
	}
	for _, path := range []string{"/settings/channels", "/settings/channels/form?name=ops", "/settings/alerts", "/settings/audit"} {
		admin.Get(path).Want(200, "ops").Lacks("hunter")
	}
	admin.Post("/settings/channels/delete?name=ops").Want(204)
	admin.Get("/settings/alerts").Want(200, "Nobody is told")
}

func TestAlertAndStepSettingsNameWhatIsWrong(t *testing.T) {
	admin := webtest.New(t).As(auth.Admin).HTMX()
	admin.Post("/settings/alerts", "channel", "gone", "running_over", "on", "running_over_after", "5", "no_success", "on", "no_success_after", "1d").
		Want(422, `no channel named "gone"`, "needs a unit", "give a count here")
	admin.Post("/settings/alerts", "running_over", "on", "running_over_after", "45m").Want(204)
	admin.Get("/settings/alerts").Want(200, `value="45m"`)
	admin.Post("/settings/steps", "limit", "0").Want(422, "from 1 to 10,000")
	admin.Post("/settings/steps", "limit", " 7").Want(204)
	admin.Get("/settings/steps").Want(200, `value="7"`)
}
