package expression_test

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/expr-lang/expr/builtin"

	"belfry/internal/expression"
	"belfry/internal/zone"
)

// at evaluates in a zone, at noon on Wednesday 31 March 2027. $.v hides a value's type from the check before a run.
func at(t testing.TB, zoneName, source string) (string, error) {
	t.Helper()
	location, err := zone.Load(zoneName)
	if err != nil {
		t.Fatal(err)
	}
	root, err := expression.FromJSON([]byte(`{"v": {"null": null, "yes": true, "int": 7, "float": 2.5, "huge": 123456789012345678901234,
		"text": "Müller", "list": [3, 1, 2], "map": {"b": 2, "a": 1, "c": 3}, "stamp": "2027-03-29T08:00:00+02:00", "tiny": 1e-7, "vast": 1.5e22}}`))
	if err != nil {
		t.Fatal(err)
	}
	template, err := expression.ParseTemplate("{{ " + source + " }}")
	if err != nil {
		return "", err
	}
	return template.Text(&expression.Scope{Root: root.(map[string]any), Now: time.Date(2027, 3, 31, 12, 0, 0, 0, location)})
}

// gives reads lines of "expression => value", or "expression !! part of the error", and works them out in Berlin.
func gives(t *testing.T, lines string) {
	t.Helper()
	for line := range strings.Lines(strings.TrimSpace(lines)) {
		line = strings.TrimSpace(line)
		if source, want, ok := strings.Cut(line, " !! "); ok {
			if got, err := at(t, "Europe/Berlin", source); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s\n got %q, %v\nwant the error %q", source, got, err, want)
			}
			continue
		}
		source, want, _ := strings.Cut(line, " => ")
		if got, err := at(t, "Europe/Berlin", source); got != want || err != nil {
			t.Errorf("%s\n got %q, %v\nwant %q", source, got, err, want)
		}
	}
}

func TestDateReadsEverydayTimestamps(t *testing.T) {
	for _, written := range []string{
		`"2027-03-31T10:00:00"`, `"2027-03-31T10:00"`, `"2027-03-31 10:00"`, `" 2027-03-31  10:00:00\n"`, `"2027-03-31t08:00:00z"`,
		`"2027-03-31T10:00:00.000000"`, `"2027-03-31T08:00:00.000Z"`, `"2027-03-31T10:00:00+0200"`, `"2027-03-31 08:00:00+00"`,
		`"2027-03-31 13:30:00 +05:30"`, `"2027-03-31T04:30:00-03:30"`, `"2027-03-31 08:00:00 UTC"`, `"2027-03-31 08:00:00 +0000 UTC"`,
		`"2027-03-31T10:00+02:00[Europe/Berlin]"`, `"2027/3/31 10:00"`, `"20270331T080000Z"`, `"20270331100000"`,
		`"Wed, 31 Mar 2027 08:00:00 GMT"`, `"Wed, 31 Mar 2027 04:00:00 -0400 (EDT)"`, `"Wed, 31 Mar 2027 01:00:00 PDT"`,
		`"Wednesday, 31-Mar-27 08:00:00 UTC"`, `"31 Mar 27 10:00 CEST"`, `"Wed Mar 31 08:00:00 UTC 2027"`, `"Wed Mar 31 08:00:00 +0000 2027"`,
		`"Wed Mar 31 2027 10:00:00 GMT+0200 (Central European Summer Time)"`, `"31/Mar/2027:08:00:00 +0000"`,
		`"March 31st 2027, 10:00:00 am"`, `"31 march 2027 at 10am"`, `"10:00"`,
		`1806480000`, `"1806480000"`, `1806480000000`, `1806480000000000`, `1806480000000000000`, `1806480000.0`, `date(1806480000)`,
		`"31.03.2027 10:00", "DD.MM.YYYY HH:mm"`, `"03/31/27 04", "%m/%d/%y %H", "America/New_York"`, `"2027-03-31 17:00", "Asia/Tokyo"`,
		`"2027-03-31T08:00:00Z", "YYYY-MM-DDTHH:mm:ssZ"`, `"2027-03-31T08:00:00Z", "2006-01-02T15:04:05Z"`,
		`"31 2027 03 04 EDT", "02 2006 01 15 MST"`, `timezone("UTC"), "2027-03-31 08:00"`,
	} {
		gives(t, "date("+written+").UTC() => 2027-03-31T08:00:00Z")
	}
	gives(t, `
		date("2027-03-31") => 2027-03-31T00:00:00+02:00
		date(20270331) => 2027-03-31T00:00:00+02:00
		date("1950-06-01").Year() => 1950
		date(0) => 1970-01-01T01:00:00+01:00
		date(1806480000.25) => 2027-03-31T10:00:00.250+02:00
		date("2027-03-31T10:00:00-04:00") => 2027-03-31T10:00:00-04:00
		date("2027-03-31T10:00:00-04:00").Local() => 2027-03-31T16:00:00+02:00
		date("2027-03-28 02:30") => 2027-03-28T03:00:00+02:00
		date("2027-10-31 02:30") => 2027-10-31T02:30:00+02:00
		date("2027-10-31 02:30 CET") => 2027-10-31T02:30:00+01:00
		date("03/04/2027") !! day or its month first
		date("2027-02-30") !! is not a date
		date("2027") !! is not a date
		date("") !! is not a date
		date("2027-03-31 10:00 IST") !! not a zone that means one thing
		date("2027-03-31 10:00+25:00") !! not an offset
		date($.v.null) !! not null
		date($.v.huge) !! years 0 to 9999
		date("x", "DD.MM.YYYY") !! does not fit the pattern`)
}

