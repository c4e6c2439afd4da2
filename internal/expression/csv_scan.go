package expression

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
)

// A csvRecord is one row of a file, and the line on which it begins.
type csvRecord struct {
	line  int
	cells []string
	// afterBlank says that an empty row came before it.
	afterBlank bool
}

// filled counts the cells that are not empty, and width those up to the last of them.
func (r csvRecord) filled() (count, width int) {
	for i, cell := range r.cells {
		if cell != "" {
			count++
			width = i + 1
		}
	}
	return count, width
}

// A csvScanner is used in place of encoding/csv, which either refuses 5" or takes the rest of a file into a
// quote that is never closed, and does not know a lone CR.
type csvScanner struct {
	rest      string
	separator string
	// line counts the lines that are behind it.
	line int
}

// next returns the next record that holds anything, if only "". At the end it has no cells.
func (s *csvScanner) next() (csvRecord, error) {
	for from := s.line; s.rest != ""; {
		record := csvRecord{line: s.line + 1, afterBlank: s.line > from}
		quoted := strings.HasPrefix(s.rest, `"`)
		for more := true; more; {
			cell, err := s.cell()
			if err != nil {
				return record, fmt.Errorf("line %d %w", record.line, err)
			}
			if len(record.cells) == maxBuilt {
				return record, errTooBig
			}
			record.cells = append(record.cells, cell)
			s.rest, more = strings.CutPrefix(s.rest, s.separator)
		}
		s.skipLine()
		if count, _ := record.filled(); count > 0 || quoted && len(record.cells) == 1 {
			return record, nil
		}
	}
	return csvRecord{}, nil
}

func (s *csvScanner) skipLine() {
	end := strings.IndexAny(s.rest, "\r\n")
	if end < 0 {
		end = len(s.rest)
	}
	s.rest = strings.TrimPrefix(strings.TrimPrefix(s.rest[end:], "\r"), "\n")
	s.line++
}

func (s *csvScanner) skipPadding() {
	s.rest = strings.TrimLeftFunc(s.rest, func(r rune) bool {
		return unicode.IsSpace(r) && r != '\r' && r != '\n' && !strings.ContainsRune(s.separator, r)
	})
}

// cellEnd finds the next separator or line end.
func (s *csvScanner) cellEnd() int {
	end := strings.IndexAny(s.rest, "\r\n"+s.separator)
	if end < 0 {
		return len(s.rest)
	}
	return end
}

// cell drops the spaces around a value, but not those within its quotes.
func (s *csvScanner) cell() (string, error) {
	s.skipPadding()
	if strings.HasPrefix(s.rest, `"`) {
		return s.quotedCell()
	}
	end := s.cellEnd()
	cell := strings.TrimSpace(s.rest[:end])
	s.rest = s.rest[end:]
	return cell, nil
}

var (
	errOpenQuote  = errors.New("opens a quote that is never closed")
	errAfterQuote = errors.New(`has more after a closing quote; within quotes, a quote is written ""`)
)

func (s *csvScanner) quotedCell() (string, error) {
	inner := s.rest[1:]
	end := 0
	for {
		found := strings.IndexByte(inner[end:], '"')
		if found < 0 {
			return "", errOpenQuote
		}
		end += found
		if !strings.HasPrefix(inner[end:], `""`) {
			break
		}
		end += 2
	}
	s.rest = inner[end+1:]
	s.skipPadding()
	if s.cellEnd() > 0 {
		return "", errAfterQuote
	}
	cell := strings.ReplaceAll(strings.ReplaceAll(inner[:end], `""`, `"`), "\r\n", "\n")
	s.line += strings.Count(cell, "\n")
	return cell, nil
}
