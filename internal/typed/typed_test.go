package typed_test

import (
	"errors"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"belfry/internal/calendar"
	"belfry/internal/schedule"
	"belfry/internal/typed"
	"belfry/internal/typed/reading"
)

func refusalOf(t *testing.T, text string) *reading.Refusal {
	t.Helper()
	read, err := typed.Read(text, onWednesday)
	refusal, ok := errors.AsType[*reading.Refusal](err)
	if !ok {
		t.Fatalf("%q reads as %q", text, read.Words)
	}
	return refusal
}

func TestARefusalNamesThePartAndTheCause(t *testing.T) {
	for _, row := range []struct{ text, part, cause string }{
		{"every day at 9am whenever possible", "whenever possible", "not understood"},
		{"every day at sunrise", "at sunrise", "a time on the clock"},
		{"every Moonday at 9am", "every Moonday", "not understood"},
		{"daily at 25:00", "25:00", "not a time of day"},
		{"on Monday 2 March 2027", "Monday 2 March 2027", "is a Tuesday"},
		{"yesterday at 5pm", "yesterday at 5pm", "has passed"},
		{"daily at 9am until 1 May 2020", "", "ended on 1 May 2020"},
		{strings.Repeat("every day ", 410), "", "4 KiB"},
		{" \n", "", "type a schedule"},
	} {
		if got := refusalOf(t, row.text); got.Part != row.part || !strings.Contains(got.Message, row.cause) {
			t.Errorf("%.40q blames %q: %s", row.text, got.Part, got.Message)
		}
	}
}

func TestAmbiguousTextOffersEachReading(t *testing.T) {
	for text, want := range map[string][]string{
		"biweekly":          {"Every 2 weeks on Monday at 00:00", "Every week on Monday and Thursday at 00:00"},
		"on 03/04 at 10:00": {"Once, on 3 April 2027 at 10:00", "Once, on 4 March 2027 at 10:00"},
		"every day at 5":    {"Every day at 05:00", "Every day at 17:00"},
		"on Friday at 4pm":  {"Once, on 15 January 2027 at 16:00", "Every week on Friday at 16:00"},
	} {
		var got []string
		for _, choice := range refusalOf(t, text).Readings {
			got = append(got, choice.Words)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q offers %q", text, got)
		}
	}
}

func TestWhatWasAssumedIsSaid(t *testing.T) {
	for text, want := range map[string]string{
		"every Monday":                  "midnight",
		"monthly at 9am":                "the 1st",
		"daily at 9":                    "09:00",
		"every 20 minutes 9 to 5":       "09:00 to 17:00",
		"daily at 9am EST":              "America/New_York",
		"daily at 9am from 8 March":     "8 March 2027",
		"monthly on the 31st at 9am":    "no day 31",
		"every other Friday at 5pm":     "15 January 2027",
		"every day at 09:00 Asia/Tokyo": "",
	} {
		read, err := typed.Read(text, onWednesday)
		if got := strings.Join(read.Assumed, " "); err != nil || !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%q assumes %q, with the error %v", text, got, err)
		}
	}
}

func TestAStoredCalendarCanBeNamed(t *testing.T) {
	setting := onWednesday
	setting.Calendar = func(name string) (*calendar.Calendar, bool) { return calendar.Default(), name == "head office" }
	read, err := typed.Read("every Head Office business day at 9am", setting)
	if err != nil || read.Trigger.Calendar != "head office" || read.Trigger.NonBusinessDay != "skip" {
		t.Errorf("got %+v, %v", read.Trigger, err)
	}
}

func TestUntidyTextReadsAsCleanText(t *testing.T) {
	for _, phrase := range labelledPhrases(t, "everyday.txt") {
		want, err := typed.Read(phrase.text, onWednesday)
		if err != nil || want.Notation != "English" {
			continue
		}
		odd := strings.NewReplacer(" ", "\u00a0\t", "-", "–", "'", "’").Replace(phrase.text)
		for _, text := range []string{"\ufeff " + odd + "\r\n", "“" + phrase.text + "”", strings.ReplaceAll(phrase.text, "day", "DAY")} {
			if got, err := typed.Read(text, onWednesday); err != nil || got.Words != want.Words {
				t.Errorf("%q reads as %q, with the error %v", text, got.Words, err)
			}
		}
	}
}

