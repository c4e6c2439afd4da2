package stepform

import "net/url"

// A Fold keeps controls that few steps need out of the way. It opens by itself to show a problem in one of them.
type Fold struct {
	// Path is that of the field which holds its controls' fields.
	Path string
	// Also lists the paths of those that lie elsewhere.
	Also  []string
	Title string
	// Summary stands beside the title, and says how the controls are set.
	Summary  string
	Controls []Control
	// AfterRead, if set, is called once the controls have been read.
	AfterRead func()
}

func (f Fold) Write(form url.Values) { Row{Controls: f.Controls}.Write(form) }

func (f Fold) Read(posted *Posted) {
	Row{Controls: f.Controls}.Read(posted)
	if f.AfterRead != nil {
		f.AfterRead()
	}
}
