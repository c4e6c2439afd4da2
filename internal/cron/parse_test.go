package cron

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"
)

func refusal(t *testing.T, expr string) *Error {
	t.Helper()
	_, err := Parse(expr)
	refused, ok := errors.AsType[*Error](err)
	if !ok || !strings.HasPrefix(err.Error(), "Invalid cron expression") {
		t.Fatalf("%q: got %v, want a refusal", expr, err)
	}
	return refused
}

func TestInvalidVectorsAreRefused(t *testing.T) {
	for _, row := range vectors(t, "invalid.jsonl") {
		t.Run(row.Why, func(t *testing.T) { _ = refusal(t, row.Expr) })
	}
}

func TestRefusalsNameTheCauseAndOfferFixes(t *testing.T) {
	for _, c := range []struct{ expr, says, fixes string }{
		{"0 0 30 2 *", "day field, that date never comes", "0 0 L 2 *"},
		{"0 0 31 4 *", "never comes", "0 0 L 4 *"},
		{"*/90 * * * *", "minute field", "90m"},
		{"0 */36 * * *", "hour field", "36h"},
		{"0 15 10 ? * 6L", "Quartz", "0 15 10 ? * SATL|0 15 10 ? * FRIL"},
		{"0 30 17 ? * 2#3", "Quartz", "0 30 17 ? * TUE#3|0 30 17 ? * MON#3"},
		{"0 0 9 * * 1-7 2028", "Quartz", "0 0 9 * * MON-SUN 2028|0 0 9 * * SUN-SAT 2028"},
		{"0 0 9 ? * 1-7/3", "Quartz", "0 0 9 ? * MON,THU,SUN|0 0 9 ? * SUN,WED,SAT"},
		{"0 0 9 ? * 0", "Quartz", "0 0 9 ? * SUN"},
		{"0 12 * * ? 2026", "EventBridge", "0 0 12 * * * 2026"},
		{"0 12 * * ? *", "EventBridge", "0 12 * * *"},
		{"cron(15 10 ? * 2-6 *)", "EventBridge", "15 10 * * MON-FRI"},
		{"0 9 * * 1 2028", "seconds", "0 0 9 * * MON 2028"},
		{"rate(5 minutes)", "EventBridge", "5m"},
		{"@every 1h30m", "interval", "90m"},
		{"@every", "interval", ""},
		{"CRON_TZ=asia/tokyo 0 6 * * *", "timezone", "0 6 * * *Asia/Tokyo"},
		{"*/5 * * * * /usr/bin/backup --all", "crontab line", "*/5 * * * *"},
		{"17 * * * * root run-parts", "crontab line", "17 * * * *"},
		{"0 1 * * * php artisan", "crontab line", "0 1 * * *"},
		{"@daily ./rotate.sh", "crontab line", "@daily"},
		{"@daily 09:00", "midnight", "0 9 * * *"},
		{"@reboot", "event", ""},
		{"0 0 9 * * MO", "weekday field", ""},
		{"0 0 9 * * MON-", "weekday field", ""},
		{"0, 30 9 * * 1–5", "field", "0,30 9 * * 1-5"},
		{`"0 9 * * *"`, "minute field", "0 9 * * *"},
		{"0 24 * * *", "hour field, 24 is out of range; use 0–23", "0 0 * * *"},
		{"0 9 * *", "has 4", "0 9 * * *"},
		{"0 9 * 1- *", "month field", ""},
		{" ", "empty", ""},
		{strings.Repeat("1,", 2000), "longer than", ""},
	} {
		err := refusal(t, c.expr)
		var fixes []string
		for _, fix := range err.Fixes {
			fixes = append(fixes, fix.Expr+fix.Period+fix.Timezone)
		}
		if !strings.Contains(err.Message(), c.says) || strings.Join(fixes, "|") != c.fixes {
			t.Errorf("%.40q: %v\nwant %q and fixes %q", c.expr, err, c.says, c.fixes)
		}
	}
}

