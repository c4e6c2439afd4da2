package web_test

import (
	"bytes"
	"mime/multipart"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"belfry/internal/apptest"
	"belfry/internal/auth"
	"belfry/internal/zone"
	"belfry/web/webtest"
)

func shownIn(response *webtest.Response) string {
	return regexp.MustCompile(`name="shown" value="(\w+)"`).FindStringSubmatch(response.Body)[1]
}

func TestImportStoresOnlyWhatWasShown(t *testing.T) {
	site := webtest.New(t, apptest.NewClock(t, "2027-03-10T12:00:00Z").Use)
	admin := site.As(auth.Admin).HTMX()
	const crontab = "# <b>Backup</b>\n30 2 * * * /bin/backup\nMAILTO=ops@example.com"
	preview := admin.Post("/import", "text", crontab, "timezone", "Asia/Tokyo").
		Want(http.StatusOK, "At 02:30", "Asia/Tokyo", "Thu 11 Mar, 02:30", "line 3", "Create 1 draft").Lacks("<b>")
	admin.Post("/import", "text", crontab, "timezone", "UTC", "shown", shownIn(preview), "store", "yes").Want(http.StatusOK, "Nothing was stored")
	admin.Get("/api/v1/flows").Want(http.StatusOK, `"flows":[]`)
	stored := admin.Post("/import", "text", crontab, "timezone", "Asia/Tokyo", "shown", shownIn(preview), "store", "yes")
	admin.Get("/api/v1"+stored.Location()).Want(http.StatusOK, `"state":"draft"`, "Asia/Tokyo")
	admin.Post("/import", "text", crontab, "timezone", "Asia/Tokyo").Want(http.StatusOK, "Imported before").Lacks("Create ")
}

func TestAJobThatIsThereWithoutAnImportsMarkIsNotCopied(t *testing.T) {
	site := webtest.New(t)
	apptest.Publish(t, site.App, "backup", `name: Backup
triggers: [{id: schedule, timezone: UTC, overlap: allow, rules: [{kind: cron, expr: 30 2 * * *}]}]
steps: [{id: command, command: {run: /bin/backup}, timeout: none}]`)
	admin := site.As(auth.Admin).HTMX()
	admin.Post("/import", "text", "# Backup\n30 2 * * * /bin/backup", "timezone", "Asia/Tokyo").Want(http.StatusOK, "Imported before").Lacks("Create ")
	admin.Post("/import", "text", "# Backup\n30 2 * * * /bin/other", "timezone", "Asia/Tokyo").Want(http.StatusOK, "Create 1 draft")
}

func TestImportKeepsWhatWasTypedAndSaysWhy(t *testing.T) {
	site := webtest.New(t)
	editor := site.As(auth.Editor).HTMX()
	editor.Post("/import", "text", "Dear diary").Want(http.StatusUnprocessableEntity, "Dear diary</textarea>", "line 1")
	editor.Post("/import", "text", "@daily deploy job").Want(http.StatusUnprocessableEntity, `"deploy" on line 1`, `name="format"`)
	editor.Post("/import", "text", "@daily /bin/job", "timezone", "Mars").Want(http.StatusUnprocessableEntity, `value="Mars"`)
	editor.Post("/import", "text", "@daily /bin/job", "timezone", "UTC").Want(http.StatusOK, "Only an admin").Lacks("Create ")
}

func TestAnUploadReplacesTheText(t *testing.T) {
	admin := webtest.New(t).As(auth.Admin).HTMX()
	upload := func(content string) *webtest.Response {
		var body bytes.Buffer
		form := multipart.NewWriter(&body)
		_ = form.WriteField("text", "@daily /bin/typed")
		_ = form.WriteField("timezone", "UTC")
		file, _ := form.CreateFormFile("file", "crontab")
		_, _ = file.Write([]byte(content))
		_ = form.Close()
		return admin.Do(http.MethodPost, "/import", form.FormDataContentType(), &body)
	}
	preview := upload("\ufeff@daily /bin/uploaded\r\n\x00\r\n").Want(http.StatusOK, "/bin/uploaded", "line 2").Lacks("/bin/typed", "\x00")
	// What the browser sends back is what was shown.
	admin.Post("/import", "text", "@daily /bin/uploaded\r\n\ufffd\r\n", "timezone", "UTC", "shown", shownIn(preview), "store", "yes").Want(http.StatusNoContent)
	upload("").Want(http.StatusUnprocessableEntity, "empty", "/bin/typed")
	upload(strings.Repeat("#", 10<<20+1)).Want(http.StatusUnprocessableEntity, "10 MiB", "/bin/typed")
}

func TestImportAsksAboutCronTZAndMovesOnlyTickedTokens(t *testing.T) {
	admin := webtest.New(t).As(auth.Admin).HTMX()
	fields := []string{"text", "CRON_TZ=Asia/Tokyo\nAPI_TOKEN=first-one\nDB_PASSWORD=second-one\n@daily /bin/job", "timezone", "Europe/Berlin"}
	admin.Post("/import", fields...).Want(http.StatusOK, "sets CRON_TZ to Asia/Tokyo").Lacks("Create ")
	fields = append(fields, "cron_tz", "ignored")
	preview := admin.Post("/import", fields...).Want(http.StatusOK, "Becomes the secret API_TOKEN", "Becomes the secret DB_PASSWORD", "Create 1 draft")
	tokensOf := regexp.MustCompile(`name="tokens_of" value="(\w+)"`).FindStringSubmatch(preview.Body)[1]
	stored := admin.Post("/import", append(fields, "tokens_of", tokensOf, "move_token", "2", "shown", shownIn(preview), "store", "yes")...)
	admin.Get("/api/v1"+stored.Location()).Want(http.StatusOK, "Europe/Berlin", "first-one", "$.secrets.DB_PASSWORD").Lacks("second-one")
}

func TestImportShowsTheHostsZoneEvenIfCronTZAgreesWithThisMachine(t *testing.T) {
	admin := webtest.New(t).As(auth.Admin).HTMX()
	const shown = `id="import-zone" class="max-w-sm">`
	admin.Post("/import", "text", "CRON_TZ="+zone.Host()+"\n@daily /bin/job", "timezone", zone.Host()).Want(http.StatusOK, shown, "Create 1 draft")
}
