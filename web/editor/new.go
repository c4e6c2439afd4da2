package editor

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/labstack/echo/v4"

	"belfry/internal/app/authoring"
	"belfry/internal/flow"
	"belfry/internal/problem"
	"belfry/internal/starter"
	"belfry/templates"
	"belfry/web/site"
)

func (s *pages) newFlowForm(c echo.Context, problems problem.List) (templates.NewFlow, error) {
	form := templates.NewFlow{Name: site.Field(c, "name"), Starter: cmp.Or(site.Field(c, "starter"), starter.Keys[0]), Problems: problems}
	form.Schedule = c.FormValue("schedule")
	rights := s.App.Flows.Rights(c.Request().Context(), site.Actor(c))
	for _, key := range starter.Keys {
		doc, err := starter.Load(key, "")
		if err != nil {
			return form, err
		}
		if rights.Create(doc) == nil {
			form.Starters = append(form.Starters, templates.Starter{Key: key, Name: doc.Name, About: doc.Description, Schedule: templates.TriggersInWords(doc)})
		}
	}
	return form, nil
}

func (s *pages) showNewFlow(c echo.Context) error {
	form, err := s.newFlowForm(c, nil)
	if err != nil {
		return err
	}
	return s.Render(c, http.StatusOK, templates.NewFlowPage(form))
}

func (s *pages) createFlow(c echo.Context) error {
	slug, err := s.createFromStarter(c)
	if problems, invalid := site.ProblemsIn(err); invalid {
		form, err := s.newFlowForm(c, problems)
		if err != nil {
			return err
		}
		return s.Render(c, http.StatusUnprocessableEntity, templates.NewFlowForm(form))
	}
	if err != nil {
		return err
	}
	return site.Redirect(c, "/flows/"+slug)
}

// chosenStarter is the document that the form describes, less what is in its box.
func (s *pages) chosenStarter(c echo.Context) (flow.Document, error) {
	key := cmp.Or(site.Field(c, "starter"), starter.Keys[0])
	if !slices.Contains(starter.Keys, key) {
		return flow.Document{}, problem.New("starter", "choose what to start from")
	}
	timezone, err := s.newTriggerZone(c)
	if err != nil {
		return flow.Document{}, err
	}
	doc, err := starter.Load(key, timezone)
	doc.Name = cmp.Or(site.Field(c, "name"), doc.Name)
	if len(doc.Triggers) == 0 && site.Field(c, "schedule") != "" {
		doc.Triggers = flow.Schedules(flow.Schedule{ID: "schedule", Name: "Schedule", Timezone: timezone})
	}
	return doc, err
}

func typingForNew(c echo.Context, doc flow.Document) typing {
	t := typingOf(c, "", append(flow.SchedulesIn(doc.Triggers), flow.Schedule{})[0], authoring.Flow{})
	t.Flow = flow.Slug(doc.Name)
	return t
}

func (s *pages) readForNewFlow(c echo.Context) error {
	doc, err := s.chosenStarter(c)
	if err != nil {
		return err
	}
	return s.answerBox(c, typingForNew(c, doc), nil)
}

func (s *pages) createFromStarter(c echo.Context) (string, error) {
	ctx := c.Request().Context()
	doc, err := s.chosenStarter(c)
	if err != nil {
		return "", err
	}
	if message := s.App.Flows.Validate(ctx, doc).At("name"); message != "" {
		return "", problem.New("name", "%s", message)
	}
	if site.Field(c, "schedule") != "" {
		box, err := s.filled(ctx, site.Actor(c), typingForNew(c, doc))
		if err != nil {
			return "", err
		}
		doc.Triggers[0].Schedule = box.Trigger
	}
	created, err := s.App.Flows.CreateFlow(ctx, site.Actor(c), doc)
	return created.Slug, err
}

// newTriggerZone is the default zone in Settings or, without one, the author's own.
func (s *pages) newTriggerZone(c echo.Context) (string, error) {
	name, err := s.App.Settings.DefaultZone(c.Request().Context(), site.Actor(c))
	return cmp.Or(name, site.ViewerZone(c).String()), err
}