func TestAWordThatIsNotUsedRefusesTheText(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 5))
	for _, phrase := range labelledPhrases(t, "*.txt") {
		words := strings.Fields(phrase.text)
		text := strings.Join(slices.Insert(words, random.IntN(len(words)+1), "zebra"), " ")
		if read, err := typed.Read(text, onWednesday); err == nil {
			t.Errorf("%q reads as %q", text, read.Words)
		}
	}
}

func TestCompletionsContinueTheTextAndRead(t *testing.T) {
	for text, first := range map[string]string{
		"":                   "every day at 9am",
		"ev":                 "every day at 9am",
		"every Thu":          "every Thursday",
		"every 5 min":        "every 5 minutes",
		"weekdays at":        "weekdays at 9am",
		"every hour exc":     "every hour except weekends",
		"every hour from 9":  "every hour from 9am to 5pm",
		"Last business d":    "Last business day of each month at 5pm",
		"every Tuesday ":     "every Tuesday at 9am",
		"daily at 9am in Ne": "daily at 9am in New York",
	} {
		completions := typed.Complete(text, onWednesday)
		if len(completions) == 0 || completions[0] != first {
			t.Errorf("%q is completed as %q", text, completions)
		}
		for _, completion := range completions {
			if _, err := typed.Read(completion, onWednesday); err != nil || !strings.HasPrefix(completion, text) {
				t.Errorf("%q is completed as %q: %v", text, completion, err)
			}
		}
	}
	if got := typed.Complete("zebra crossing", onWednesday); got != nil {
		t.Errorf("nonsense is completed as %q", got)
	}
}

func TestCompletionsDoNotSayAThingTwice(t *testing.T) {
	for text, unwanted := range map[string]string{
		"every other Friday at 5pm from 22 Jan":      "at 9am|on weekdays|9am to 5pm|except weekends",
		"last business day of each quarter at 16:00": "9am|on business days|from tomorrow",
		"every Saturday at 3am":                      "of each month|on weekends|on the 1st",
		"every day at":                               "on the|between",
	} {
		completions := typed.Complete(text, onWednesday)
		if len(completions) == 0 || slices.ContainsFunc(completions, regexp.MustCompile(unwanted).MatchString) {
			t.Errorf("%q is completed as %q", text, completions)
		}
	}
}

func TestWhatIsAssumedIsSaidAndNoMore(t *testing.T) {
	for text, want := range map[string][]string{
		"last business day of each month at 16:00":            {reading.NoCalendar},
		"on the 25th at 09:00 or the previous business day":   {reading.NoCalendar},
		"last UK business day of each month at 16:00":         nil,
		"every 3 hours starting at 1am":                       nil,
		"every 2 weeks on Monday at 9am starting 20 Jan 2027": {"The weeks count from the one that holds Wednesday 20 January 2027."},
	} {
		read, err := typed.Read(text, onWednesday)
		if err != nil || !slices.Equal(read.Assumed, want) {
			t.Errorf("%q assumes %q, %v", text, read.Assumed, err)
		}
	}
}

func TestLongRunsAreWordedAsRanges(t *testing.T) {
	for text, want := range map[string]string{
		"daily at 9am except in August":             "Every day at 09:00, only in September to July",
		"daily at 9am from November to February":    "Every day at 09:00, only in November to February",
		"daily at 5am except the 1st of the month":  "Every month on the 2nd to 31st at 05:00",
		"on the 1st, 10th-15th and last day at 5am": "Every month on the 1st, 10th to 15th and last day at 05:00",
	} {
		for _, said := range []string{text, want} {
			if read, err := typed.Read(said, onWednesday); err != nil || read.Words != want {
				t.Errorf("%q reads as %q, %v", said, read.Words, err)
			}
		}
	}
}

