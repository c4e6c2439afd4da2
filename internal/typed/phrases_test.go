package typed_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"belfry/internal/schedule"
	"belfry/internal/typed"
	"belfry/internal/typed/reading"
)

// onWednesday is 10:07:23 in Berlin.
var onWednesday = reading.Setting{Timezone: "Europe/Berlin", Now: time.Date(2027, 1, 13, 9, 7, 23, 0, time.UTC)}

// A labelled phrase is a line of testdata/phrases, whose README gives the forms of want.
type labelled struct{ text, want string }

func labelledPhrases(tb testing.TB, pattern string) (phrases []labelled) {
	tb.Helper()
	files, _ := filepath.Glob(filepath.Join("testdata", "phrases", pattern))
	for _, file := range files {
		content, err := os.ReadFile(file)
		if err != nil {
			tb.Fatal(err)
		}
		for line := range strings.Lines(string(content)) {
			text, want, _ := strings.Cut(strings.TrimSpace(line), " => ")
			phrases = append(phrases, labelled{text, want})
		}
	}
	if len(phrases) == 0 {
		tb.Fatalf("no phrases in %s", pattern)
	}
	return phrases
}

func TestPhrasesMeanWhatTheyAreLabelled(t *testing.T) {
	files, _ := filepath.Glob("testdata/phrases/*.txt")
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			phrases := labelledPhrases(t, filepath.Base(file))
			verdicts := map[string]int{}
			for _, phrase := range phrases {
				verdict, detail := judge(t, phrase)
				verdicts[verdict]++
				if detail != "" {
					t.Errorf("%s: %q: %s", verdict, phrase.text, detail)
				}
			}
			t.Log(len(phrases), verdicts)
		})
	}
}

func judge(t *testing.T, phrase labelled) (verdict, fault string) {
	read, err := typed.Read(phrase.text, onWednesday)
	refusal, refused := errors.AsType[*reading.Refusal](err)
	switch {
	case refused && phrase.want == "choose" && len(refusal.Readings) == 0:
		return "no choice", refusal.Message
	case refused && (phrase.want == "refuse" || phrase.want == "choose"):
		return "rightly refused", ""
	case refused:
		return "unread", refusal.Message
	case phrase.want == "refuse" || phrase.want == "choose":
		return "misread", read.Words
	}
	want, count := labelledRuns(t, phrase.want)
	if got := nextRuns(t, read.Trigger, onWednesday, count); !slices.Equal(got, want) {
		return "misread", fmt.Sprintf("%s: got %v, want %v", read.Words, got[:min(3, len(got))], want[:min(3, len(want))])
	}
	return "read", ""
}

// labelledRuns gives the runs of a label, and how many to compare.
func labelledRuns(t *testing.T, label string) (runs []string, count int) {
	if times, listed := strings.CutPrefix(label, "@ "); listed {
		times, goesOn := strings.CutSuffix(times, " ...")
		berlin, _ := time.LoadLocation(onWednesday.Timezone)
		for text := range strings.SplitSeq(times, ", ") {
			at, err := schedule.ParseTime(text, berlin)
			if err != nil {
				t.Fatal(err)
			}
			runs = append(runs, at.UTC().Format(time.RFC3339Nano))
		}
		if goesOn {
			return runs, len(runs)
		}
		return runs, len(runs) + 1
	}
	trigger := schedule.Trigger{Timezone: onWednesday.Timezone}
	for part := range strings.SplitSeq(label, " | ") {
		switch key, value, _ := strings.Cut(part, "="); key {
		case "zone":
			trigger.Timezone = value
		case "from":
			trigger.NotBefore = value
		case "until":
			trigger.NotAfter = value
		case "calendar":
			trigger.Calendar = value
		case "off":
			trigger.NonBusinessDay = value
		case "skip":
			trigger.SkipDates = strings.Fields(value)
		default:
			trigger.Rules = append(trigger.Rules, schedule.Rule{Kind: "cron", Expr: part})
		}
	}
	const compared = 150
	return nextRuns(t, trigger, onWednesday, compared), compared
}
