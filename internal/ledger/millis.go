package ledger

import "time"

// Millis is an instant in Unix milliseconds. Zero stands for none.
type Millis int64

// Forever is the end of something that has none: the last second of the year 9999.
const Forever Millis = 253402300799000

// At converts a time, rounding down. The zero time gives 0.
func At(t time.Time) Millis {
	if t.IsZero() {
		return 0
	}
	return Millis(t.UnixMilli())
}

// Time converts to UTC. 0 gives the zero time.
func (m Millis) Time() time.Time {
	if m == 0 {
		return time.Time{}
	}
	return time.UnixMilli(int64(m)).UTC()
}

// Add returns the instant d later.
func (m Millis) Add(d time.Duration) Millis { return m + Millis(d.Milliseconds()) }

// Sub returns how long after earlier m is.
func (m Millis) Sub(earlier Millis) time.Duration { return m.Time().Sub(earlier.Time()) }
