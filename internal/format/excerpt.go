package format

// Excerpt is the start of a text, in at most this many characters and an ellipsis.
func Excerpt(text string, length int) string {
	for i := range text {
		length--
		if length < 0 {
			return text[:i] + "…"
		}
	}
	return text
}
