package expression_test

import (
	"encoding/csv"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"belfry/internal/expression"
)

// work evaluates source with $.text, and with a query whose rows are a table or, as after a restart, a list.
func work(t *testing.T, source, text string, packed bool) (string, error) {
	t.Helper()
	columns := []string{"name", "id", "amount"}
	table := expression.NewTable(columns, 2, slices.Values([][]any{
		{"Zoë", 9007199254740993, expression.ExactNumber("-19.90")},
		{"=1+1", nil, expression.ExactNumber("12345678901234567890.123456789")},
	}))
	var rows any = table.List()
	if packed {
		rows = table
	}
	s := scope(t)
	s.Root["text"] = text
	s.Root["steps"] = map[string]any{"q": map[string]any{"rows": rows}}
	s.Columns = []expression.ColumnOrder{{Step: "q", Names: columns}, {Step: "other", Names: []string{"id", "name", "amount"}}}
	template, err := expression.ParseTemplate("{{ " + source + " }}")
	if err != nil {
		return "", err
	}
	return template.Text(s)
}

func expectAll(t *testing.T, cases map[string]string) {
	t.Helper()
	for source, want := range cases {
		for _, packed := range []bool{true, false} {
			if got, err := work(t, source, "", packed); got != want || err != nil {
				t.Errorf("%s\n got %q, %v\nwant %q", source, got, err, want)
			}
		}
	}
}

func TestTheEditorsExamplesAreTrue(t *testing.T) {
	for _, help := range expression.Helps {
		source := help.Example
		if source == "" {
			source = help.Name + "()"
		}
		got, err := work(t, source, "", false)
		if err != nil || help.Gives != "" && got != help.Gives || !strings.Contains(source, help.Name+"(") {
			t.Errorf("%s gives %q, %v", source, got, err)
		}
	}
}

func TestCSVKeepsColumnsInOrderAndValuesExact(t *testing.T) {
	expectAll(t, map[string]string{
		`toCSV($.steps.q.rows)`:                                        "name,id,amount\nZoë,9007199254740993,-19.90\n'=1+1,,12345678901234567890.123456789\n",
		`$.steps.q.rows | filter(.amount < 0) | toCSV()`:               "name,id,amount\nZoë,9007199254740993,-19.90\n",
		`toCSV(filter($.steps.q.rows, false), {separator: ";"})`:       "name;id;amount\n",
		`toCSV($.steps.q.rows, ["id"])`:                                "id\n9007199254740993\n\"\"\n",
		`toCSV(map($.steps.q.rows[:1], ({Who: .name, Due: .amount})))`: "Who,Due\nZoë,-19.90\n",
		`toCSV(map($.steps.q.rows[:1], merge(#, {checked: true})))`:    "name,id,amount,checked\nZoë,9007199254740993,-19.90,true\n",
		`toCSV(fromCSV("z,a\n1,2"))`:                                   "z,a\n1,2\n",
		`toCSV(fromJSON("[{\"b\":1},{\"a\":[2,3]}]"))`:                 "a,b\n,1\n\"[2,3]\",\n",
		`toCSV([[1, ""], [nil, "a\"b\nc"]], {columns: ["x", "y"]})`:    "x,y\n1,\"\"\n,\"a\"\"b\nc\"\n",
		`toCSV([{a: "=1"}], {escape: false, header: false})`:           "=1\n",
		`toCSV([["-5", "-1,234.50", -5, "-5+cmd", "+1", " @a", "-"]])`: "-5,\"-1,234.50\",-5,'-5+cmd,'+1,' @a,'-\n",
		`toCSV([{"=h": "a;=b"}])`:                                      "'=h\n\"a;=b\"\n",
		`toCSV([])`:                                                    "",
		`[len($.steps.q.rows), $.steps.q.rows[0].name]`:                `[2,"Zoë"]`,
		`$.steps.q.rows == ($.steps.q.rows ?? [])`:                     "true",
	})
}

func TestDecimalsAreNumbersThatKeepTheirDigits(t *testing.T) {
	const short, long = "$.steps.q.rows[0].amount", "$.steps.q.rows[1].amount"
	expectAll(t, map[string]string{
		short:                           "-19.90",
		"sum($.steps.q.rows, .id ?? 0)": "9007199254740993",
		"[" + short + " == -19.9, " + short + "]": "[true,-19.90]",
		short + " * 100":                             "-1990",
		"sum($.steps.q.rows, .amount)":               "12345678901234567870.223456789",
		long + " < " + long + " + 0.000000001":       "true",
		"[floor(" + long + "), ceil(-" + long + ")]": "[12345678901234567890,-12345678901234567890]",
		"round(" + long + ", 4)":                     "12345678901234567890.1235",
		"formatNumber(" + short + ")":                "-19.90",
		"formatNumber(" + long + ", 2)":              "12,345,678,901,234,567,890.12",
	})
	const stored = `[1.50,0.1,100,1e+400,0.30000000000000004,12345678901234567890.5]`
	value, err := expression.FromExactJSON([]byte(stored))
	if got := expression.Text(value); got != stored || err != nil {
		t.Errorf("read back as %s, %v", got, err)
	}
}

