package editor

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strconv"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"belfry/internal/app/access"
	"belfry/internal/app/authoring"
	"belfry/internal/app/history"
	"belfry/internal/auth"
	"belfry/internal/flow"
	"belfry/internal/flow/diff"
	"belfry/internal/flow/edit"
	"belfry/internal/ledger"
	"belfry/internal/problem"
	"belfry/internal/trigger/webhook"
	"belfry/templates"
	"belfry/web/site"
)

// The flow page's tabs.
const (
	editorTab   = "editor"
	versionsTab = "versions"
	yamlTab     = "yaml"
	stateTab    = "state"
)

// What the editor can show other than a trigger or a step.
const (
	settingsNode edit.Node = "flow"
	noNode       edit.Node = "none"
)

func (s *pages) flowRoutes() {
	s.Get("/new-flow", access.EditFlow, s.showNewFlow)
	s.Post("/new-flow", access.EditFlow, s.createFlow)
	s.Get("/flows/:slug", access.Read, s.showFlow(editorTab))
	s.Get("/flows/:slug/versions", access.Read, s.showFlow(versionsTab))
	s.Get("/flows/:slug/yaml", access.Read, s.showFlow(yamlTab))
	s.Get("/flows/:slug/values", access.Read, s.showStepValues)
	// Viewers select and preview through this too. Each operation has its own action.
	// An undo from the YAML tab carries three percent-encoded documents.
	s.Post("/flows/:slug/edit", access.Read, s.editFlow).BodyLimit = 12 << 20
}

// A flowRequest is one request to the flow page, and what the answer is to show.
type flowRequest struct {
	*pages
	c    echo.Context
	ctx  context.Context
	who  auth.Actor
	flow authoring.Flow

	tab   string
	node  edit.Node
	watch int64
	// stale is set if the draft has been saved by someone else since the page last heard of it.
	stale bool
	// base is the document that the page shows, which its edits are edits of. It is nil if the page did not say.
	base  *flow.Document
	panel panel
	// fresh is set if the selected step has just been added.
	fresh  bool
	dialog templ.Component
	// listening is set if the selected trigger waits for a sample.
	listening bool
	status    int
}

func (s *pages) openFlow(c echo.Context, tab string) (*flowRequest, error) {
	r := &flowRequest{pages: s, c: c, ctx: c.Request().Context(), who: site.Actor(c), tab: tab, node: edit.Node(c.FormValue("node")), status: http.StatusOK}
	r.watch, _ = strconv.ParseInt(c.FormValue("watch"), 10, 64) // anything else watches nothing
	return r, r.reload()
}

func (r *flowRequest) reload() (err error) {
	r.flow, err = r.App.Flows.Flow(r.ctx, r.who, r.c.Param("slug"))
	return err
}

// barred says why the caller may not change the flow, if so.
func (r *flowRequest) barred() error { return r.App.Flows.Rights(r.ctx, r.who).Change(r.flow) }

// mayNotRun says why the caller may not run the flow, if so.
func (r *flowRequest) mayNotRun() error { return r.App.Flows.Rights(r.ctx, r.who).Operate(r.flow.Head) }

func (r *flowRequest) mayStart() bool { return r.App.Flows.Rights(r.ctx, r.who).MayStart(r.flow.Head) }

func (r *flowRequest) readOnly() bool { return r.barred() != nil }

// problems is all that keeps the draft from being published.
func (r *flowRequest) problems() problem.List {
	return r.App.Flows.Problems(r.ctx, r.who, r.flow.Slug, r.flow.Draft)
}

func (r *flowRequest) title() string { return cmp.Or(r.flow.Draft.Name, r.flow.Slug) }

func (s *pages) showFlow(tab string) echo.HandlerFunc {
	return func(c echo.Context) error {
		r, err := s.openFlow(c, tab)
		if err != nil {
			return err
		}
		if err := r.watchSetback(); err != nil {
			return err
		}
		page, body, err := r.view()
		if err != nil {
			return err
		}
		return s.Render(c, http.StatusOK, templates.FlowLayout(page, body))
	}
}

// RenderFlowTab answers with content under the flow's header.
func RenderFlowTab(on *site.Site, c echo.Context, tab string, content templ.Component) error {
	s := &pages{on}
	r, err := s.openFlow(c, tab)
	if err != nil {
		return err
	}
	page, _, err := r.view()
	if err != nil {
		return err
	}
	return s.Render(c, http.StatusOK, templates.FlowLayout(page, templates.FlowTab(content)))
}

