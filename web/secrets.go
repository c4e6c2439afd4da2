package web

import (
	"net/http"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"belfry/internal/app/access"
	"belfry/internal/app/settings"
	"belfry/internal/problem"
	"belfry/internal/store"
	"belfry/templates"
)

const secretsPath = "/settings/secrets"

func (s *Server) secretRoutes() {
	s.get(secretsPath, access.ManageSecrets, s.showSecrets)
	s.get(secretsPath+"/form", access.ManageSecrets, s.askSecret)
	s.post(secretsPath, access.ManageSecrets, s.saveSecret)
	s.post(secretsPath+"/:name/delete", access.ManageSecrets, s.deleteSecret)
	s.post(secretsPath+"/:name/editors", access.ManageSecrets, s.openSecret)
	s.post("/flows/:slug/versions/:number/approve", access.Approve, s.approveVersion)
}

func (s *Server) showSecrets(c echo.Context) error {
	secrets, err := s.app.Settings.Secrets(c.Request().Context(), actor(c))
	if err != nil {
		return err
	}
	unapproved, err := s.app.Flows.Unapproved(c.Request().Context(), actor(c))
	if err != nil {
		return err
	}
	return s.render(c, http.StatusOK, templates.SecretsPage(secrets, unapproved))
}

func (s *Server) askSecret(c echo.Context) error {
	name := c.QueryParam("name")
	return s.render(c, http.StatusOK, templates.SecretDialog(templates.SecretForm{Name: name, Existing: name != ""}))
}

func (s *Server) saveSecret(c echo.Context) error {
	form := templates.SecretForm{
		Name: field(c, "name"), Value: c.FormValue("value"), Editors: field(c, "editors") != "", Existing: field(c, "existing") != "",
	}
	err := s.putSecret(c, form)
	if problems, ok := problemsIn(err); ok {
		form.Problems = problems
		return s.render(c, http.StatusUnprocessableEntity, templates.SecretFields(form))
	}
	if err != nil {
		return err
	}
	toast(c, "Saved %s", form.Name)
	return redirect(c, secretsPath)
}

func (s *Server) putSecret(c echo.Context, form templates.SecretForm) error {
	secrets, err := s.app.Settings.Secrets(c.Request().Context(), actor(c))
	if err != nil {
		return err
	}
	// The old value could not be had back.
	if !form.Existing && slices.ContainsFunc(secrets, func(secret *store.Secret) bool { return secret.Name == form.Name }) {
		return problem.New("name", "there is a secret named %s already; use Replace to change it", form.Name)
	}
	// A pasted token brings spaces and a line end with it. A key of several lines needs its last one.
	if trimmed := strings.TrimSpace(form.Value); !strings.Contains(trimmed, "\n") {
		form.Value = trimmed
	}
	change := settings.SecretChange{Name: form.Name, Value: &form.Value}
	if !form.Existing {
		change.Editors = &form.Editors
	}
	return s.app.Settings.SaveSecret(c.Request().Context(), actor(c), change)
}

func (s *Server) openSecret(c echo.Context) error {
	open := field(c, "open") == "true"
	if err := s.app.Settings.SaveSecret(c.Request().Context(), actor(c), settings.SecretChange{Name: c.Param("name"), Editors: &open}); err != nil {
		return err
	}
	if open {
		toast(c, "Editors can use %s", c.Param("name"))
	} else {
		toast(c, "Only admins can use %s", c.Param("name"))
	}
	return redirect(c, secretsPath)
}

func (s *Server) approveVersion(c echo.Context) error {
	number, err := pathNumber(c, "number")
	if err != nil {
		return err
	}
	if err := s.app.Flows.Approve(c.Request().Context(), actor(c), c.Param("slug"), number); err != nil {
		return err
	}
	toast(c, "Approved v%d of %s", number, c.Param("slug"))
	return redirect(c, secretsPath)
}

func (s *Server) deleteSecret(c echo.Context) error {
	if err := s.app.Settings.DeleteSecret(c.Request().Context(), actor(c), c.Param("name")); err != nil {
		return err
	}
	toast(c, "Deleted %s", c.Param("name"))
	return redirect(c, secretsPath)
}
