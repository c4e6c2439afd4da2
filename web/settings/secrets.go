package settings

import (
	"net/http"
	"slices"

	"github.com/labstack/echo/v4"

	"belfry/internal/app/access"
	"belfry/internal/app/settings"
	"belfry/internal/problem"
	"belfry/templates"
	"belfry/web/site"
)

const secretsPath = "/settings/secrets"

func (s *pages) secretRoutes() {
	s.Get(secretsPath, access.ManageSecrets, s.showSecrets)
	s.Get(secretsPath+"/form", access.ManageSecrets, s.askSecret)
	s.Post(secretsPath, access.ManageSecrets, s.saveSecret)
	s.Post(secretsPath+"/:name/delete", access.ManageSecrets, s.deleteSecret)
	s.Post(secretsPath+"/:name/editors", access.ManageSecrets, s.openSecret)
	s.Post("/flows/:slug/versions/:number/approve", access.Approve, s.approveVersion)
}

func (s *pages) showSecrets(c echo.Context) error {
	secrets, err := s.App.Settings.Secrets(c.Request().Context(), site.Actor(c))
	if err != nil {
		return err
	}
	unapproved, err := s.App.Flows.Unapproved(c.Request().Context(), site.Actor(c))
	if err != nil {
		return err
	}
	return s.Render(c, http.StatusOK, templates.SecretsPage(secrets, unapproved))
}

func (s *pages) askSecret(c echo.Context) error {
	name := c.QueryParam("name")
	return s.Render(c, http.StatusOK, templates.SecretDialog(templates.SecretForm{Name: name, Existing: name != ""}))
}

func (s *pages) saveSecret(c echo.Context) error {
	form := templates.SecretForm{
		Name: site.Field(c, "name"), Value: c.FormValue("value"), Editors: site.Field(c, "editors") != "", Existing: site.Field(c, "existing") != "",
	}
	err := s.putSecret(c, form)
	if problems, ok := site.ProblemsIn(err); ok {
		form.Problems = problems
		return s.Render(c, http.StatusUnprocessableEntity, templates.SecretFields(form))
	}
	if err != nil {
		return err
	}
	site.Toast(c, "Saved %s", form.Name)
	return site.Redirect(c, secretsPath)
}

func (s *pages) putSecret(c echo.Context, form templates.SecretForm) error {
	secrets, err := s.App.Settings.Secrets(c.Request().Context(), site.Actor(c))
	if err != nil {
		return err
	}
	// The old value could not be had back.
	if !form.Existing && slices.ContainsFunc(secrets, func(secret *settings.Secret) bool { return secret.Name == form.Name }) {
		return problem.New("name", "there is a secret named %s already; use Replace to change it", form.Name)
	}
	change := settings.SecretChange{Name: form.Name, Value: &form.Value}
	if !form.Existing {
		change.Editors = &form.Editors
	}
	return s.App.Settings.SaveSecret(c.Request().Context(), site.Actor(c), change)
}

func (s *pages) openSecret(c echo.Context) error {
	open := site.Field(c, "open") == "true"
	if err := s.App.Settings.SaveSecret(c.Request().Context(), site.Actor(c), settings.SecretChange{Name: c.Param("name"), Editors: &open}); err != nil {
		return err
	}
	if open {
		site.Toast(c, "Editors can use %s", c.Param("name"))
	} else {
		site.Toast(c, "Only admins can use %s", c.Param("name"))
	}
	return site.Redirect(c, secretsPath)
}

func (s *pages) approveVersion(c echo.Context) error {
	number, err := site.PathNumber(c, "number")
	if err != nil {
		return err
	}
	if err := s.App.Flows.Approve(c.Request().Context(), site.Actor(c), c.Param("slug"), number); err != nil {
		return err
	}
	site.Toast(c, "Approved v%d of %s", number, c.Param("slug"))
	if site.Field(c, "from") == "connections" {
		return site.Redirect(c, connectionsPath)
	}
	return site.Redirect(c, secretsPath)
}

func (s *pages) deleteSecret(c echo.Context) error {
	if err := s.App.Settings.DeleteSecret(c.Request().Context(), site.Actor(c), c.Param("name")); err != nil {
		return err
	}
	site.Toast(c, "Deleted %s", c.Param("name"))
	return site.Redirect(c, secretsPath)
}