func TestTheManualsEnglishExamplesHold(t *testing.T) {
	page, err := os.ReadFile("../../docs/typing.md")
	if err != nil {
		t.Fatal(err)
	}
	_, section, _ := strings.Cut(string(page), "## English\n")
	section, _, _ = strings.Cut(section, "\n## ")
	code := regexp.MustCompile("`([^`]+)`")
	checked := map[string]int{}
	for table := range strings.SplitSeq(section, "\n\n") {
		heading, rows, _ := strings.Cut(strings.TrimPrefix(table, "| "), " |")
		for row := range strings.Lines(rows) {
			for _, example := range code.FindAllStringSubmatch(row, -1) {
				checked[heading]++
				read, err := typed.Read(example[1], onWednesday)
				switch {
				case heading == "you type" && (err != nil || !strings.Contains(row, "| "+read.Words+" |")), heading == "to say" && err != nil:
					t.Errorf("%q reads as %q, with the error %v", example[1], read.Words, err)
				case heading == "it offers a choice for" && len(refusalOf(t, example[1]).Readings) < 2:
					t.Errorf("%q offers no choice", example[1])
				}
			}
		}
	}
	if checked["you type"] == 0 || checked["to say"] == 0 || checked["it offers a choice for"] == 0 {
		t.Errorf("a table was not found: %v", checked)
	}
}

// checkAnswer holds any text to a refusal with a message, or a trigger that compiles.
func checkAnswer(t *testing.T, text string) {
	defer func() {
		if t.Failed() {
			t.Logf("the text is %q", text)
		}
	}()
	read, err := typed.Read(text, onWednesday)
	if refusal, ok := errors.AsType[*reading.Refusal](err); ok {
		if refusal.Message == "" || strings.Contains(refusal.Message, "%!") && !strings.Contains(text, "%") {
			t.Errorf("%q is refused with %q", text, refusal.Message)
		}
		return
	}
	if _, problems := schedule.Compile(read.Trigger, onWednesday.Env()); err != nil || problems != nil || read.Words == "" {
		t.Errorf("%q gives %+v, %v, %v", text, read, err, problems)
	}
}

// spliced joins the start of one phrase, a word of another and the end of a third.
func spliced(phrases []labelled, random *rand.Rand) string {
	var words []string
	for range 1 + random.IntN(4) {
		fields := strings.Fields(phrases[random.IntN(len(phrases))].text)
		start := random.IntN(2) * random.IntN(len(fields))
		words = append(words, fields[start:len(fields)-random.IntN(2)*random.IntN(len(fields)-start)]...)
		if random.IntN(3) == 0 {
			words = append(words, []string{"and", ",", ";", "except", "0", "999999999999"}[random.IntN(6)])
		}
	}
	return strings.Join(words, " ")
}

func FuzzSplicedPhrases(f *testing.F) {
	phrases := labelledPhrases(f, "*.txt")
	f.Add(uint64(1))
	f.Add(uint64(2))
	f.Fuzz(func(t *testing.T, seed uint64) {
		random := rand.New(rand.NewPCG(seed, 0))
		for range 500 {
			checkAnswer(t, spliced(phrases, random))
		}
	})
}

func FuzzReadEnglish(f *testing.F) {
	for _, phrase := range labelledPhrases(f, "everyday.txt") {
		f.Add(phrase.text)
	}
	f.Fuzz(checkAnswer)
}

func BenchmarkReadAPhrase(b *testing.B) {
	phrases := labelledPhrases(b, "*.txt")
	for i := 0; b.Loop(); i++ {
		_, _ = typed.Read(phrases[i%len(phrases)].text, onWednesday)
	}
}

func BenchmarkComplete(b *testing.B) {
	for b.Loop() {
		typed.Complete("every weekday at 9am e", onWednesday)
	}
}

func BenchmarkReadTheLongestText(b *testing.B) {
	for _, piece := range []string{"1,", "1st,", "mon ", "9am,", "1 jan,", "a ", "(", "except mon ", "every second from 9 to 5;", "at 5 on 1/2 and ", "please "} {
		text := strings.Repeat(piece, typed.MaxBytes/len(piece))
		b.Run(piece, func(b *testing.B) {
			for b.Loop() {
				_, _ = typed.Read(text, onWednesday)
			}
		})
	}
}
