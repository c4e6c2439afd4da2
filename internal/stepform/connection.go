package stepform

import "net/url"

// A Connection is one of the server's connections. Having this control is also how a step is known to use it:
// that it exists and is of the right kind is checked by it, and so is who may change the flow.
type Connection struct {
	Path, Label, Hint string
	// Kinds names the kinds of connection that will do.
	Kinds []string
	// None words the choice of no connection, as in "This server". If it is empty, one must be chosen.
	None  string
	Value *string
}

func (c Connection) Write(form url.Values) { form.Set(c.Path, *c.Value) }
func (c Connection) Read(posted *Posted)   { *c.Value = posted.Trimmed(c.Path) }
