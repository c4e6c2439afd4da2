package templates

import "regexp"

var (
	plainOpening = regexp.MustCompile(`^[a-z]+,? `)
	// A bare word before one of these verbs is a name, as in "fetch is unreachable".
	namedSubject   = regexp.MustCompile(`^[a-z]+ (is|has|does|ends|gives|names|runs|wraps) `)
	pronounSubject = regexp.MustCompile(`^(it|this|that|there|nothing|nobody|someone|what|who|each|one) `)
)

// sentenceCase is the class that begins a message with a capital, unless it begins with something
// that was typed. CSS reaches past quotes for a first letter, and would show "m" as "M".
func sentenceCase(message string) string {
	isName := namedSubject.MatchString(message) && !pronounSubject.MatchString(message)
	if !plainOpening.MatchString(message) || isName {
		return ""
	}
	return "first-letter:uppercase"
}
