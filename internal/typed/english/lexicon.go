package english

import (
	"strings"
	"time"
)

// spellings lists, after each word that the grammar uses, the other ways of writing it.
const spellings = `every each ev evry
second seconds sec secs
minute minutes min mins
hour hours hr hrs
day days
week weeks wk wks
fortnight fortnights
month months month's mth mths mos
quarter quarters quarter's qtr
year years yr yrs annum
weekday weekdays wkday wkdays
weekend weekends
weeknight weeknights
workday workdays businessday businessdays workingday workingdays
holiday holidays
morning mornings
afternoon afternoons
evening evenings
night nights nite
noon midday noontime
tomorrow tmrw tmr
tonight tonite
yearly annually annual
through thru
until till til
starting start starts beginning begin begins commencing effective
ending end ends stopping stop stops finishing
except excluding exclude skipping skip omitting excl barring
other alternate alternating
last final
previous preceding prior
following subsequent
interval intervals
date dates
time times
run runs running occurrence occurrences repetitions executions iterations
repeat repeats repeating repeated recurring recurs recur
fall falls lands land
a an
and & + plus
at @
oclock o'clock
it it's its
that that's`

// compounds are written as two words, or with a hyphen, as often as not.
var compounds = map[[2]string]string{
	{"week", "day"}: "weekday", {"week", "ending"}: "weekend", {"week", "night"}: "weeknight",
	{"work", "day"}: "workday", {"working", "day"}: "workday", {"business", "day"}: "workday", {"biz", "day"}: "workday",
	{"banking", "day"}: "workday", {"trading", "day"}: "workday", {"calendar", "day"}: "day", {"calendar", "month"}: "month",
	{"calendar", "quarter"}: "quarter", {"calendar", "year"}: "year", {"mid", "day"}: "noon", {"mid", "night"}: "midnight",
	{"bi", "weekly"}: "biweekly", {"bi", "monthly"}: "bimonthly", {"bi", "yearly"}: "biannually", {"bi", "hourly"}: "bihourly",
	{"semi", "monthly"}: "semimonthly", {"semi", "yearly"}: "semiannually", {"half", "yearly"}: "semiannually",
	{"o", "clock"}: "oclock", {"every", "single"}: "every", {"time", "zone"}: "timezone",
}

const (
	numberNames = `zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
		seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety`
	// "second" is left a word, as it is also a unit.
	ordinalNames = `zeroth first - third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth
		fifteenth sixteenth seventeenth eighteenth nineteenth twentieth thirtieth fortieth fiftieth`
)

// lexicon gives the token for each known word in lower case.
var lexicon = buildLexicon()

func buildLexicon() map[string]token {
	words := map[string]token{}
	for line := range strings.Lines(spellings) {
		forms := strings.Fields(line)
		for _, form := range forms {
			words[form] = token{word: forms[0], plural: form != forms[0] && strings.HasSuffix(form, "s")}
		}
	}
	for kind, names := range map[tokenKind]string{numberToken: numberNames, ordinalToken: ordinalNames} {
		for i, name := range strings.Fields(names) {
			words[name] = token{kind: kind, word: name, n: max(i, (i-18)*10), spelled: true}
		}
	}
	delete(words, "-")
	addWeekdays(words)
	for month := time.January; month <= time.December; month++ {
		name := strings.ToLower(month.String())
		words[name[:3]] = token{kind: monthToken, word: name, n: int(month), short: true}
		words[name] = token{kind: monthToken, word: name, n: int(month)}
	}
	words["sept"] = words["sep"]
	return words
}

func addWeekdays(words map[string]token) {
	for day := time.Sunday; day <= time.Saturday; day++ {
		name := strings.ToLower(day.String())
		words[name] = token{kind: weekdayToken, word: name, n: int(day)}
		words[name[:2]] = token{kind: weekdayToken, word: name, n: int(day), short: true}
		words[name[:3]] = words[name[:2]]
		for _, plural := range []string{name + "s", name + "'s", name[:3] + "s"} {
			words[plural] = token{kind: weekdayToken, word: name, n: int(day), plural: true}
		}
	}
	for form, usual := range map[string]string{"tues": "tue", "weds": "wed", "thur": "thu", "thurs": "thu"} {
		words[form] = words[usual]
	}
}
