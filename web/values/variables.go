package values

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"belfry/internal/app/access"
	"belfry/internal/app/values"
	"belfry/templates"
	"belfry/web/site"
)

func (s *pages) variableRoutes() {
	s.Get(templates.VariablesPath, access.Read, s.showVariables)
	s.Get(templates.VariablesPath+"/form", access.EditVariables, s.askVariable)
	s.Post(templates.VariablesPath, access.EditVariables, s.saveVariable)
	s.Post(templates.VariablesPath+"/:name/delete", access.EditVariables, s.deleteVariable)
}

func (s *pages) showVariables(c echo.Context) error {
	variables, err := s.App.Values.Variables(c.Request().Context(), site.Actor(c))
	if err != nil {
		return err
	}
	return s.Render(c, http.StatusOK, templates.VariablesPage(variables))
}

func (s *pages) askVariable(c echo.Context) error {
	form := templates.ValueForm{Action: templates.VariablesPath}
	if name := c.QueryParam("name"); name != "" {
		variable, err := s.App.Values.Variable(c.Request().Context(), site.Actor(c), name)
		if err != nil {
			return err
		}
		form.Name = name
		form.Value = values.ToText(variable.Value)
		form.Revision = variable.Revision
		form.Existing = true
	}
	return s.Render(c, http.StatusOK, templates.ValueDialog(form))
}

func (s *pages) saveVariable(c echo.Context) error {
	ctx := c.Request().Context()
	form := postedForm(c, templates.VariablesPath)
	change := values.VariableChange{Name: form.Name, Value: values.FromText(form.Value), Revision: &form.Revision}
	err := s.App.Values.SaveVariable(ctx, site.Actor(c), change)
	form.Problems, _ = site.ProblemsIn(err)
	return s.answerSaved(c, form, err, func() int64 {
		variable, _ := s.App.Values.Variable(ctx, site.Actor(c), form.Name) // one that is gone has 0
		return variable.Revision
	})
}

func (s *pages) deleteVariable(c echo.Context) error {
	if err := s.App.Values.DeleteVariable(c.Request().Context(), site.Actor(c), c.Param("name")); err != nil {
		return err
	}
	site.Toast(c, "Deleted %s", c.Param("name"))
	return site.Redirect(c, templates.VariablesPath)
}
