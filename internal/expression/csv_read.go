package expression

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"belfry/internal/format"
)

var csvReading = someOptions(map[string]param{"columns": someNames, "separator": aSeparator, "header": aTruth, "skip": aWhole}, "columns")

// separatorLine is how a file tells Excel its separator.
var separatorLine = regexp.MustCompile(`(?i)^"?sep=([^"\r\n])"?[,;\t]*(?:\r|\n|$)`)

// csvSample is how many records show what a file's separator is.
const csvSample = 50

// fromCSV gives every cell as text, because only its reader knows whether 01234 or 1.234 is a number, and which.
func fromCSV(run *evaluation, args []any) (any, error) {
	if err := run.count(args[0]); err != nil {
		return nil, err
	}
	file := csvScanner{rest: strings.TrimPrefix(args[0].(string), "\ufeff"), separator: option(args, "separator", "")}
	for skip := option(args, "skip", 0); skip > 0 && file.rest != ""; skip-- {
		file.skipLine()
	}
	if declared := separatorLine.FindStringSubmatch(file.rest); declared != nil {
		file.separator = declared[1]
		file.skipLine()
	}
	if file.separator == "" {
		file.separator = findSeparator(file)
	}
	names := option[[]string](args, "columns", nil)
	rows, err := readRows(run, &file, names, option(args, "header", names == nil))
	if err != nil {
		return nil, fmt.Errorf("fromCSV(): %w", err)
	}
	return rows, nil
}

// findSeparator takes the one that cuts the most records into the same number of cells. So the decimal commas
// in a file with semicolons lose, as its header has none.
func findSeparator(file csvScanner) string {
	best := ","
	bestScore := 0
	for _, separator := range []string{"\t", ";", ",", "|"} {
		trial := file
		trial.separator = separator
		if score := trial.evenness(); score > bestScore {
			best = separator
			bestScore = score
		}
	}
	return best
}

// evenness is 0 if most records stay in one piece.
func (s *csvScanner) evenness() int {
	records := 0
	byWidth := map[int]int{}
	for ; records < csvSample; records++ {
		record, err := s.next()
		if err != nil || record.cells == nil {
			break
		}
		byWidth[len(record.cells)]++
	}
	score := 0
	for width, count := range byWidth {
		if width > 1 && 2*byWidth[1] <= records {
			score = max(score, count*1000+min(width, 999))
		}
	}
	return score
}

// readRows gives objects, or lists if the columns have no names.
func readRows(run *evaluation, file *csvScanner, names []string, hasHeader bool) (rows []any, err error) {
	var header csvRecord
	if hasHeader {
		header, err = readHeader(file)
	}
	if names != nil {
		header = csvRecord{cells: names}
	} else if err == nil {
		err = header.nameColumns()
	}
	if err != nil {
		return nil, err
	}
	run.read = append(run.read, slices.DeleteFunc(slices.Clone(header.cells), func(name string) bool { return name == "" }))
	rows = []any{}
	for built := 0; built <= maxBuilt; {
		record, err := file.next()
		if err != nil || record.cells == nil {
			return rows, err
		}
		row, err := record.under(header)
		if err == nil {
			err = run.checkClock()
		}
		if err != nil {
			return nil, err
		}
		rows = append(rows, row)
		built += len(record.cells) + rowCost
	}
	return nil, errTooBig
}

// rowCost is what an object counts for against maxBuilt, beside its cells.
const rowCost = 10

// readHeader passes over a title: lines of one cell, and an empty one, above a table of several columns.
func readHeader(file *csvScanner) (csvRecord, error) {
	header, err := file.next()
	ahead := *file
	for candidate := header; err == nil && candidate.cells != nil && ahead.line < header.line+csvSample; {
		if _, width := candidate.filled(); width > 1 {
			if !candidate.afterBlank {
				break
			}
			*file = ahead
			return candidate, nil
		}
		candidate, _ = ahead.next() // reading the rows meets the same error
	}
	return header, err
}

// nameColumns gives the first column a name if it has none, as pandas and R leave it so.
func (r csvRecord) nameColumns() error {
	seen := map[string]bool{}
	for i, name := range r.cells {
		r.cells[i] = strings.TrimSpace(name)
		if i == 0 && name == "" {
			r.cells[i] = "column1"
		}
		if seen[r.cells[i]] && name != "" {
			return fmt.Errorf("line %d names the column %s twice; name them yourself, as in {header: true, columns: […]}", r.line, quote(name))
		}
		seen[r.cells[i]] = true
	}
	return nil
}

func (r csvRecord) under(header csvRecord) (any, error) {
	if header.cells == nil {
		return asList(r.cells), nil
	}
	_, columns := header.filled()
	fields := make(map[string]any, columns)
	for i, cell := range r.cells {
		switch {
		case i < columns && header.cells[i] != "":
			fields[header.cells[i]] = cell
		case cell != "":
			return nil, r.mismatch("has a value in column "+strconv.Itoa(i+1)+", which has no name", header)
		}
	}
	if len(r.cells) < columns {
		return nil, r.mismatch(fmt.Sprintf("has %s for %s", format.Plural(len(r.cells), "cell"), format.Plural(columns, "column")), header)
	}
	return fields, nil
}

func (r csvRecord) mismatch(what string, header csvRecord) error {
	if header.line == 0 {
		return fmt.Errorf("line %d %s", r.line, what)
	}
	return fmt.Errorf("line %d %s; if line %d is not the header, give {skip: N} to pass over N lines, and if the cells are cut wrongly, {separator: …}", r.line, what, header.line)
}
