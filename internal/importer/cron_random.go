package importer

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"regexp"
	"strconv"
	"strings"
)

var randomRange = regexp.MustCompile(`^(\w*)~(\w*)(?:/([1-9]\d?))?$`)

// fieldBounds are the lowest and highest value of each of a crontab's five fields.
var fieldBounds = [...][2]int{{0, 59}, {0, 23}, {1, 31}, {1, 12}, {0, 7}}

// chooseRandom puts one value in the place of each range written with ~, as cronie does when it loads
// a crontab. The choice follows from the seed, so that a job is imported alike each time.
// What is not such a range is left for the parser to refuse.
func chooseRandom(times, seed string) string {
	fields := strings.Fields(times)
	if len(fields) != len(fieldBounds) {
		return times
	}
	for i, field := range fields {
		terms := strings.Split(field, ",")
		for j, term := range terms {
			luck := crc32.ChecksumIEEE(fmt.Appendf(nil, "%d %d %s", i, j, seed))
			terms[j] = chooseWithin(term, fieldBounds[i], int(luck>>1))
		}
		fields[i] = strings.Join(terms, ",")
	}
	return strings.Join(fields, " ")
}

func chooseWithin(term string, bounds [2]int, luck int) string {
	m := randomRange.FindStringSubmatch(term)
	if m == nil {
		return term
	}
	low := ordinal(cmp.Or(m[1], strconv.Itoa(bounds[0])))
	high := ordinal(cmp.Or(m[2], strconv.Itoa(bounds[1])))
	if low < bounds[0] || high > bounds[1] || low > high {
		return term
	}
	if step, err := strconv.Atoi(m[3]); err == nil {
		return fmt.Sprintf("%d-%d/%d", low+luck%min(step, high-low+1), high, step)
	}
	// A choice that stays for good should be a day that every month has.
	const shortestMonth = 28
	if bounds[1] == 31 && low <= shortestMonth {
		high = min(high, shortestMonth)
	}
	return strconv.Itoa(low + luck%(high-low+1))
}
