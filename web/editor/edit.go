package editor

import (
	"errors"
	"net/http"
	"strconv"

	"github.com/labstack/echo/v4"

	"belfry/internal/app/refusal"
	"belfry/internal/flow"
	"belfry/internal/flow/edit"
	"belfry/internal/problem"
	"belfry/templates"
)

// errRaced means that someone saved between this request's reading and writing of the draft.
var errRaced = echo.NewHTTPError(http.StatusConflict, "Others are saving this flow at the same moment. What you typed is still here.")

// editFlow saves the panel or carries out an operation. After a race it looks at the draft afresh.
func (s *pages) editFlow(c echo.Context) (err error) {
	for range 3 {
		err = s.editFlowOnce(c)
		if !errors.Is(err, errRaced) {
			break
		}
	}
	return err
}

func (s *pages) editFlowOnce(c echo.Context) error {
	r, err := s.openFlow(c, knownTab(c.FormValue("tab")))
	if err != nil {
		return err
	}
	r.stale = c.FormValue("revision") != strconv.FormatInt(r.flow.Revision, 10)
	r.readBase()
	name := c.FormValue("op")
	if name == "" {
		return r.savePanel()
	}
	operation, known := operations[name]
	if !known {
		return problem.New("op", "there is no operation named %q", name)
	}
	if err := operation.authorize(r); err != nil {
		return err
	}
	if err := r.carryPanel(); err != nil {
		return err
	}
	return operation.do(r)
}

func knownTab(tab string) string {
	if tab == versionsTab || tab == yamlTab || tab == "runs" || tab == stateTab {
		return tab
	}
	return editorTab
}

func (r *flowRequest) save(doc flow.Document) error {
	saved, err := r.App.Flows.SaveDraft(r.ctx, r.who, r.flow.Slug, doc, r.flow.Revision)
	if errors.Is(err, refusal.ErrConflict) {
		return errRaced
	}
	if err == nil {
		r.flow = saved
	}
	return err
}

// answerChange is changeDraft with the answer sent.
func (r *flowRequest) answerChange(change func(doc *flow.Document) error) error {
	if err := r.changeDraft(change); err != nil {
		return err
	}
	return r.answer()
}

func (r *flowRequest) show() error {
	tab := knownTab(r.argument("tab"))
	node := edit.Node(r.argument("node"))
	if tab != r.tab || node != r.node {
		r.tab = tab
		r.node = node
		r.panel = panel{}
	}
	if r.argument("action") == templates.ShowInputs {
		r.panel.Action = templates.ShowInputs
	}
	return r.answer()
}

// restore is undo and redo.
func (r *flowRequest) restore() error {
	return r.answerChange(func(doc *flow.Document) (err error) {
		if r.tab == editorTab && r.node != noNode {
			r.node = edit.Node(r.argument("node"))
		}
		*doc, err = flow.Parse([]byte(r.argument("document")))
		return err
	})
}
