package ledger

// A Pause is a span in which planned times are passed over. The zero value is no pause.
type Pause struct {
	At Millis
	// Until is Forever for a pause with no end time.
	Until Millis
	Note  string
	By    string
}

// InForce reports whether the pause has yet to end.
func (p Pause) InForce(now Millis) bool { return now < p.Until }

// Covers reports whether a planned time falls in the pause.
func (p Pause) Covers(instant Millis) bool { return p.At <= instant && instant < p.Until }

// ForResume is what a run is queued for while a pause keeps it back.
const ForResume = "the end of a pause"
