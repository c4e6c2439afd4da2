package settings

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"belfry/internal/app/access"
	"belfry/internal/app/settings"
	"belfry/internal/connection"
	"belfry/internal/connection/kinds"
	"belfry/templates"
	"belfry/web/site"
)

const connectionsPath = "/settings/connections"

func (s *pages) connectionRoutes() {
	s.Get(connectionsPath, access.ManageConnections, s.showConnections)
	s.Get(connectionsPath+"/form", access.ManageConnections, s.askConnection)
	s.Post(connectionsPath, access.ManageConnections, s.saveConnection)
	s.Post(connectionsPath+"/form", access.ManageConnections, s.redrawConnection)
	s.Post(connectionsPath+"/form/test", access.ManageConnections, s.testConnectionForm)
	s.Post(connectionsPath+"/test", access.ManageConnections, s.testConnection)
	s.Post(connectionsPath+"/confirm", access.ManageConnections, s.confirmOffer)
	s.Post(connectionsPath+"/delete", access.ManageConnections, s.deleteConnection)
}

func (s *pages) showConnections(c echo.Context) error {
	connections, err := s.App.Settings.Connections(c.Request().Context(), site.Actor(c))
	if err != nil {
		return err
	}
	unapproved, err := s.App.Flows.UnapprovedForConnections(c.Request().Context(), site.Actor(c))
	if err != nil {
		return err
	}
	return s.Render(c, http.StatusOK, templates.ConnectionsPage(connections, unapproved))
}

func kindOrFirst(name string) *connection.Kind {
	if kind := kinds.Named(name); kind != nil {
		return kind
	}
	return kinds.All[0]
}

func (s *pages) askConnection(c echo.Context) error {
	form := templates.ConnectionForm{Kind: kindOrFirst(c.QueryParam("kind"))}
	if name := c.QueryParam("name"); name != "" {
		stored, err := s.App.Settings.Connection(c.Request().Context(), site.Actor(c), name)
		if err != nil {
			return err
		}
		form = templates.ConnectionForm{Name: name, Kind: kindOrFirst(stored.Kind), Values: stored.Values, Stored: &stored}
		form.Editors = stored.Editors
		form.EditorsBefore = stored.Editors
	}
	return s.Render(c, http.StatusOK, templates.ConnectionDialog(form))
}

func (s *pages) postedConnection(c echo.Context) (templates.ConnectionForm, error) {
	form := templates.ConnectionForm{
		Name: site.Field(c, "name"), Kind: kindOrFirst(site.Field(c, "kind")), Editors: site.Field(c, "editors") != "",
		Values: connection.Values{}, Remove: c.Request().Form["remove"], EditorsBefore: site.Field(c, "editors_before") != "",
	}
	for _, field := range form.Kind.New().Fields() {
		if c.Request().Form.Has(field.Path) {
			form.Values[field.Path] = c.FormValue(field.Path)
		}
	}
	// The button of an offer posts its value beside the field's own.
	if path := site.Field(c, "offer_field"); path != "" {
		form.Values[path] = c.FormValue("offer_value")
	}
	if site.Field(c, "existing") == "" {
		return form, nil
	}
	stored, err := s.App.Settings.Connection(c.Request().Context(), site.Actor(c), form.Name)
	form.Stored = &stored
	return form, err
}

func changeOf(form templates.ConnectionForm) settings.ConnectionChange {
	change := settings.ConnectionChange{
		Name: form.Name, Kind: form.Kind.Name, Values: form.Values, Remove: form.Remove,
		New: form.Stored == nil, Existing: form.Stored != nil,
	}
	// A form that was opened before someone closed the connection must not open it again.
	if form.Editors != form.EditorsBefore {
		change.Editors = &form.Editors
	}
	return change
}

func (s *pages) redrawConnection(c echo.Context) error {
	form, err := s.postedConnection(c)
	return s.showConnectionForm(c, form, err)
}

// showConnectionForm draws the form again, with the problems in err at their fields.
func (s *pages) showConnectionForm(c echo.Context, form templates.ConnectionForm, err error) error {
	if problems, ok := site.ProblemsIn(err); ok {
		form.Problems = problems
		return s.Render(c, http.StatusUnprocessableEntity, templates.ConnectionFields(form))
	}
	if err != nil {
		return err
	}
	return s.Render(c, http.StatusOK, templates.ConnectionFields(form))
}

func (s *pages) saveConnection(c echo.Context) error {
	form, err := s.postedConnection(c)
	if err == nil {
		err = s.App.Settings.SaveConnection(c.Request().Context(), site.Actor(c), changeOf(form))
	}
	if err != nil {
		return s.showConnectionForm(c, form, err)
	}
	site.Toast(c, "Saved %s", form.Name)
	return site.Redirect(c, connectionsPath)
}

func (s *pages) testConnectionForm(c echo.Context) error {
	form, err := s.postedConnection(c)
	if err != nil {
		return err
	}
	test, err := s.App.Settings.TestConnection(c.Request().Context(), site.Actor(c), changeOf(form))
	if err == nil {
		form.Test = &test
	}
	return s.showConnectionForm(c, form, err)
}

func (s *pages) testConnection(c echo.Context) error {
	name := site.Field(c, "name")
	test, err := s.App.Settings.TestConnection(c.Request().Context(), site.Actor(c), settings.ConnectionChange{Name: name, Existing: true})
	if err != nil {
		return err
	}
	return s.Render(c, http.StatusOK, templates.StoredConnectionTest(name, test))
}

// confirmOffer stores what a test offered, and tests again.
func (s *pages) confirmOffer(c echo.Context) error {
	values := connection.Values{site.Field(c, "offer_field"): c.FormValue("offer_value")}
	change := settings.ConnectionChange{Name: site.Field(c, "name"), Values: values, Existing: true}
	if err := s.App.Settings.SaveConnection(c.Request().Context(), site.Actor(c), change); err != nil {
		return err
	}
	return s.testConnection(c)
}

func (s *pages) deleteConnection(c echo.Context) error {
	name := site.Field(c, "name")
	if err := s.App.Settings.DeleteConnection(c.Request().Context(), site.Actor(c), name, site.Field(c, "force") == "true"); err != nil {
		return err
	}
	site.Toast(c, "Deleted %s", name)
	return site.Redirect(c, connectionsPath)
}
