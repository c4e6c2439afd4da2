package web

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/labstack/echo/v4"

	"belfry/internal/problem"
	"belfry/internal/schedule"
	"belfry/internal/starter"
	"belfry/templates"
)

func (s *Server) newFlowForm(c echo.Context, problems problem.List) (templates.NewFlow, error) {
	form := templates.NewFlow{Name: field(c, "name"), Starter: cmp.Or(field(c, "starter"), starter.Keys[0]), Problems: problems}
	rights := s.app.Flows.Rights(c.Request().Context(), actor(c))
	for _, key := range starter.Keys {
		doc, err := starter.Load(key, "")
		if err != nil {
			return form, err
		}
		if rights.Create(doc) == nil {
			form.Starters = append(form.Starters, templates.Starter{Key: key, Name: doc.Name, About: doc.Description, Schedule: schedule.Summary(doc.Triggers[0])})
		}
	}
	return form, nil
}

func (s *Server) showNewFlow(c echo.Context) error {
	form, err := s.newFlowForm(c, nil)
	if err != nil {
		return err
	}
	return s.render(c, http.StatusOK, templates.NewFlowPage(form))
}

func (s *Server) createFlow(c echo.Context) error {
	slug, err := s.createFromStarter(c)
	if problems, invalid := problemsIn(err); invalid {
		form, err := s.newFlowForm(c, problems)
		if err != nil {
			return err
		}
		return s.render(c, http.StatusUnprocessableEntity, templates.NewFlowForm(form))
	}
	if err != nil {
		return err
	}
	return redirect(c, "/flows/"+slug)
}

func (s *Server) createFromStarter(c echo.Context) (string, error) {
	ctx, key := c.Request().Context(), cmp.Or(field(c, "starter"), starter.Keys[0])
	if !slices.Contains(starter.Keys, key) {
		return "", problem.New("starter", "choose what to start from")
	}
	timezone, err := s.newTriggerZone(c)
	if err != nil {
		return "", err
	}
	doc, err := starter.Load(key, timezone)
	if err != nil {
		return "", err
	}
	doc.Name = cmp.Or(field(c, "name"), doc.Name)
	if message := s.app.Flows.Validate(ctx, doc).At("name"); message != "" {
		return "", problem.New("name", "%s", message)
	}
	created, err := s.app.Flows.CreateFlow(ctx, actor(c), doc)
	return created.Slug, err
}

// newTriggerZone is the default zone in Settings or, without one, the author's own.
func (s *Server) newTriggerZone(c echo.Context) (string, error) {
	name, err := s.app.Settings.DefaultZone(c.Request().Context(), actor(c))
	return cmp.Or(name, viewerZone(c).String()), err
}
