package ledger

// A DropCause is why a run's details were dropped. Its details are its input, and its steps' inputs, outputs and logs.
type DropCause string

// The causes.
const (
	OverBudget DropCause = "budget"
	DiskLow    DropCause = "disk"
)

// A Drop tells of a run whose details are gone. It is zero for any other.
type Drop struct {
	At    Millis
	Cause DropCause
	// Input says that what the run was given is gone too.
	Input bool
}

// Words say what was dropped and why, or are "".
func (d Drop) Words() string {
	if d.At == 0 {
		return ""
	}
	what := "The inputs, outputs and logs of this run's steps were dropped"
	if d.Input {
		what = "This run's input, and its steps' inputs, outputs and logs, were dropped"
	}
	if d.Cause == DiskLow {
		return what + " because the disk was nearly full."
	}
	return what + " to keep within the storage budget."
}
