package notation

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"belfry/internal/typed/reading"
)

const jenkins = "Jenkins"

var jenkinsNotation = notation{name: jenkins, claims: isJenkins, read: (*draft).readJenkins}

var (
	hashTerm = regexp.MustCompile(`^[Hh](?:\((\d+)-(\d+)\))?(?:/(\d+))?$`)
	hasH     = regexp.MustCompile(`(^|,)H($|[,/(])`)
)

// jenkinsMacros spread their times too.
var jenkinsMacros = map[string]string{
	"@hourly": "H * * * *", "@daily": "H H * * *", "@midnight": "H H(0-2) * * *", "@weekly": "H H * * H",
	"@monthly": "H H H * *", "@yearly": "H H H H *", "@annually": "H H H H *",
}

// jenkinsFields has the values of each field, and the last that a plain H can choose: a day that every month has.
var jenkinsFields = [...]struct{ first, last, lastChosen int }{{0, 59, 59}, {0, 23, 23}, {1, 31, 28}, {1, 12, 12}, {0, 7, 6}}

func hasHash(l line) bool {
	if !strings.Contains(l.text, "H") {
		return false
	}
	fields, _ := cronWords(l.text)
	return isCron(l) && slices.ContainsFunc(fields, hasH.MatchString)
}

func isJenkins(l line) bool { return l.tool == jenkins && isCron(l) }

func (d *draft) readJenkins(l line) error {
	fields, err := d.cronFields(l)
	if err != nil {
		return err
	}
	written := strings.Join(fields, " ")
	if meaning, ok := jenkinsMacros[strings.ToLower(written)]; ok {
		fields = strings.Fields(meaning)
	}
	if len(fields) != len(jenkinsFields) {
		return reading.Refuse(written, "a line for Jenkins has five fields (minute hour day month weekday), and %.40q has %d", written, len(fields))
	}
	for i, field := range fields {
		terms := strings.Split(field, ",")
		for j, term := range terms {
			terms[j], err = d.chooseHash(term, i)
			if err != nil {
				return err
			}
		}
		fields[i] = strings.Join(terms, ",")
	}
	if chosen := strings.Join(fields, " "); chosen != written {
		d.assume("H is chosen once for this flow, and not as Jenkins would choose it: %s becomes %s.", written, chosen)
	}
	return d.addBothDays(fields)
}

// chooseHash puts values in the place of H. They follow from the seed and the field, so they are the same each time.
func (d *draft) chooseHash(term string, position int) (string, error) {
	parts := hashTerm.FindStringSubmatch(term)
	if parts == nil {
		return term, nil
	}
	field := jenkinsFields[position]
	first := field.first
	last := field.lastChosen
	if parts[1] != "" {
		first = number(parts[1])
		last = number(parts[2])
	}
	if first < field.first || last > field.last || first > last {
		return "", reading.Refuse(term, "the range in %.20q must rise, and lie within %d-%d", term, field.first, field.last)
	}
	size := last - first + 1
	step := number(parts[3])
	if parts[3] != "" && (step < 1 || step > size) {
		return "", reading.Refuse(term, "the step in %.20q must be from 1 to %d", term, size)
	}
	digest := sha256.Sum256(fmt.Append(nil, position, " ", d.setting.Seed))
	luck := int(binary.BigEndian.Uint32(digest[:]) >> 1)
	// Jenkins reads H/1 as H.
	if step <= 1 {
		return strconv.Itoa(first + luck%size), nil
	}
	return fmt.Sprintf("%d-%d/%d", first+luck%step, last, step), nil
}