func TestKeyIgnoresSpellingOnly(t *testing.T) {
	var keys []string
	for _, same := range [][]string{
		{"@DAILY", "0 0 * * *", " 00\t0  ?  * *\r\n", "0 0 0 * * ? *", "0 0 1-31 * 5"},
		{"0 9 * * 6-7", "0 9 * * sunday,SAT"},
		{"0 */2 * * *"},
		{"0 0-23/2 * * *"},
		{"0 0 */2 * 1"},
		{"0 0 1-31/2 * 1"},
	} {
		key := must(Parse(same[0])).Key()
		if slices.Contains(keys, key) {
			t.Errorf("%q shares a key with another schedule", same[0])
		}
		keys = append(keys, key)
		for _, expr := range same {
			if must(Parse(expr)).Key() != key {
				t.Errorf("%q and %q differ", expr, same[0])
			}
		}
	}
}

func TestShortestGap(t *testing.T) {
	const day = 24 * time.Hour
	for expr, want := range map[string]time.Duration{
		"* * * * * *": time.Second, "*/45 * * * *": 15 * time.Minute, "0,59 0,23 * * *": time.Minute,
		"0 1,23 * * 1": 22 * time.Hour, "@daily": day, "0 0 * * 1,4": 3 * day, "@monthly": 28 * day, "0 0 29 2 *": 1461 * day,
	} {
		if got := must(Parse(expr)).ShortestGap(); got != want {
			t.Errorf("%q: got %v, want %v", expr, got, want)
		}
	}
}

func TestAdvice(t *testing.T) {
	for expr, uneven := range map[string]bool{
		"*/45 * * * *": true, "0 */7 * * *": true, "0 0 */2 * *": true, "0 0 1 */5 *": true,
		"*/15 * * * *": false, "0,45 * * * *": false, "0 0 1 */3 *": false, "0 9-17/5 * * *": false,
	} {
		if got := must(Parse(expr)).UnevenStep(); (got != "") != uneven {
			t.Errorf("%q: %q", expr, got)
		}
	}
	for expr, want := range map[string]int{
		"0 0 31 * *": 31, "0 0 15,30 * *": 30, "0 0 31W * *": 31,
		"0 0 31 1,3 *": 0, "0 0 28-31 * *": 0, "0 0 31,L * *": 0, "@daily": 0,
	} {
		if day, ok := must(Parse(expr)).SkipsShortMonths(); ok != (want > 0) || ok && day != want {
			t.Errorf("%q: got %d, %v", expr, day, ok)
		}
	}
	for expr, want := range map[string]string{
		"": "minute weekday", "0 9 *": "minute weekday", "0 0 9 * * *": "second weekday", "0 0 9 * * * 2": "second year", "@d": "macro macro",
	} {
		if help := FieldHelp(expr); help[0].Label+" "+help[len(help)-1].Label != want {
			t.Errorf("%q: %v", expr, help)
		}
	}
	for _, preset := range Presets() {
		if _, err := Parse(preset.Expr); err != nil {
			t.Errorf("%s: %v", preset.Label, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, row := range vectors(f, "invalid.jsonl") {
		f.Add(row.Expr)
	}
	for _, expr := range []string{"0 0 12 LW,L-3,15W JAN-mar/2 ? 2027", "TZ=UTC 1 2 3 4 5L", "cron(0 1 ? * 2#1 *)", "@every 1h"} {
		f.Add(expr)
	}
	f.Fuzz(func(t *testing.T, expr string) {
		FieldHelp(expr)
		e, err := Parse(expr)
		if err != nil {
			for _, fix := range refusal(t, expr).Fixes {
				if _, err := Parse(fix.Expr); fix.Period == "" && err != nil {
					t.Errorf("the fix %q is refused too: %v", fix.Expr, err)
				}
			}
			return
		}
		if _, ok := e.Next(time.Unix(-1, 0), time.UTC); !ok {
			t.Error("accepted, but never fires")
		}
		checkWords(t, expr)
		e.Builder()
	})
}