func TestCSVIsReadAsPeopleSaveIt(t *testing.T) {
	const want = `[{"id":"007","name":"Ames, Zoë","size":"5\""},{"id":"2","name":"Bo","size":""}]`
	for name, text := range map[string]string{
		"clean":             "id,name,size\n007,\"Ames, Zoë\",\"5\"\"\"\n2,Bo,\n",
		"Excel":             "\ufeffid,name,size\r\n007,\"Ames, Zoë\",\"5\"\"\"\r\n2,Bo,\r\n,,\r\n",
		"old Mac":           "id,name,size\r007,\"Ames, Zoë\",5\"\r2,Bo,",
		"semicolons":        "id;name;size\n007;Ames, Zoë;5\"\n2;Bo;\n",
		"tabs":              "id\tname\tsize\n007\tAmes, Zoë\t5\"\n2\tBo\t\n",
		"declared":          "sep=|\nid|name|size\n007|Ames, Zoë|5\"\n2|Bo|\n",
		"typed":             "\nid , name , size\n007, \"Ames, Zoë\" , 5\"\n   \n2, Bo ,\n\n",
		"an empty column":   "id,name,size,\n007,\"Ames, Zoë\",5\",\n2,Bo,,\n",
		"a title":           "Orders,,\n,,\nid,name,size\n007,\"Ames, Zoë\",5\"\n2,Bo,\n",
		"a title with more": "Orders, by id\nMarch\n\nid;name;size\n007;Ames, Zoë;5\"\n2;Bo;\n",
	} {
		if got, err := work(t, "fromCSV($.text)", text, false); got != want || err != nil {
			t.Errorf("%s: got %s, %v", name, got, err)
		}
	}
	expectAll(t, map[string]string{
		`fromCSV("a;b\n1,5;2,5")`:                        `[{"a":"1,5","b":"2,5"}]`,
		`fromCSV("1,2\n3", {header: false})`:             `[["1","2"],["3"]]`,
		`fromCSV("1,2", ["x", "y"])`:                     `[{"x":"1","y":"2"}]`,
		`fromCSV("at,noon\na,b,c\n1,2,3", {skip: 1})[0]`: `{"a":"1","b":"2","c":"3"}`,
		`[fromCSV(""), fromCSV("a,b")]`:                  `[[],[]]`,
	})
}

func TestCSVComesBackFromAnyReader(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		cell := rapid.StringOf(rapid.RuneFrom([]rune("a é,;\"\n\t-")))
		cells := rapid.SliceOfN(cell, 1, 4).Draw(r, "cells")
		cells[0] += "x"
		encoded := string(expression.AppendJSON(nil, [][]string{cells}))
		written, err := work(t, "toCSV(fromJSON($.text), {escape: false})", encoded, false)
		if err != nil {
			r.Fatal(err)
		}
		if read, err := csv.NewReader(strings.NewReader(written)).Read(); !reflect.DeepEqual(read, cells) {
			r.Fatalf("encoding/csv reads %q as %q, %v", written, read, err)
		}
		if read, err := work(t, `fromCSV($.text, {header: false, separator: ","})`, written, false); read != encoded {
			r.Fatalf("fromCSV reads %q as %s, %v", written, read, err)
		}
	})
}

