package flow

import (
	"bytes"
	"regexp"

	"belfry/internal/format"
	"belfry/internal/problem"
)

// MaxLockLimit is the most runs that can hold one lock.
const MaxLockLimit = 1000

// A Lock keeps the runs of all flows that name it from running together.
// One without a limit is written as its name alone.
type Lock struct {
	Name  string `json:"name" doc:"Flows that give the same name share the lock. Case does not matter."`
	Limit *int   `json:"limit,omitempty" minimum:"1" maximum:"1000" doc:"How many runs may hold it at once. By default 1."`
}

// lockFields is a Lock without its short form.
type lockFields Lock

// MarshalJSON implements json.Marshaler.
func (l Lock) MarshalJSON() ([]byte, error) {
	if l.Limit == nil {
		return encodeJSON(l.Name)
	}
	return encodeJSON(lockFields(l))
}

// UnmarshalJSON implements json.Unmarshaler.
func (l *Lock) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte(`"`)) {
		return decodeJSON(data, &l.Name)
	}
	return decodeJSON(data, (*lockFields)(l))
}

// Key is what locks that are the same have in common, however their names are typed. It is "" for nil.
func (l *Lock) Key() string {
	if l == nil {
		return ""
	}
	return fold(l.Name)
}

// Most is how many runs may hold the lock at once.
func (l *Lock) Most() int64 {
	if l == nil || l.Limit == nil {
		return 1
	}
	return int64(*l.Limit)
}

var validLockName = regexp.MustCompile(`^[\pL\pN][\pL\pN_.:/-]{0,79}$`)

func (l *Lock) check() (problems problem.List) {
	if l == nil {
		return nil
	}
	namePath := "lock"
	if l.Limit != nil {
		namePath = "lock.name"
	}
	if l.Key() == "" {
		problems.Add(namePath, "name the lock, such as warehouse-db")
	} else if !validLockName.MatchString(l.Key()) {
		problems.Add(namePath, "%.100q cannot name a lock: use up to 80 letters, digits and _ - . : /, beginning with a letter or digit", l.Name)
	}
	if l.Most() < 1 || l.Most() > MaxLockLimit {
		problems.Add("lock.limit", "must be from 1 to %s", format.Count(MaxLockLimit))
	}
	return problems
}
