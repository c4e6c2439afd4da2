package database

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"belfry/internal/capacity"
	"belfry/internal/expression"
	"belfry/internal/format"
)

const (
	// MaxBytes is the most that a result may take as JSON.
	MaxBytes = 32 << 20
	// mostLog bounds what is kept of a server's notices and warnings.
	mostLog = 64 << 10
)

var (
	errTooManyRows = errors.New("the query gives more rows than the limit")
	// ErrTooLarge is the error for a result past MaxBytes.
	ErrTooLarge = errors.New("the result is larger than the limit of 32 MiB; select fewer rows or columns")
)

// A Collector takes a result as it arrives. A large one goes onto the disk, and from there into memory once there is room.
type Collector struct {
	result  *Result
	maxRows int
	// pending is the cells that follow those in spool.
	pending []byte
	spool   *capacity.SpoolFile
	// newSpool is nil once the disk has taken no more.
	newSpool func() *capacity.SpoolFile
	// cellBytes is the size of all cells, and nameBytes what the columns' names add to each row as JSON.
	cellBytes, nameBytes int
}

func newCollector(ctx context.Context, query Query) *Collector {
	return &Collector{result: &Result{}, maxRows: query.MaxRows, newSpool: func() *capacity.SpoolFile { return capacity.NewSpoolFile(ctx) }}
}

// SetColumns comes before the first row. A name that is taken gets a number, as one object cannot have it twice.
func (c *Collector) SetColumns(names []string) {
	written := map[string]bool{}
	for _, name := range names {
		written[name] = true
	}
	taken := map[string]bool{}
	for _, name := range names {
		unique := name
		for n := 2; taken[unique] || unique != name && written[unique]; n++ {
			unique = name + "_" + strconv.Itoa(n)
		}
		taken[unique] = true
		c.result.Columns = append(c.result.Columns, unique)
		c.nameBytes += len(expression.AppendString(nil, unique)) + len(":")
	}
}

// AddRow takes a row, whose cells appendCell writes as JSON on one line.
func (c *Collector) AddRow(appendCell func(out []byte, column int) ([]byte, error)) error {
	if c.result.count == c.maxRows {
		return fmt.Errorf("%w of %s; narrow it, or raise max_rows", errTooManyRows, format.Count(c.maxRows))
	}
	before := len(c.pending)
	for column, name := range c.result.Columns {
		out, err := appendCell(c.pending, column)
		if err != nil {
			return fmt.Errorf("the column %s cannot be read: %w", name, err)
		}
		c.pending = append(out, cellEnd)
	}
	c.result.count++
	c.cellBytes += len(c.pending) - before
	c.result.Size = c.cellBytes + c.result.count*(c.nameBytes+len("{}"))
	if c.result.Size > MaxBytes {
		return ErrTooLarge
	}
	if len(c.pending) > 4*capacity.SmallData {
		c.spill()
	}
	return nil
}

// spill leaves the cells in memory if there is no room on the disk. The pool bounds how many results can do that.
func (c *Collector) spill() {
	if c.newSpool == nil {
		return
	}
	if c.spool == nil {
		c.spool = c.newSpool()
	}
	if c.spool.Append(c.pending) {
		c.pending = c.pending[:0]
	} else {
		c.newSpool = nil
	}
}

// Clear drops all that it has taken, for a statement that is run again.
func (c *Collector) Clear() {
	c.discard()
	*c = Collector{result: &Result{}, maxRows: c.maxRows, newSpool: c.newSpool}
}

// Count is how many rows it has taken.
func (c *Collector) Count() int { return c.result.count }

// SetAffected notes how many rows the statement changed.
func (c *Collector) SetAffected(count int64) { c.result.Affected = int(max(count, 0)) }

// Note adds a line to the step's log.
func (c *Collector) Note(line string) {
	const cut = "… the rest is left out …\n"
	switch log := &c.result.log; {
	case log.Len()+len(line) < mostLog:
		log.WriteString(line + "\n")
	case !strings.HasSuffix(log.String(), cut):
		log.WriteString(cut)
	}
}

// load reserves enough to store the result, and to make objects of its rows, as a later step may.
func (c *Collector) load(ctx context.Context) error {
	const (
		perRow  = 340
		perCell = 40
	)
	result := c.result
	if result.Size > capacity.SmallData {
		if err := capacity.Reserve(ctx, 3*result.Size+result.count*(perRow+perCell*len(result.Columns))); err != nil {
			return err
		}
	}
	var spooled []byte
	var err error
	if c.spool != nil {
		spooled, err = c.spool.Bytes()
	}
	var cells strings.Builder
	cells.Grow(c.cellBytes)
	cells.Write(spooled)
	cells.Write(c.pending)
	result.setCells(cells.String())
	return err
}

func (c *Collector) discard() {
	if c.spool != nil {
		c.spool.Remove()
	}
}
