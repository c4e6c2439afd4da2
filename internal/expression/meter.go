package expression

import (
	"reflect"
	"time"
)

const (
	maxOperations = 5_000_000
	maxHandled    = 128 << 20
	maxTime       = 10 * time.Second
	maxDepth      = 1000

	errTooLong plainError = "the expression is past the limit of 5 million operations or 10 seconds"
	errTooBig  plainError = "the expression builds more data than the limit allows"
	errTooDeep plainError = "the value is nested deeper than the limit of 1,000 levels"
)

// A meter bounds what expr-lang's own budget lets through: loops that build nothing, and copies of large text.
type meter struct {
	operations, bytes, checks int
	// appended counts the text that + has added.
	appended int
	overtime error
	since    time.Time
}

func (m *meter) count(value any) error {
	switch v := reflect.ValueOf(value); v.Kind() {
	case reflect.String:
		m.bytes += v.Len()
	case reflect.Slice:
		m.bytes += 16 * v.Len()
	case reflect.Map:
		m.bytes += 64 * v.Len()
	}
	if m.bytes > maxHandled {
		return errTooBig
	}
	m.operations++
	if m.operations > maxOperations {
		return errTooLong
	}
	return m.checkClock()
}

// checkClock measures processor time spent, so it reads the machine's clock and not the run's.
func (m *meter) checkClock() error {
	m.checks++
	switch {
	case m.checks == 1:
		m.since = time.Now()
	case m.checks%64 == 0 && time.Since(m.since) > maxTime:
		m.overtime = errTooLong
	}
	return m.overtime
}

// join charges for the shorter text, so that adding a little to a large one is not taken for building it.
func (m *meter) join(a, b string) (string, error) {
	m.appended += min(len(a), len(b))
	if m.appended > maxBuilt {
		return "", errTooBig
	}
	joined := a + b
	return joined, m.count(joined)
}

// walk checks a value that is about to be compared or searched, which cannot be stopped once begun.
// A list that holds one list twice, and so on, takes little memory and for ever to go through.
func walk(value any) error {
	left := maxOperations
	return visit(value, 0, &left)
}

func visit(value any, depth int, left *int) (err error) {
	*left--
	if *left < 0 {
		return errTooLong
	} else if depth > maxDepth {
		return errTooDeep
	}
	switch v := reflect.ValueOf(value); v.Kind() {
	case reflect.Slice, reflect.Array:
		for i := 0; i < v.Len() && err == nil; i++ {
			err = visit(v.Index(i).Interface(), depth+1, left)
		}
	case reflect.Map:
		for entry := v.MapRange(); err == nil && entry.Next(); {
			err = visit(entry.Value().Interface(), depth+1, left)
		}
	}
	return err
}