func TestTheOtherFunctions(t *testing.T) {
	const feed = `"\ufeff\n<?xml version='1.0' encoding='ISO-8859-1'?><f xmlns:a='u'><a:link href='h'/><link> é&nbsp;&amp; </link><i n='1'><![CDATA[<b>]]></i><i/></f>"`
	const fox = `"The quick brown fox jumps over the lazy dog"`
	expectAll(t, map[string]string{
		"fromXML(" + feed + ")":                            `{"f":{"a:link":{"@href":"h"},"i":[{"#text":"<b>","@n":"1"},""],"link":"é` + "\u00a0" + `&"}}`,
		`fromXML("<a><b>1</b></a>", ["b"])`:                `{"a":{"b":["1"]}}`,
		`sha256("abc")`:                                    "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad",
		`sha256("abc", "Base64")`:                          "ungWv48Bz+pBQUDeXa4iI7ADYaOWF3qctBD/YfIAFa0=",
		`hmac(` + fox + `, "key")`:                         "f7bc83f430538424b13298e6aa6fb143ef4d59a14946175997479dbc2d1a3cd8",
		`hmac(` + fox + `, "a2V5", "SHA-1", "base64-key")`: "de7c9b85b8b78aa6bc8a7a36f70a90701c9db4d9",
		`uuid() == uuid()`:                                 "false",
		`let uuid = 1; uuid + 1`:                           "2",
		`extract("v1.22", "(\\d+)\\.(\\d+)(-rc)?")`:        `["1","22",null]`,
		`extract("id=é7", "id=(?<id>.+)").id`:              "é7",
		`extract("a 12", "\\d+")`:                          `["12"]`,
		`extract("a", "\\d")[0] ?? "none"`:                 "none",
		`[formatNumber(1234567), formatNumber(-0.001, 2), formatNumber(2.675, 2), formatNumber(nil), formatNumber(" 1000.5")]`: `["1,234,567","0.00","2.68",null,"1,000.5"]`,
		`[formatNumber(-1234567.5, 2, "de"), formatNumber(12345678, "en-IN"), formatNumber(1234.5, "de_CH")]`:                  `["-1.234.567,50","1,23,45,678","1’234.5"]`,
		`[formatDate(now()), formatDate(nil), formatDate(1806480000, "HH:mm", "Asia/Tokyo")]`:                                  `["2026-03-07",null,"17:00"]`,
		`addBusinessDays(now(), 1)`:                           "2026-03-09T09:00:00-04:00",
		`addBusinessDays(now(), 0)`:                           "2026-03-07T09:00:00-05:00",
		`formatDate(addBusinessDays("2026-07-06", -1, "US"))`: "2026-07-02",
	})
	id, _ := work(t, "uuid()", "", false)
	if !regexp.MustCompile(`^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$`).MatchString(id) {
		t.Errorf("uuid() gives %s", id)
	}
}

func TestFunctionsNameWhatIsWrong(t *testing.T) {
	for source, want := range map[string]string{
		`toCSV([1])`:                                          "row 1 is a number",
		`map([1], {a: #})`:                                    "goes in brackets",
		`sum($.steps.q.rows, .id)`:                            ".name ?? 0",
		`toCSV("a")`:                                          "needs a list",
		`toCSV($.steps.q.rows, ["nam"])`:                      `no row has the column "nam"`,
		`toCSV([], {separated: ";"})`:                         "not an option",
		`toCSV(map(1..20, ({a: $.big})))`:                     "16 MiB",
		`toCSV([{a: reduce(1..60, [#acc, #acc], 0)}])`:        "16 MiB",
		`fromCSV("a,b\n1,2\n\"3,4\n5,6")`:                     "line 3 opens a quote",
		`fromCSV("a,b\n\"1\n1\",2\n1,2,3")`:                   "line 4 has a value in column 3",
		`fromCSV("a,b,c\n1,2,3\n1,2")`:                        "line 3 has 2 cells for 3 columns",
		`fromCSV("amount\n1,5\n2,5")`:                         "line 2 has a value in column 2",
		`fromCSV("a,a\n1,2")`:                                 `"a" twice`,
		`fromCSV(repeat("a\n", 400000))`:                      "more data",
		`fromXML("<a><b></a>")`:                               "</a> closes nothing",
		`fromXML("<a>\n<b>")`:                                 "before <b> is closed",
		`fromXML("{}")`:                                       "no XML element",
		`fromXML("<!DOCTYPE a [<!ENTITY e 'x'>]><a>&e;</a>")`: "&e;",
		`fromXML(repeat("<a>", 5000))`:                        "1,000 levels",
		`hmac("a", "b", "md4")`:                               "sha512",
		`extract("a", "(")`:                                   "missing closing )",
		`formatNumber("n/a")`:                                 "is not a number",
		`formatNumber(1, "#,##0.00")`:                         "formatNumber(x, 2)",
		`formatDate(now(), "yyyy-mm-dd")`:                     "mm is minutes",
		`addBusinessDays(now(), 1, "atlantis")`:               "no calendar named",
		`addBusinessDays(now(), 1000000)`:                     "10,000 days",
	} {
		if _, err := work(t, source, "", true); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", source, err, want)
		}
	}
}

func FuzzReadingFiles(f *testing.F) {
	for _, seed := range []string{"a,b\n\"1\"\"\",2\r\n", "sep=;\nT\n\na;b\n1;2", "<a b='c'><d/>e</a>", "</>"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, source := range []string{"toCSV(fromCSV($.text))", "fromCSV($.text, {header: false})", "fromXML($.text)"} {
			if _, err := work(t, source, text, false); err != nil && strings.Contains(err.Error(), "runtime error") {
				t.Errorf("%s: %v", source, err)
			}
		}
	})
}
