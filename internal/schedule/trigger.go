// Package schedule turns triggers and their rules into planned times and words.
// It is pure: the editor, the API, the CLI and the engine all ask it the same questions.
package schedule

// A Trigger is a schedule as written in a flow document. It may hold errors; Compile finds them.
type Trigger struct {
	ID       string `json:"id,omitempty"`
	Name     string `json:"name,omitempty"`
	Timezone string `json:"timezone,omitempty"`
	Rules    []Rule `json:"rules,omitempty"`
	Input    *Input `json:"input,omitempty"`

	// Monitor says that the job runs elsewhere, and that the rules say when its ping is expected.
	Monitor bool `json:"monitor,omitempty"`

	Missed  string `json:"missed,omitempty"`
	Grace   string `json:"grace,omitempty"`
	CatchUp string `json:"catch_up,omitempty"`
	Overlap string `json:"overlap,omitempty"`
	DSTGap  string `json:"dst_gap,omitempty"`

	NotBefore      string   `json:"not_before,omitempty"`
	NotAfter       string   `json:"not_after,omitempty"`
	MaxRuns        int      `json:"max_runs,omitempty"`
	Window         *Window  `json:"window,omitempty"`
	Calendar       string   `json:"calendar,omitempty"`
	NonBusinessDay string   `json:"non_business_day,omitempty"`
	SkipDates      []string `json:"skip_dates,omitempty"`
	Jitter         string   `json:"jitter,omitempty"`

	// Next names the steps that a run begins with; by default, the flow's first.
	Next []string `json:"next,omitempty"`
}

// A Rule is one source of planned times. Its Kind decides which other fields apply.
type Rule struct {
	Kind     string   `json:"kind"`
	Disabled bool     `json:"disabled,omitempty"`
	Every    *int     `json:"every,omitempty"`
	Minute   int      `json:"minute,omitempty"`
	Weekdays []string `json:"weekdays,omitempty"`
	Months   []string `json:"months,omitempty"`
	Days     []int    `json:"days,omitempty"`
	Nth      int      `json:"nth,omitempty"`
	Day      string   `json:"day,omitempty"`
	Time     string   `json:"time,omitempty"`
	Times    []string `json:"times,omitempty"`
	From     string   `json:"from,omitempty"`
	Period   string   `json:"period,omitempty"`
	Start    string   `json:"start,omitempty"`
	Measure  string   `json:"measure,omitempty"`
	At       string   `json:"at,omitempty"`
	In       string   `json:"in,omitempty"`
	Expr     string   `json:"expr,omitempty"`
}

// Input is what a run receives as $.trigger.
type Input struct {
	Type  string `json:"type,omitempty"`
	Value string `json:"value,omitempty"`
}

// A Window keeps a trigger inside certain hours. To is excluded and may lie past midnight.
type Window struct {
	Weekdays []string `json:"weekdays,omitempty"`
	From     string   `json:"from,omitempty"`
	To       string   `json:"to,omitempty"`
}
