package api_test

import (
	"net/http"
	"testing"

	"belfry/internal/auth"
)

func TestApplyStoresNothingUnlessAllIsWell(t *testing.T) {
	c := newCaller(t)
	const good = `{"slug": "good", "document": {"name": "Good", "steps": [{"id": "s", "set": {"a": 1}}]}}`
	for _, test := range []struct {
		other  string
		status int
		says   string
	}{
		{`{"slug": "bad", "document": {"name": "Bad", "steps": [{"id": "s", "wait": {"for": "soon"}}]}}`, 422, "flows[1].document.steps[0].wait.for"},
		{`{"slug": "bad", "document": {"nam": "Bad"}}`, 422, "flows[1].document.nam"},
		{`{"slug": "Bad slug", "document": {"name": "Bad"}}`, 422, "flows[1].slug"},
		{good, 422, "twice"},
		{`{"slug": "shell", "document": {"name": "Shell", "steps": [{"id": "s", "command": {"run": "true"}}]}}`, 403, "shell: Only an admin"},
	} {
		c.as(auth.Editor).call("POST /apply", `{"publish": true, "flows": [`+good+`, `+test.other+`]}`).Want(test.status, test.says)
		c.call("GET /flows", "").Want(http.StatusOK, `"flows":[]`)
	}
}

func TestReviewTakesADocumentOrTheDraft(t *testing.T) {
	c := newCaller(t)
	c.publish("hourly", hourly)
	c.call("POST /flows/hourly/review", "").Want(http.StatusOK, `"changes":[]`)
	c.call("POST /flows/hourly/review", fortnightly).Want(http.StatusOK, `"was":"Every hour`, `"added":{"count":3`)
	c.call("GET /flows/hourly/export", "").Want(http.StatusOK, "name: Hourly\n")
}

func TestImportMakesDraftsAndChangesNoFlowThatExists(t *testing.T) {
	c := newCaller(t)
	c.publish("backup", hourly)
	const crontab = "# Backup\n0 3 * * * /bin/backup\n@reboot /bin/warm\n"
	c.call("POST /import?dry_run=true&timezone=Asia/Tokyo", crontab).Want(http.StatusOK, `"slug":"backup-2"`, "2027-03-10T18:00:00Z", "line 3: ")
	c.as(auth.Editor).call("POST /import?timezone=UTC", crontab).Want(http.StatusForbidden, "admin")
	c.call("GET /flows/backup-2", "").Want(http.StatusNotFound)
	c.call("POST /import?timezone=UTC", crontab).Want(http.StatusOK, `"present":false`)
	c.call("POST /import?timezone=UTC", crontab).Want(http.StatusOK, `"slug":"backup-2","present":true`)
	c.call("GET /flows/backup-2", "").Want(http.StatusOK, `"state":"draft"`, `"revision":1`)
	c.call("GET /flows/backup", "").Want(http.StatusOK, "Hourly", `"revision":1`)
	c.call("POST /import", "@daily deploy job").Want(http.StatusUnprocessableEntity, `"path":"format"`)
}

func TestImportMovesTokensWithoutReplacingASecret(t *testing.T) {
	c := newCaller(t)
	c.call("PUT /secrets/API_TOKEN", `{"value": "an older one"}`).Want(http.StatusNoContent)
	c.call("POST /import?timezone=UTC&move_tokens=true", "API_TOKEN=not-a-real-token\n@daily /bin/job").
		Want(http.StatusOK, "{{ $.secrets.API_TOKEN_2 }}").Lacks("not-a-real-token", "problems")
	c.call("POST /flows/bin-job/publish", "").Want(http.StatusOK).Lacks("not-a-real-token")
}

func TestImportStoresNothingOnAGuessAndMovesTheChosenTokens(t *testing.T) {
	t.Setenv("TZ", "Asia/Tokyo")
	c := newCaller(t)
	const crontab = "A_TOKEN=first-one\nB_TOKEN=second-one\nC_TOKEN=third-one\n@daily /bin/job"
	c.call("POST /import?dry_run=true", crontab).Want(http.StatusOK, `"questions"`, `"timezone":"Asia/Tokyo"`, `"number":3`)
	c.call("POST /import", crontab).Want(http.StatusUnprocessableEntity, `"path":"timezone"`, "Asia/Tokyo")
	c.call("POST /import?timezone=UTC&move_token=4", crontab).Want(http.StatusUnprocessableEntity, "no token 4")
	c.call("POST /import?timezone=UTC&move_token=1,3", crontab).Want(http.StatusOK, "second-one", `"review":"/import/`).Lacks("first-one", "third-one")
	c.call("GET /secrets", "").Want(http.StatusOK, "A_TOKEN", "C_TOKEN").Lacks("B_TOKEN")
}
