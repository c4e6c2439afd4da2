package templates

import (
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/a-h/templ"

	"belfry/internal/app/history"
	"belfry/internal/ledger"
)

// FlowState is what the page's script needs to know. It sends the first five back with every request.
type FlowState struct {
	Node, Tab string
	Revision  int64
	// Base is the document that the page shows. The next edit is merged into the draft as an edit of it.
	Base string
	// Watch is the run whose steps are lit, or 0.
	Watch int64

	URL string
	// Document is the draft, kept for undo.
	Document string
	// Unsaved is set while a field holds text that the draft cannot.
	Unsaved bool
	// Foreign is set when someone else has saved since the last reply.
	Foreign bool
}

// A FlowPage is the frame that all of a flow's tabs share.
type FlowPage struct {
	FlowState
	Chain      history.Chain
	Slug, Name string
	// Live is the live version's number, or 0.
	Live              int64
	Changes, Problems int
	// HasState says that the flow remembers something, and so has a tab for that.
	HasState bool
	SavedAt  time.Time
	SavedBy  string
	// ReadOnly is set for those who may not change this draft.
	ReadOnly bool
	// Barred says why not.
	Barred error
	// DraftOnlyWatches and LiveOnlyWatches say that it has monitors and no steps, and so nothing to run.
	DraftOnlyWatches, LiveOnlyWatches bool
	// MayRun says that they may run the live version, and MayStart that no freeze keeps them from it now.
	MayRun, MayStart bool
	// DraftByHand and LiveByHand say that the draft, and the live version, have no trigger.
	DraftByHand, LiveByHand bool
	Pause                   *FlowPause
	// TakesDeliveries says that the live version has a webhook.
	TakesDeliveries bool
	// Listening says that the page should look out for a sample.
	Listening bool
	Freezes   ledger.Freezes
	// TrialUntil is when the trial pauses itself. It is zero while the trial is off.
	TrialUntil time.Time
	Run        *WatchedRun
}

func (p FlowPage) tabs() []Option {
	tabs := []Option{{"editor", "Editor"}, {"runs", "Runs"}}
	if p.HasState {
		tabs = append(tabs, Option{"state", "State"})
	}
	return append(tabs, Option{"versions", "Versions"}, Option{"yaml", "YAML"})
}

// A FlowPause is a pause in force. Until is zero if it has no end.
type FlowPause struct {
	By, Note string
	Until    time.Time
}

// A WatchedRun is the run whose steps the canvas lights up.
type WatchedRun struct {
	ID             int64
	Status, Reason string
	// Version is 0 for a run of the draft.
	Version int64
	Ended   bool
	// As is the time that the run takes for its planned one.
	As        time.Time
	MayCancel bool
}

// Op makes a control ask the flow page for an operation. Arguments are names and values in turn.
func Op(name string, arguments ...string) templ.Attributes {
	return templ.Attributes{"data-op": opQuery(name, arguments...)}
}

func opQuery(name string, arguments ...string) string {
	query := []string{"op=" + name}
	for pair := range slices.Chunk(arguments, 2) {
		query = append(query, pair[0]+"="+url.QueryEscape(pair[1]))
	}
	return strings.Join(query, "&")
}

// FlowURL is the address of one of a flow's tabs, with a node or a version selected.
func FlowURL(slug, tab, node string) string {
	address := "/flows/" + slug
	if tab != "editor" {
		address += "/" + tab
	}
	if node != "" {
		address += "?node=" + strings.ReplaceAll(url.QueryEscape(node), "%3A", ":")
	}
	return address
}
