package flows

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"strconv"

	"github.com/labstack/echo/v4"

	"belfry/internal/app/access"
	"belfry/internal/app/authoring"
	"belfry/internal/format"
	"belfry/internal/importer"
	"belfry/internal/problem"
	"belfry/internal/zone"
	"belfry/templates"
	"belfry/web/site"
)

const largeImport = 1 << 20

func (s *pages) importRoutes() {
	s.Get("/import", access.EditFlow, s.showImport)
	// A file may come with the text that it replaces, and a browser doubles each line end.
	rule := s.Post("/import", access.EditFlow, s.postImport)
	rule.BodyLimit = 3 * importer.MaxBytes
	rule.OnlyReads = func(c echo.Context) bool { return site.Field(c, "store") == "" }
	s.publishSeveralRoutes()
}

func (s *pages) showImport(c echo.Context) error {
	return s.Render(c, http.StatusOK, templates.ImportPage(templates.ImportForm{Zone: zone.Host(), HostZone: zone.Host()}))
}

// postImport previews what the form holds. It stores that only when asked to, and only if it is what was last shown.
func (s *pages) postImport(c echo.Context) error {
	form := templates.ImportForm{
		Text: c.FormValue("text"), Zone: site.Field(c, "timezone"), CronTZ: site.Field(c, "cron_tz"), User: site.Field(c, "user"),
		Format: site.Field(c, "format"), From: site.Field(c, "from"), HostZone: zone.Host(),
		Monitor: site.Field(c, "monitor") != "",
	}
	if !form.Monitor {
		form.Host = site.Field(c, "host")
	}
	uploaded, err := uploadedText(c)
	if uploaded != "" {
		// The answers about the last file do not hold for this one.
		form = templates.ImportForm{Text: uploaded, Zone: form.Zone, HostZone: form.HostZone, Monitor: form.Monitor}
	}
	form.TokensOf = digestOf(form.Text, form.Format, strconv.FormatBool(form.Monitor))
	form.Digest = digestOf(form.TokensOf, form.Zone, form.CronTZ, form.User, form.From, form.Host)
	form.Move = tickedTokens(c, form.TokensOf)
	request := authoring.ImportRequest{
		Text: form.Text, Move: form.Move, DryRun: true,
		Options: importer.Options{
			Zone: form.Zone, CronTZ: form.CronTZ, User: form.User, Format: importer.Format(form.Format), From: form.From, Host: form.Host, Monitor: form.Monitor,
		},
	}
	if site.Field(c, "store") != "" {
		form.Stale = site.Field(c, "shown") != form.Digest
		request.DryRun = form.Stale
	}
	if err == nil {
		form.Import, err = s.App.Flows.Import(c.Request().Context(), site.Actor(c), request)
	}
	status := http.StatusOK
	if problems, ok := site.ProblemsIn(err); ok {
		form.Problems = problems
		status = http.StatusUnprocessableEntity
	} else if err != nil {
		return err
	} else if !request.DryRun && form.Monitor {
		form.Crontab, err = s.App.Addresses.CrontabWithPings(c.Request().Context(), site.Actor(c), form.Import, s.Origin(c))
		if err != nil {
			return err
		}
	} else if !request.DryRun {
		return s.importStored(c, form.Import)
	}
	form.Hosts, err = s.App.Flows.Hosts(c.Request().Context(), site.Actor(c))
	if err != nil {
		return err
	}
	if len(form.Text) > largeImport {
		// The page holds the file again. That should take the place of what converting it left behind, not add to it.
		runtime.GC()
	}
	if site.IsHTMX(c) {
		return s.Render(c, status, templates.ImportFields(form))
	}
	return s.Render(c, status, templates.ImportPage(form))
}

func digestOf(texts ...string) string {
	digest := sha256.New()
	for _, text := range texts {
		_, _ = fmt.Fprint(digest, len(text), " ")
		_, _ = io.WriteString(digest, text)
	}
	return fmt.Sprintf("%x", digest.Sum(nil))
}

// tickedTokens reads the ticks, if they were made for this file. Those of a new file all begin ticked.
func tickedTokens(c echo.Context, tokensOf string) importer.TokenChoice {
	if !access.Allowed(site.Actor(c), access.ManageSecrets) {
		return importer.TokenChoice{}
	}
	if site.Field(c, "tokens_of") != tokensOf || site.Field(c, "move_tokens") != "" {
		return importer.TokenChoice{All: true}
	}
	var choice importer.TokenChoice
	for _, text := range c.Request().Form["move_token"] {
		number, _ := strconv.Atoi(text) // No token has the number 0, so the import refuses it.
		choice.Numbers = append(choice.Numbers, number)
	}
	return choice
}

// uploadedText returns the text of the chosen file, or "" if there is none.
func uploadedText(c echo.Context) (string, error) {
	file, header, err := c.Request().FormFile("file")
	if errors.Is(err, http.ErrMissingFile) || errors.Is(err, http.ErrNotMultipart) {
		return "", nil
	} else if err != nil {
		return "", fmt.Errorf("opening the upload: %w", err)
	}
	defer file.Close()
	// The request would hold the upload in memory for as long as the import takes.
	delete(c.Request().MultipartForm.File, "file")
	content := make([]byte, header.Size)
	if _, err := io.ReadFull(file, content); err != nil {
		return "", fmt.Errorf("reading the upload: %w", err)
	}
	text, err := importer.Text(content)
	if err == nil && text == "" {
		return "", problem.New("file", "the file is empty")
	}
	return text, err
}

// importStored leads to what the file became. A second click comes to the same place as the first.
func (s *pages) importStored(c echo.Context, imported *authoring.Import) error {
	if imported.Fresh() == 0 {
		site.Toast(c, "This has been imported. Nothing was stored twice.")
	} else {
		site.Toast(c, "Created %s. Nothing fires before you publish.", format.Plural(imported.Fresh(), "draft"))
	}
	slugs, _, err := s.App.Flows.ImportedSlugs(c.Request().Context(), site.Actor(c), imported.ID, 0)
	switch {
	case err != nil:
		return err
	case len(slugs) == 0:
		return site.Redirect(c, "/flows")
	case len(slugs) == 1:
		return site.Redirect(c, "/flows/"+slugs[0])
	}
	return site.Redirect(c, "/import/"+imported.ID)
}
