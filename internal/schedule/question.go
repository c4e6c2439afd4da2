package schedule

import (
	"fmt"
	"time"
)

// A Question is a time or a day that someone asks about. A time on a whole minute stands for that minute.
type Question struct {
	Period
	Day bool
	// Repeat is how much later clocks show the time again, or 0.
	Repeat time.Duration
	// Gap says that clocks leave the time out, or is "". The period is then the minute after the gap.
	Gap string
}

// ParseQuestion reads a date, or a date and time, as ParseTime does.
func ParseQuestion(text string, loc *time.Location) (Question, error) {
	c := clock{loc}
	asked, err := c.parseStamp(text)
	if err != nil {
		return Question{}, err
	}
	if asked.dateOnly {
		return Question{Period: DayOf(c.time(asked.at), loc), Day: true}, nil
	}
	q := c.question(asked.at)
	change := c.stretchAt(asked.at).end
	secondPass := asked.wall - c.stretchAt(change).offset
	if asked.gap {
		q.Gap = fmt.Sprintf("Clocks go forward on %s, so there is no %s that day.", dateWords(asked.wall), clockWords(asked.wall))
	} else if !asked.zoned && secondPass >= change {
		q.Repeat = time.Duration(secondPass-asked.at) * time.Millisecond
	}
	return q, nil
}

func (c clock) question(at int64) Question {
	until := at
	if c.wall(at)%minuteMs == 0 {
		until += minuteMs - 1
	}
	return Question{Period: Period{From: c.time(at), Until: c.time(until)}}
}

// SecondPass is the question for when clocks show its time again.
func (q Question) SecondPass() Question {
	return Question{Period: Period{From: q.From.Add(q.Repeat), Until: q.Until.Add(q.Repeat)}}
}

// Within narrows the question to the instants from first to last, and is false if it has none of them.
func (q Question) Within(first, last time.Time) (Question, bool) {
	if first.After(q.From) {
		q.From = first
	}
	if last.Before(q.Until) {
		q.Until = last
	}
	return q, !q.From.After(q.Until)
}
