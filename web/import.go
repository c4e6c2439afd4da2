package web

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"

	"github.com/labstack/echo/v4"

	"belfry/internal/app"
	"belfry/internal/auth"
	"belfry/internal/format"
	"belfry/internal/importer"
	"belfry/internal/problem"
	"belfry/templates"
)

func (s *Server) importRoutes() {
	s.get("/import", auth.Editor, s.showImport)
	// A file may come with the text that it replaces, and a browser doubles each line end.
	s.post("/import", auth.Editor, s.postImport).bodyLimit = 3 * importer.MaxBytes
}

func (s *Server) showImport(c echo.Context) error {
	name, err := s.app.DefaultZone(c.Request().Context(), actor(c))
	if err != nil {
		return err
	}
	form := templates.ImportForm{Zone: cmp.Or(name, viewerZone(c).String()), MoveTokens: actor(c).Role.Includes(auth.Admin)}
	return s.render(c, http.StatusOK, templates.ImportPage(form))
}

// postImport previews what the form holds. It stores that only when asked to, and only if it is what was last shown.
func (s *Server) postImport(c echo.Context) error {
	form := templates.ImportForm{
		Text: c.FormValue("text"), Zone: field(c, "timezone"), Format: field(c, "format"), From: field(c, "from"),
		MoveTokens: field(c, "move_tokens") != "",
	}
	request := app.ImportRequest{MoveTokens: form.MoveTokens, DryRun: true}
	uploaded, err := uploadedText(c)
	if uploaded != "" {
		// The answers about the last file do not hold for this one.
		form.Text, form.Format, form.From = uploaded, "", ""
	}
	request.File = []byte(form.Text)
	request.Options = importer.Options{Zone: form.Zone, Format: importer.Format(form.Format), From: form.From}
	form.Digest = fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", []string{form.Text, form.Zone, form.Format, form.From})))
	if field(c, "store") != "" {
		form.Stale = field(c, "shown") != form.Digest
		request.DryRun = form.Stale
	}
	if err == nil {
		form.Import, err = s.app.Import(c.Request().Context(), actor(c), request)
	}
	status := http.StatusOK
	if problems, ok := problemsIn(err); ok {
		form.Problems, status = problems, http.StatusUnprocessableEntity
	} else if err != nil {
		return err
	} else if !request.DryRun {
		return importStored(c, form.Import)
	}
	if isHTMX(c) {
		return s.render(c, status, templates.ImportFields(form))
	}
	return s.render(c, status, templates.ImportPage(form))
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

func importStored(c echo.Context, imported *app.Import) error {
	if imported.Fresh() == 1 {
		toast(c, "Created 1 draft. Nothing fires until it is published.")
		return redirect(c, "/flows/"+imported.Flows[slices.Index(imported.Present, false)].Slug)
	}
	toast(c, "Created %s. Nothing fires until you select and publish them.", format.Plural(imported.Fresh(), "draft"))
	return redirect(c, "/flows?state=draft")
}