func TestDaysKeepTheTimeOfDayAcrossAClockChange(t *testing.T) {
	gives(t, `
		date($.v.stamp).AddDate(0, 0, -14) => 2027-03-15T08:00:00+01:00
		date($.v.stamp) - duration("14d") => 2027-03-15T08:00:00+01:00
		date($.v.stamp) - 2 * duration("1w") => 2027-03-15T08:00:00+01:00
		$.v.stamp.Add(duration("-2 weeks")) => 2027-03-15T08:00:00+01:00
		$.v.stamp - duration(string(duration("14d"))) => 2027-03-15T08:00:00+01:00
		date($.v.stamp) - duration("336h") => 2027-03-15T07:00:00+01:00
		date("2027-03-27 02:30") + duration("1d") => 2027-03-28T03:00:00+02:00
		date("2027-03-27 08:00") + duration("1.5d") => 2027-03-28T20:00:00+02:00
		now().AddDate(0, -1, 0) => 2027-02-28T12:00:00+01:00
		now().AddDate(0, -1, 1 - now().Day()) => 2027-02-01T12:00:00+01:00
		now().AddDate(0, 0, 1) => 2027-04-01T12:00:00+02:00
		date("2028-02-29").AddDate(1, 0, 0) => 2029-02-28T00:00:00+01:00
		now().AddDate(0, 0, -ceil($.v.float)).Day() => 28
		date("2027-03-28 12:00").Truncate(duration("1d")) => 2027-03-28T00:00:00+01:00
		date("2027-10-31T02:40:00+01:00").Truncate(duration("1h")) => 2027-10-31T02:00:00+01:00
		date("2027-03-27T10:00:00-04:00") + duration("2d") => 2027-03-29T10:00:00-04:00
		date("0001-01-01T00:00:00Z").AddDate(0, 0, 1) => 0001-01-02T00:00:00Z
		date("9999-07-01").AddDate(0, 0, 1) => 9999-07-02T00:00:00+02:00
		now().AddDate(9000, 0, 0) !! years 0 to 9999`)
	// In winter, London's planned times end in Z.
	if got, err := at(t, "Europe/London", `date("2027-03-22T08:00:00Z").AddDate(0, 0, 14)`); got != "2027-04-05T08:00:00+01:00" {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestTimesAndDurations(t *testing.T) {
	gives(t, `
		map(["1y", "1M", "1mo", "2w", "1d12h", "90 minutes", "1H30M", "-1h", "1800000ms"], duration(#).Hours()) => [8760,720,720,336,36,1.5,1.5,-1,0.5]
		[duration("1d") == duration("24h"), duration("1d") / duration("1h"), duration("1h") * 1.5, duration("1d") / 2] => [true,24,"1h30m0s","12h0m0s"]
		[now().Month(), now().Month() == 3, now().Month() == "March", now().Month() + 1, int(now().Weekday())] => ["March",true,true,4,3]
		[now().Weekday() in [1, 2, 3], now().Weekday() in ["Saturday"], now().ISOWeek(), now().Unix() % 60] => [true,false,13,0]
		[$.v.stamp < now(), date($.v.stamp) == $.v.stamp, (now() - $.v.stamp).Hours()] => [true,true,52]
		$.v.stamp < "2027-03-29T07:00:00Z" => true
		max($.v.stamp, "2027-03-29T07:00:00Z") => 2027-03-29T07:00:00Z
		let tokyo = timezone("Asia/Tokyo"); [now(tokyo).Hour(), now().In("UTC").Hour(), tokyo] => [19,10,"Asia/Tokyo"]
		[string(now()), toJSON(duration("1h")), urlEncode(duration("1h"))] => ["2027-03-31T12:00:00+02:00","\"1h0m0s\"","1h0m0s"]
		$.v.null?.Format("YYYY") ?? "never" => never
		duration("3q") !! not a unit of time
		duration(5) !! needs a duration, not a number
		duration("100y") * 5 !! 290 years
		now().format("YYYY") !! write Format
		$.v.text.split(",") !! is a function, not a method`)
}

func TestPatternsGiveTheTimeOrAnError(t *testing.T) {
	const sunday = `date("2027-03-07 15:04:09.120").Format`
	for pattern, result := range map[string]string{
		"YYYY-MM-DD": "=> 2027-03-07", "yyyy-MM-dd'T'HH:mm:ss.SSSXXX": "=> 2027-03-07T15:04:09.120+01:00", "YYYYMMDD_HHmmss": "=> 20270307_150409",
		"dddd, MMMM Do YYYY [at] h:mm a": "=> Sunday, March 7th 2027 at 3:04 pm", "YYYY-MM-01": "=> 2027-03-01", "D.M.YY": "=> 7.3.27",
		"YYYY-MM-DDT23:59:59": "=> 2027-03-07T23:59:59", "GGGG-[W]WW [Q]Q": "=> 2027-W09 Q1", "YYYY年M月D日": "=> 2027年3月7日",
		"%Y-%m-%d %H:%M:%S %z": "=> 2027-03-07 15:04:09 +0100", "backup-1-%F.tar": "=> backup-1-2027-03-07.tar", "%-d %b, %u, 100%%": "=> 7 Mar, 7, 100%",
		"2006-01-02": "=> 2027-03-07", "Mon 2 Jan, 3:04PM": "=> Sun 7 Mar, 3:04PM", "01": "=> 03", "20060102-150405": "=> 20270307-150409",
		"2006-01-02T15:04:05.000Z07:00": "=> 2027-03-07T15:04:09.120+01:00", "2006-01-02T00:00:00": "=> 2027-03-07T00:00:00",
		"2006-01-02T15:04:05Z": "=> 2027-03-07T14:04:09Z", "%FT%TZ": "=> 2027-03-07T14:04:09Z", "YYYY-MM-DDTHH:mm:ss[Z]": "=> 2027-03-07T14:04:09Z",
		"yyyy-mm-dd": "!! the month is MM", "mm/dd/yyyy": "!! the month is MM", "HH:MM": "!! minutes are mm", "hh:mm": "!! HH counts to 23",
		"Y-m-d": "!! Y stands for nothing", "ISO": "!! stands for nothing", "%Q": "!! %Q is not known", "": "!! no part of a time", "00": "!! no part of a time",
		"2027-03-31": "!! has no 2027", "2006-01-02T23:59:59": "!! has no 23", "2006-01-01": "!! YYYY-MM-01", "2006-MM-DD": "!! mixes",
	} {
		gives(t, sunday+`("`+pattern+`") `+result)
	}
	if _, err := expression.Compile(`date($.fire.scheduledAt).Format("yyyy-mm-dd")`); err == nil {
		t.Error("a wrong pattern is found only in a run")
	}
}

func TestNumbersNeverGetAnExponent(t *testing.T) {
	for number, want := range map[string]string{
		"12345678.9": "12345678.9", "$.v.tiny": "0.0000001", "-$.v.tiny": "-0.0000001", "$.v.vast": "15000000000000000000000", "3e7": "30000000",
		"round(21000000.4)": "21000000", "10 ** 21": "1000000000000000000000", "$.v.huge": "123456789012345678901234",
	} {
		for _, form := range []string{
			"N", "string(N)", `"" + string(N)`, "join([N])", "toJSON(N)", "urlEncode(N)", "string([N])[1:-1]",
			"keys(fromPairs([[N, 1]]))[0]", "keys(groupBy([1], N))[0]", `trim(toJSON([N]), "[] \n")`,
		} {
			gives(t, regexp.MustCompile(`\bN\b`).ReplaceAllLiteralString(form, number)+" => "+want)
		}
	}
	gives(t, `["1e+21 \" 1e-7]", $.v.tiny] => ["1e+21 \" 1e-7]",0.0000001]`)
}

func TestArithmeticIsRightForMoneyAndLongNumbers(t *testing.T) {
	gives(t, `
		[0.1 + 0.2, 19.99 * 100, int(19.99 * 100), sum([0.1, 0.2]) == 0.3, 1 / 3 * 3, round(1.005, 2), 0.3 / 0.1] => [0.3,1999,1999,true,1,1.01,3]
		[9223372036854775807 + 1, 3 ** 39, 9007199254740993 / 1, $.v.huge + 1] => [9223372036854775808,4052555153018976267,9007199254740993,123456789012345678901235]
		[$.v.huge > 1, $.v.huge % 10, type($.v.huge), int(string($.v.huge)) == $.v.huge, $.v.huge + 1 == $.v.huge] => [true,4,"int",true,false]
		[round($.v.float) % 2, $.v.float % 2, -7 % 3, abs(-2.5), floor(-0.5), ceil(-0.5), 2 ** -1, 4 ** 0.5] => [1,0.5,-1,2.5,-1,0,0.5,2]
		[int("42\n"), int("09"), int("3.7"), float(" 1.50 "), float("1e3")] => [42,9,3,1.5,1000]
		[mean([]), median([]), max([]), mean(1, 2), median([4, 1, 2, 9]), min($.v.list, 0.5), sum([])] => [null,null,null,1.5,3,0.5,0]
		1 / ($.v.int - 7) > 5 !! division by zero
		$.v.int % 0 !! division by zero
		float("1,5") !! "1,5" is not a number
		float("NaN") !! is not a number
		max(["9", "10"]) !! read numbers with float()
		"Total: " + $.v.int !! make text with string()
		len($.v.huge) !! not a number`)
}

func TestListsMapsAndText(t *testing.T) {
	gives(t, `
		[toPairs($.v.map)[0][0], keys($.v.map), values($.v.map), fromPairs(toPairs($.v.map)).b] => ["a",["a","b","c"],[1,2,3],2]
		[sort($.v.list)[0], reverse(1..3)[0], split("a,b", ",")[-1], merge($.v.map, {a: 9}).a, groupBy($.v.list, # / 2 > 1)[true]] => [1,3,"b",9,[3]]
		toJSON(groupBy([1], "k")) | fromJSON() => {"k":[1]}
		[merge($.v.map, {}) == $.v.map, 1..2 == [1, 2.0], 1 in groupBy([0], 1), 2 in 1..3, uniq([1, 2 / 2]), concat([], [])] => [true,true,true,true,[1],[]]
		sortBy(1..20, # % 2) => [2,4,6,8,10,12,14,16,18,20,1,3,5,7,9,11,13,15,17,19]
		[sortBy($.v.list, #, "desc"), sort([$.v.huge, 1])[0], sum($.v.list, # * 2), flatten([nil, [1, [2]]])] => [[3,2,1],1,12,[null,1,2]]
		[$.v.text[0:2], $.v.text[1], first($.v.text), last($.v.text), get($.v.text, 1), $.v.text[indexOf($.v.text, "l"):]] => ["Mü","ü","M","r","ü","ller"]
		[string(nil), string($.v.list), join([1, nil, "a", true], ",")] => ["","[3,1,2]","1,,a,true"]
		[fromBase64("w7w"), fromBase64("Pz8_\n"), $.v.null?.[0:1], $.v.null contains "a"] => ["ü","???",null,false]
		fromBase64("/w==") !! not UTF-8 text
		sort($.v.map) !! sort() needs a list, not a map of 3
		filter($.v.text, true) !! filter() needs a list, not text
		upper($.v.null) !! upper() needs text, not null
		"a" in $.v.text !! use contains
		len !! is a function`)
}

var goWords = regexp.MustCompile(`interface|float64|\bint\d*\b[^(]|\bbool\b|\bstring\b[^(]|<nil>|\[\]|\bmap\[|reflect|runtime|\*?\b(time|json|expression|ast)\.\w|func\(|%!`)

func checkWording(t *testing.T, source string) {
	t.Helper()
	_, err := at(t, "UTC", source)
	if err == nil {
		return
	}
	if message, _, _ := strings.Cut(err.Error(), " (in "); goWords.MatchString(strings.ReplaceAll(message, "$.v.", "path_")) || strings.Contains(message, "is not a function") {
		t.Errorf("%s: %s", source, message)
	}
}

func TestMistakesThatNeedNoRunAreFoundBeforeOne(t *testing.T) {
	for _, source := range []string{`"Orders: " + len($.list)`, `now() - 1`, `upper(5)`, `duration("3q")`, `timezone("Mars")`, `$.a.Frmat("YYYY")`, `nope(1)`} {
		if _, err := expression.Compile(source); err == nil {
			t.Errorf("%s is accepted", source)
		}
	}
}

func TestNoMessageShowsAGoType(t *testing.T) {
	values := []string{
		"$.v.null", "$.v.yes", "$.v.int", "$.v.float", "$.v.huge", "$.v.text", "$.v.list", "$.v.map",
		"nil", "-1", "2.5", `"a"`, "[nil, 1]", "{a: 1}", "now()", `duration("1d")`, `timezone("UTC")`,
	}
	var forms []string
	for _, name := range append([]string{"urlEncode"}, builtin.Names...) {
		forms = append(forms, name+"(A)", name+"(A, B)")
	}
	for operator := range strings.FieldsSeq("+ - * / % ** == < in && ?? .. contains matches") {
		forms = append(forms, "A "+operator+" B")
	}
	forms = append(forms, "-(A)", "!(A)", "(A)[B]", "(A)[B:]", "(A).a", "A ? 1 : 2", "{(A): 1}", "(A).Format(B)", "(A).Add(B)", "(A).Round(B)", "(A).Hours()")
	placeholder := regexp.MustCompile(`\b[AB]\b`)
	for _, form := range forms {
		for _, a := range values {
			for _, b := range []string{"$.v.null", "$.v.int", "$.v.huge", "$.v.text", "$.v.list", "nil", "now()"} {
				checkWording(t, placeholder.ReplaceAllStringFunc(form, func(name string) string { return map[string]string{"A": a, "B": b}[name] }))
				if len(placeholder.FindAllString(form, 2)) == 1 {
					break
				}
			}
		}
	}
}

func FuzzTimesPatternsAndDurations(f *testing.F) {
	for _, seed := range []string{"2027-03-31T10:00:00+02:00", "Wed, 31 Mar 2027 08:00:00 GMT", "1806480000.5", "YYYY-MM-DD [at] h a", "%F %-d", "15%3A04", "-1.5d 2h"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		scope := &expression.Scope{Root: map[string]any{"text": text}, Now: time.Date(2027, 3, 31, 12, 0, 0, 0, time.UTC)}
		for _, source := range []string{"date($.text)", "now().Format($.text)", `date("2027", $.text)`, "now() + duration($.text)", "float($.text)"} {
			e, err := expression.Compile(source)
			if err != nil {
				t.Fatal(err)
			}
			if _, err := e.Eval(scope); err != nil && strings.HasPrefix(err.Error(), "runtime error") {
				t.Errorf("%s: %v", source, err)
			}
		}
	})
}
