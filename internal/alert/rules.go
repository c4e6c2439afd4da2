package alert

import (
	"cmp"
	"encoding/json"
	"slices"

	"belfry/internal/flow"
	"belfry/internal/ledger"
	"belfry/internal/store"
)

const defaultsSetting = "default_alerts"

// Defaults is what applies to a flow without alerts of its own.
type Defaults struct {
	// Channel also takes those of a flow's own alerts that name none. Without it they go nowhere.
	Channel string       `json:"channel"`
	Alerts  []flow.Alert `json:"alerts"`
}

// LoadDefaults reads the defaults from the settings.
func LoadDefaults(r *store.Reader) (Defaults, error) {
	text, err := r.Setting(defaultsSetting)
	var stored Defaults
	if err != nil || json.Unmarshal([]byte(text), &stored) == nil {
		return stored, err
	}
	return Defaults{Alerts: []flow.Alert{
		{When: flow.WhenFailed}, {When: flow.WhenMissed}, {When: flow.WhenInterrupted}, {When: flow.WhenSkipped, After: "3"},
		{When: flow.WhenQueuedOver, After: "1m"}, {When: flow.WhenStateLost},
	}}, nil
}

// Save stores the defaults.
func (d Defaults) Save(tx *store.Tx) error {
	encoded, err := json.Marshal(d)
	if err != nil {
		return err
	}
	return tx.SetSetting(defaultsSetting, string(encoded))
}

// A rule is one alert as it is applied.
type rule struct {
	flow.Threshold
	channel string
}

func rulesOf(alerts []flow.Alert, defaultChannel string) []rule {
	var rules []rule
	for _, alert := range alerts {
		if threshold, problems := alert.Threshold(); problems == nil {
			rules = append(rules, rule{threshold, cmp.Or(alert.Channel, defaultChannel)})
		}
	}
	return rules
}

// shortest returns the least duration, in milliseconds, among the rules of a kind, or 0 if none has one.
func shortest(rules []rule, kind string) (least int64) {
	for _, r := range rules {
		if length := r.For.Milliseconds(); r.When == kind && length > 0 && (least == 0 || length < least) {
			least = length
		}
	}
	return least
}

// Watch notes the alerts of a version that is going live, and drops the incidents of triggers that
// it no longer has, which nothing could end.
func Watch(tx *store.Tx, flowID int64, live flow.Document, now ledger.Millis) error {
	// The runs of a flow without triggers have the trigger "".
	triggers := make([]string, max(len(live.Triggers), 1))
	for i, t := range live.Triggers {
		triggers[i] = t.ID
	}
	if err := tx.DropIncidentsBeside(flowID, triggers, []string{flow.WhenNoSuccess, flow.WhenRunningOver, flow.WhenQueuedOver, flow.WhenStateLost}); err != nil {
		return err
	}
	alerts := live.Alerts
	was, err := tx.Watches([]int64{flowID})
	if err != nil || alerts == nil && len(was) == 0 {
		return err
	}
	if alerts == nil {
		return tx.DeleteWatch(flowID)
	}
	encoded, err := json.Marshal(alerts)
	if err != nil {
		return err
	}
	rules := rulesOf(alerts, "")
	watch := &store.Watch{
		FlowID: flowID, Alerts: string(encoded), QuietSince: now,
		QuietFor: shortest(rules, flow.WhenNoSuccess), RunsFor: shortest(rules, flow.WhenRunningOver),
		QueuedFor: shortest(rules, flow.WhenQueuedOver),
	}
	// Publishing again is not a success.
	if slices.ContainsFunc(was, func(w *store.Watch) bool { return w.QuietFor > 0 }) {
		watch.QuietSince = was[0].QuietSince
	}
	return tx.SaveWatch(watch)
}
