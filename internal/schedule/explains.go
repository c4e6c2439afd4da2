package schedule

import "slices"

// Explains reports whether the preview already says what the notice would.
func (p Preview) Explains(n Notice) bool {
	if n.Kind == NoticeEnded {
		return p.End != ""
	}
	return n.Kind == NoticeGap && slices.ContainsFunc(p.Entries, func(e Entry) bool { return e.At.Equal(n.At) && e.Note != "" })
}
