package flowform

import (
	"net/url"
	"strconv"

	"belfry/internal/flow"
	"belfry/internal/stepform"
)

func writeLock(form url.Values, lock *flow.Lock) {
	if lock == nil {
		return
	}
	form.Set("lock.name", lock.Name)
	if lock.Limit != nil {
		form.Set("lock.limit", strconv.Itoa(*lock.Limit))
	}
}

// readLock keeps the limit that the flow had while what is typed there is no number.
func readLock(posted *stepform.Posted, doc *flow.Document) {
	lock := &flow.Lock{Name: posted.Trimmed("lock.name")}
	typed := posted.Trimmed("lock.limit")
	limit, err := strconv.ParseInt(typed, 10, 32)
	switch {
	case typed == "":
	case err == nil:
		lock.Limit = new(int(limit))
	default:
		posted.Unsaved.Add("lock.limit", "give a whole number, such as 3")
		if doc.Lock != nil {
			lock.Limit = doc.Lock.Limit
		}
	}
	doc.Lock = lock
	if lock.Name == "" && lock.Limit == nil {
		doc.Lock = nil
	}
}
