package ledger

// A Grid divides [From, To) into bars of one Width.
type Grid struct{ From, To, Width Millis }

// Bars returns how many bars the grid has.
func (g Grid) Bars() int { return int((g.To - g.From) / g.Width) }

// BarStart returns the start of the bar that holds an instant.
func (g Grid) BarStart(at Millis) Millis { return at - (at-g.From)%g.Width }

// BarEnd returns the end of the bar that holds an instant.
func (g Grid) BarEnd(at Millis) Millis { return min(g.BarStart(at)+g.Width, g.To) }
