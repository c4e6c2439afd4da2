package web

import (
	"errors"
	"net/http"
	"strconv"

	"github.com/labstack/echo/v4"

	"belfry/internal/app"
	"belfry/internal/flow"
	"belfry/internal/flow/edit"
	"belfry/internal/problem"
)

// errRaced means that someone saved between this request's reading and writing of the draft.
var errRaced = echo.NewHTTPError(http.StatusConflict, "Others are saving this flow at the same moment. What you typed is still here.")

// flowOperations is all that the page's controls can ask for, other than saving the panel.
var flowOperations = map[string]func(*flowRequest) error{
	"poll": (*flowRequest).answer, "reload": (*flowRequest).answer, "show": (*flowRequest).show,
	"restore": ofWholeDraft((*flowRequest).restore),

	"ask-insert": (*flowRequest).askInsert, "insert": (*flowRequest).insert, "replace": (*flowRequest).replaceStep,
	"connect": onArrow(edit.Connect), "disconnect": onArrow(edit.Disconnect),
	"move": (*flowRequest).move, "move-up": onNode(edit.MoveUp), "move-down": onNode(edit.MoveDown),
	"duplicate": (*flowRequest).duplicate, "delete": (*flowRequest).deleteNode, "add-trigger": (*flowRequest).addTrigger,
	"ask-rename": (*flowRequest).askRename, "rename": (*flowRequest).rename,

	"run": (*flowRequest).run, "ask-run": (*flowRequest).askRunAs, "run-as": (*flowRequest).runAs,
	"cancel": (*flowRequest).cancelRun, "unwatch": (*flowRequest).unwatch, "trial": (*flowRequest).setTrial,
	"ask-pause": (*flowRequest).askPause, "pause": (*flowRequest).pause, "resume": (*flowRequest).resume,

	"problems": (*flowRequest).showProblems, "disable-rule": (*flowRequest).disableRule,
	"review": (*flowRequest).review, "publish": (*flowRequest).publish,
	"ask-activate": (*flowRequest).askActivate, "activate": (*flowRequest).activate, "copy-version": (*flowRequest).copyVersion,
	"ask-discard": (*flowRequest).askDiscard, "discard": (*flowRequest).discard,
	"restore-replaced":    (*flowRequest).restoreReplacedDraft,
	"ask-delete-replaced": (*flowRequest).askDeleteReplacedDraft, "delete-replaced": (*flowRequest).deleteReplacedDraft,
	"duplicate-flow": (*flowRequest).duplicateFlow, "ask-delete": (*flowRequest).askDelete, "delete-flow": (*flowRequest).deleteFlow,
}

// editFlow saves the panel or carries out an operation. After a race it looks at the draft afresh.
func (s *Server) editFlow(c echo.Context) (err error) {
	for range 3 {
		if err = s.editFlowOnce(c); !errors.Is(err, errRaced) {
			break
		}
	}
	return err
}

func (s *Server) editFlowOnce(c echo.Context) error {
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
	operation, known := flowOperations[name]
	if !known {
		return problem.New("op", "there is no operation named %q", name)
	}
	if err := r.carryPanel(); err != nil {
		return err
	}
	return operation(r)
}

func knownTab(tab string) string {
	if tab == versionsTab || tab == yamlTab || tab == "runs" {
		return tab
	}
	return editorTab
}

func (r *flowRequest) save(doc flow.Document) error {
	saved, err := r.app.SaveDraft(r.ctx, r.who, r.flow.Slug, doc, r.flow.Revision)
	if errors.Is(err, app.ErrConflict) {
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
	tab, node := knownTab(r.argument("tab")), edit.Node(r.argument("node"))
	if tab != r.tab || node != r.node {
		r.tab, r.node, r.panel = tab, node, panel{}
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