// answer sends the page's new state to its script.
func (r *flowRequest) answer() error {
	page, body, err := r.view()
	if err != nil {
		return err
	}
	parts := []templ.Component{templates.FlowFrame(page, body)}
	if r.dialog != nil {
		parts = append(parts, templates.FlowPartial("#dialog", r.dialog))
	}
	return r.Render(r.c, r.status, parts...)
}

func (r *flowRequest) view() (page templates.FlowPage, body templ.Component, err error) {
	problems := r.problems()
	run, err := r.watchedRun()
	if err != nil {
		return page, nil, err
	}
	switch r.tab {
	case editorTab:
		r.selectSomething()
		var content templ.Component
		content, err = r.nodePanel(problems, run)
		body = templates.Workspace(r.canvas(problems, run), content)
	case yamlTab:
		body = r.yamlPanel(problems)
	case versionsTab:
		body, err = r.versions()
	default:
		body = templates.FlowTab(templ.NopComponent)
	}
	if err != nil {
		return page, nil, err
	}
	page = r.header(problems, run)
	page.Chain, err = r.App.History.Chain(r.ctx, r.who, r.flow.Slug)
	return page, body, err
}

// selectSomething falls back to the first trigger or step if the node is not in the draft.
func (r *flowRequest) selectSomething() {
	doc := &r.flow.Draft
	switch {
	case r.node == noNode || r.subject(doc) != nil:
	case len(doc.Triggers) > 0:
		r.node = edit.Triggers(doc)[0]
	case len(doc.Steps) > 0:
		r.node = edit.Steps(doc)[0]
	default:
		r.node = settingsNode
	}
}

func (r *flowRequest) header(problems problem.List, run *history.Run) templates.FlowPage {
	f := r.flow
	barred := r.barred()
	page := templates.FlowPage{
		FlowState: templates.FlowState{
			Node: string(r.node), Tab: r.tab, Revision: f.Revision, Base: string(r.shown().JSON()), URL: templates.FlowURL(f.Slug, r.tab, string(r.node)),
			Document: string(f.Draft.JSON()), Unsaved: len(r.panel.Unsaved) > 0, Foreign: r.stale,
		},
		Slug: f.Slug, Name: r.title(), Live: f.LiveNumber, Problems: len(problems), HasState: r.hasState(),
		SavedAt: f.SavedAt.Time(), SavedBy: f.SavedBy, ReadOnly: barred != nil, Barred: barred, TrialUntil: f.TrialUntil.Time(),
		MayRun: r.mayNotRun() == nil, DraftByHand: len(f.Draft.Triggers) == 0, LiveByHand: f.Live != nil && len(f.Live.Triggers) == 0,
	}
	page.Freezes = f.Freezes
	page.MayStart = r.mayStart()
	page.TakesDeliveries = f.Live != nil && webhook.In(*f.Live)
	page.DraftOnlyWatches = f.Draft.OnlyWatches()
	page.LiveOnlyWatches = f.Live != nil && f.Live.OnlyWatches()
	page.Listening = r.listening
	if f.Live != nil && f.Differs {
		page.Changes = len(diff.Between(*f.Live, f.Draft))
	}
	if f.Pause != (ledger.Pause{}) {
		page.Pause = &templates.FlowPause{By: f.Pause.By, Note: f.Pause.Note}
		if f.Pause.Until != ledger.Forever {
			page.Pause.Until = f.Pause.Until.Time()
		}
	}
	if run != nil {
		page.Watch = run.ID
		page.Run = &templates.WatchedRun{
			ID: run.ID, Status: string(run.Status), Reason: run.Reason, Version: run.Version, Ended: run.Finished(), As: run.ScheduledAt.Time(),
			MayCancel: page.MayRun && (run.Version > 0 || access.Allowed(r.who, access.RunOtherVersion)),
		}
		if run.Queued && !run.Finished() {
			page.Run.Reason = run.QueueWords()
		}
	}
	return page
}

// argument returns one of the operation's arguments, which are kept apart from the panel's fields.
func (r *flowRequest) argument(name string) string { return site.Field(r.c, "op."+name) }

// typed returns the named arguments as a dialog's fields.
func (r *flowRequest) typed(problems problem.List, names ...string) templates.DialogInput {
	input := templates.DialogInput{Values: url.Values{}, Problems: problems}
	for _, name := range names {
		input.Values.Set(name, r.argument(name))
	}
	return input
}
