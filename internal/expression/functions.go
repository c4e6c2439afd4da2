package expression

import (
	"fmt"

	"github.com/expr-lang/expr/ast"
)

// A function says what a call takes, and who works it out: expr-lang, unless run or rewrite is set.
type function struct {
	// params of a function such as filter has, for the predicate, what that must give.
	params []param
	// optional counts the last params that may be left out; with repeats, the last may be given many times.
	optional int
	repeats  bool

	run     operation
	rewrite func(args []ast.Node) ast.Node
	// buildsNothing keeps a result that was there before from counting against the limits.
	buildsNothing bool
	// readsTable lets its first argument be a Table.
	readsTable bool
}

func takes(params ...param) function { return function{params: params} }

func (f function) mayOmit(count int) function {
	f.optional = count
	return f
}

func (f function) repeated() function {
	f.repeats = true
	return f
}

func (f function) does(run operation) function {
	f.run = run
	return f
}

func (f function) picks(run operation) function {
	f.buildsNothing = true
	return f.does(run)
}

func (f function) ofTable() function {
	f.readsTable = true
	return f
}

func (f function) becomes(rewrite func(args []ast.Node) ast.Node) function {
	f.rewrite = rewrite
	return f
}

func (f function) checkCount(label string, count int) error {
	switch {
	case count < len(f.params)-f.optional:
		return fmt.Errorf("not enough arguments for %s, which needs %s next", label, f.params[count].words)
	case count > len(f.params) && !f.repeats:
		return fmt.Errorf("too many arguments for %s, which takes %d", label, len(f.params))
	}
	return nil
}

// itself is the operation of a function whose param does all the work.
func itself(_ *evaluation, args []any) (any, error) { return args[0], nil }

// functions has every function of expr-lang, and those that Belfry adds.
var functions = map[string]function{
	"all":           takes(aList, aTruth),
	"any":           takes(aList, aTruth),
	"none":          takes(aList, aTruth),
	"one":           takes(aList, aTruth),
	"filter":        takes(aList, aTruth),
	"find":          takes(aList, aTruth),
	"findIndex":     takes(aList, aTruth),
	"findLast":      takes(aList, aTruth),
	"findLastIndex": takes(aList, aTruth),
	"count":         takes(aList, aTruth).mayOmit(1),
	"map":           takes(aList, anything),
	"groupBy":       takes(aList, aName),
	"reduce":        takes(aList, anything, anything).mayOmit(1),
	"sum":           takes(aList, anything).mayOmit(1).becomes(sumOfMapped),
	"sortBy":        takes(aList, anything, anOrder).mayOmit(1).becomes(sortByMapped),
	"sort":          takes(aList, anOrder).mayOmit(1).does(sortList),
	"reverse":       takes(aList),
	"uniq":          takes(aWalkedList),
	"flatten":       takes(aWalkedList).does(func(_ *evaluation, args []any) (any, error) { return leaves(nil, args), nil }),
	// expr-lang charges for what concat gives only once it is built.
	"concat": takes(aList.then(func(run *evaluation, list any) (any, error) { return list, run.count(list) })).repeated(),
	"take":   takes(aList, aWhole),
	"first":  takes(aListOrText.orNull()).picks(itemAt(0)),
	"last":   takes(aListOrText.orNull()).picks(itemAt(-1)),
	"get":    takes(anything, anything).picks(func(run *evaluation, args []any) (any, error) { return itemAt(args[1])(run, args) }),
	"len":    takes(kind("a list, a map or text", is[[]any], is[map[string]any], is[string], is[Table])).ofTable().does(length),
	"type":   takes(anything).does(typeName),

	"keys":      takes(aMap).does(eachField(func(name string, _ any) any { return name })),
	"values":    takes(aMap).does(eachField(func(_ string, value any) any { return value })),
	"toPairs":   takes(aMap).does(eachField(func(name string, value any) any { return []any{name, value} })),
	"fromPairs": takes(aList).does(fromPairs),
	"merge":     takes(aMap, aMap).repeated(),

	"int":     takes(aReadableNumber).does(truncate),
	"float":   takes(aReadableNumber).does(itself),
	"abs":     takes(aNumber).does(absolute),
	"ceil":    takes(aNumber).does(ceiling),
	"floor":   takes(aNumber).does(floor),
	"round":   takes(aNumber, aWhole).mayOmit(1).does(round),
	"log2":    takes(aNumber).does(log2),
	"max":     takes(anything.then(walked)).repeated().does(extreme(+1)),
	"min":     takes(anything.then(walked)).repeated().does(extreme(-1)),
	"mean":    takes(anything.then(walked)).repeated().does(mean),
	"median":  takes(anything.then(walked)).repeated().does(median),
	"bitand":  takes(aWhole, aWhole),
	"bitor":   takes(aWhole, aWhole),
	"bitxor":  takes(aWhole, aWhole),
	"bitnand": takes(aWhole, aWhole),
	"bitshl":  takes(aWhole, aWhole),
	"bitshr":  takes(aWhole, aWhole),
	"bitushr": takes(aWhole, aWhole),
	"bitnot":  takes(aWhole),

	"string":      takes(asText).does(itself),
	"join":        takes(aListOfTexts, aText).mayOmit(1),
	"trim":        takes(aText, aText).mayOmit(1),
	"trimPrefix":  takes(aText, aText).mayOmit(1),
	"trimSuffix":  takes(aText, aText).mayOmit(1),
	"upper":       takes(aText),
	"lower":       takes(aText),
	"split":       takes(aText, aText, aWhole).mayOmit(1),
	"splitAfter":  takes(aText, aText, aWhole).mayOmit(1),
	"replace":     takes(aText, aText, aText, aWhole).mayOmit(1),
	"repeat":      takes(aText, aWhole),
	"hasPrefix":   takes(aText, aText),
	"hasSuffix":   takes(aText, aText),
	"indexOf":     takes(aText, aText).does(indexOf),
	"lastIndexOf": takes(aText, aText).does(lastIndexOf),
	"toJSON":      takes(asJSON),
	"fromJSON":    takes(aText).does(fromJSON),
	"toBase64":    takes(aText),
	"fromBase64":  takes(aText).does(fromBase64),
	"urlEncode":   takes(asText).does(urlEncode),
	"extract":     takes(aText.orNull(), aRegexp).does(extract),
	"sha256":      takes(asText, anEncoding).mayOmit(1).does(sha256Of),
	"hmac":        takes(asText, aText, anHMACChoice).mayOmit(1).repeated().does(hmacOf),
	"uuid":        takes().does(newUUID),

	"toCSV":   takes(someRows, csvWriting).mayOmit(1).ofTable().does(toCSV),
	"fromCSV": takes(aText, csvReading).mayOmit(1).does(fromCSV),
	"fromXML": takes(aText, xmlReading).mayOmit(1).does(fromXML),

	"formatNumber":    takes(anything, aPlacesOrLanguage, aPlacesOrLanguage).mayOmit(2).does(formatNumber),
	"formatDate":      takes(aMoment.orNull(), aPattern, aZone).mayOmit(2).does(formatDate),
	"addBusinessDays": takes(aMoment, aWhole, aText).mayOmit(1).does(addBusinessDays),

	"now":      takes(aZone).mayOmit(1).does(now),
	"date":     takes(anything, anything, anything).mayOmit(2).does(date),
	"duration": takes(aDuration).does(itself),
	"timezone": takes(aZone).does(itself),
}
