package expression

// A Help tells the editor's user of one function.
type Help struct {
	Name string
	// Takes names its arguments. Those in brackets may be left out.
	Takes string
	About string
	// Example gives Gives.
	Example, Gives string
}

// Helps has the functions that the editor offers: those that Belfry adds, and the most used of expr-lang's.
var Helps = []Help{
	{"len", "list", "How many items, fields or characters", `len(["a", "b"])`, "2"},
	{"filter", "list, test", "The items that pass a test", `filter([1, 5, 9], # > 4)`, "[5,9]"},
	{"map", "list, value", "A value for each item", `map([{id: 7}], .id)`, "[7]"},
	{"sum", "list, [value]", "The total", `sum([{n: 2}, {n: 3}], .n)`, "5"},
	{"sortBy", "list, value, [order]", "The items in order", `sortBy([1, 3, 2], #, "desc")`, "[3,2,1]"},
	{"join", "list, [separator]", "The items as one text", `join(["a", "b"], ", ")`, "a, b"},
	{"split", "text, separator", "The parts of a text", `split("a,b", ",")`, `["a","b"]`},
	{"extract", "text, pattern", "A regular expression's groups, or null", "extract(\"order 42\", `(\\d+)`)[0]", "42"},
	{"float", "text", "The number that a text is", `float("19.5") + 1`, "20.5"},
	{"formatNumber", "number, [places], [language]", "A number for people to read", `formatNumber(1234.5, 2)`, "1,234.50"},
	{"now", "", "The time, in the trigger's zone", "", ""},
	{"date", "text, [pattern], [zone]", "The time that a text is", `date("31.03.2027", "DD.MM.YYYY").Day()`, "31"},
	{"formatDate", "time, [pattern], [zone]", "A time for people to read", `formatDate("2027-03-31", "D MMM YYYY")`, "31 Mar 2027"},
	{"addBusinessDays", "time, days, [calendar]", "So many business days later, or earlier", `formatDate(addBusinessDays("2027-03-25", 1, "de"))`, "2027-03-30"},
	{"toCSV", "rows, [columns or options]", "Objects as CSV, with a header", `toCSV([{id: 1, city: "Oslo"}])`, "id,city\n1,Oslo\n"},
	{"fromCSV", "text, [options]", "The rows of CSV, as objects", `fromCSV("id;city\n1;Oslo")[0].city`, "Oslo"},
	{"toJSON", "value", "A value as JSON", `toJSON("a")`, `"a"`},
	{"fromJSON", "text", "The value that JSON stands for", `fromJSON("[1]")[0]`, "1"},
	{"fromXML", "text, [names of lists]", "XML as objects", `fromXML("<a><b>x</b></a>").a.b`, "x"},
	{"urlEncode", "text", "Text that is safe in an address", `urlEncode("a&b")`, "a%26b"},
	{"toBase64", "text", "Text in base64", `toBase64("hi")`, "aGk="},
	{"sha256", "text, [encoding]", "A checksum, in hex", `sha256("abc")[:8]`, "ba7816bf"},
	{"hmac", "text, key, [options…]", "A signature: SHA-256, in hex", `hmac("text", "key", "sha512", "base64")`, ""},
	{"uuid", "", "A new random id", "", ""},
}
