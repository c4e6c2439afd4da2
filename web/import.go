package web

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"

	"github.com/labstack/echo/v4"

	"belfry/internal/app/access"
	"belfry/internal/app/authoring"
	"belfry/internal/format"
	"belfry/internal/importer"
	"belfry/internal/problem"
	"belfry/internal/zone"
	"belfry/templates"
)

func (s *Server) importRoutes() {
	s.get("/import", access.EditFlow, s.showImport)
	// A file may come with the text that it replaces, and a browser doubles each line end.
	s.post("/import", access.EditFlow, s.postImport).bodyLimit = 3 * importer.MaxBytes
	s.publishSeveralRoutes()
}

func (s *Server) showImport(c echo.Context) error {
	return s.render(c, http.StatusOK, templates.ImportPage(templates.ImportForm{Zone: zone.Host(), HostZone: zone.Host()}))
}

// postImport previews what the form holds. It stores that only when asked to, and only if it is what was last shown.
func (s *Server) postImport(c echo.Context) error {
	form := templates.ImportForm{
		Text: c.FormValue("text"), Zone: field(c, "timezone"), CronTZ: field(c, "cron_tz"), User: field(c, "user"),
		Format: field(c, "format"), From: field(c, "from"), HostZone: zone.Host(),
	}
	uploaded, err := uploadedText(c)
	if uploaded != "" {
		// The answers about the last file do not hold for this one.
		form = templates.ImportForm{Text: uploaded, Zone: form.Zone, HostZone: form.HostZone}
	}
	form.TokensOf = digestOf(form.Text, form.Format)
	form.Digest = digestOf(form.TokensOf, form.Zone, form.CronTZ, form.User, form.From)
	form.Move = tickedTokens(c, form.TokensOf)
	request := authoring.ImportRequest{
		File: []byte(form.Text), Move: form.Move, DryRun: true,
		Options: importer.Options{Zone: form.Zone, CronTZ: form.CronTZ, User: form.User, Format: importer.Format(form.Format), From: form.From},
	}
	if field(c, "store") != "" {
		form.Stale = field(c, "shown") != form.Digest
		request.DryRun = form.Stale
	}
	if err == nil {
		form.Import, err = s.app.Flows.Import(c.Request().Context(), actor(c), request)
	}
	status := http.StatusOK
	if problems, ok := problemsIn(err); ok {
		form.Problems, status = problems, http.StatusUnprocessableEntity
	} else if err != nil {
		return err
	} else if !request.DryRun {
		return s.importStored(c, form.Import)
	}
	if isHTMX(c) {
		return s.render(c, status, templates.ImportFields(form))
	}
	return s.render(c, status, templates.ImportPage(form))
}

func digestOf(texts ...string) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", texts)))
}

// tickedTokens reads the ticks, if they were made for this file. Those of a new file all begin ticked.
func tickedTokens(c echo.Context, tokensOf string) importer.TokenChoice {
	if !access.Allowed(actor(c), access.ManageSecrets) {
		return importer.TokenChoice{}
	}
	if field(c, "tokens_of") != tokensOf {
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
	file, _, err := c.Request().FormFile("file")
	if errors.Is(err, http.ErrMissingFile) || errors.Is(err, http.ErrNotMultipart) {
		return "", nil
	} else if err != nil {
		return "", fmt.Errorf("opening the upload: %w", err)
	}
	defer file.Close()
	content, err := io.ReadAll(file)
	if err != nil {
		return "", fmt.Errorf("reading the upload: %w", err)
	}
	text, err := importer.Text(content)
	if err == nil && text == "" {
		return "", problem.New("file", "the file is empty")
	}
	return text, err
}

// importStored leads to what the file became. A second click comes to the same place as the first.
func (s *Server) importStored(c echo.Context, imported *authoring.Import) error {
	if imported.Fresh() == 0 {
		toast(c, "This has been imported. Nothing was stored twice.")
	} else {
		toast(c, "Created %s. Nothing fires before you publish.", format.Plural(imported.Fresh(), "draft"))
	}
	slugs, _, err := s.app.Flows.ImportedSlugs(c.Request().Context(), actor(c), imported.ID, 0)
	switch {
	case err != nil:
		return err
	case len(slugs) == 0:
		return redirect(c, "/flows")
	case len(slugs) == 1:
		return redirect(c, "/flows/"+slugs[0])
	}
	return redirect(c, "/import/"+imported.ID)
}
