package importer

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"belfry/internal/secret"
)

// A find is a credential within some text.
type find struct {
	from, to int
	// field is the name that it stands under, or says what it is.
	field string
}

// shortestCredential keeps out values such as 0 and on.
const shortestCredential = 4

var (
	authScheme = regexp.MustCompile(`(?i)^(bearer|basic|token|bot) +`)
	// notCredential matches settings, files and references to a value that is kept elsewhere.
	notCredential = regexp.MustCompile(`(?i)^(true|false|null|none|bearer|basic|required|optional|enabled|disabled|include|omit|same-origin)$` +
		`|^(~|\.\.?|/(app|config|data|dev|etc|home|mnt|opt|root|run|secrets|srv|tmp|usr|var))/|\.(pem|key|json|p12|txt)$` +
		`|^\$[({]|^(env|file):|\{\{|\}\}`)
	variableReference = regexp.MustCompile(`^\$[A-Z_][A-Z_\d]*$`)
	endsInAPI         = regexp.MustCompile(`[a-z](API|Api)$|(?i:(^|[^a-z])api$)`)
	keyCharacters     = regexp.MustCompile(`^[\w+=<>-][\w+/=:<>-]{7,}$`)
)

// isCredential judges a value by the name that it stands under.
func isCredential(name, value string) bool {
	if secret.IsCredential(name) {
		return isPlainValue(value)
	}
	return (secret.MayBeCredential(name) || endsInAPI.MatchString(name)) && isPlainValue(value) && looksLikeKey(value)
}

func isPlainValue(value string) bool {
	return len(strings.TrimSpace(value)) >= shortestCredential && isLiteral(value)
}

func isLiteral(value string) bool {
	return !notCredential.MatchString(value) && !variableReference.MatchString(value)
}

// looksLikeKey tells a key from a word such as created_at, under a name that could hold either.
func looksLikeKey(value string) bool {
	if !keyCharacters.MatchString(value) || strings.Contains(value, "://") {
		return false
	}
	const long = 16
	lower := strings.ToLower(value)
	upper := strings.ToUpper(value)
	lettersAndDigits := lower != upper && strings.ContainsAny(value, "0123456789")
	unlikeWords := value != lower && value != upper || !strings.ContainsAny(value, "_-")
	// A template says YOUR_API_KEY where the key is to go.
	return lettersAndDigits || unlikeWords && len(value) >= long || strings.Contains(lower, "your")
}

// findInField finds the credentials in the value of a header, variable or field: all of it, or parts.
func findInField(name, value string) []find {
	inside := findInText(value)
	scheme := len(authScheme.FindString(value))
	// Of an address under a name such as auth_token_callback, only a part can be secret.
	if isCredential(name, value[scheme:]) && !strings.Contains(value, "://") {
		return []find{{scheme, len(value), name}}
	}
	return inside
}

// namedValues match a name and then its value, as forms and queries, lists of options, JSON, headers and XML write them.
var namedValues = []*regexp.Regexp{
	regexp.MustCompile(`(?:^|[?&;\s])([\w.%\[\]-]+)=([^&;#\s"']+)`),
	regexp.MustCompile(`,([\w.-]+)=([^,&;#\s"']+)`),
	regexp.MustCompile(`"([\w. -]+)"\s*:\s*"(?i:(?:bearer|basic) )?((?:[^"\\]|\\.)+)"`),
	regexp.MustCompile(`(?m)^([\w-]+): *(?i:(?:bearer|basic|token|bot) +)?(\S+)$`),
	regexp.MustCompile(`<(?:\w+:)?([\w-]+)(?: [^<>]*)?>([^<>]+)</`),
}

// shapes match credentials that show what they are, under any name or none.
var shapes = []struct {
	field   string
	pattern *regexp.Regexp
}{
	{"URL password", regexp.MustCompile(`://[^\s/:@"']*:([^\s/?#"']+)@`)},
	{"webhook token", regexp.MustCompile(`(?:hooks\.slack\.com/services/\w+/\w+|discord(?:app)?\.com/api/webhooks/\d+)/([\w-]+)`)},
	{"bot token", regexp.MustCompile(`api\.telegram\.org/bot\d+:([\w-]+)`)},
	{"ping key", regexp.MustCompile(`hc-ping\.com/([\w-]{20,})`)},
	{"token", regexp.MustCompile(`\b((?:gh[opsu]_|github_pat_|glpat-|xox[abp]-|[rs]k_live_|sk-(?:proj|ant)-|AIza)[\w-]{20,}|eyJ[\w-]{8,}\.eyJ[\w-]+\.[\w-]+)`)},
}

// findInText finds credentials in an address, a body or any other text.
func findInText(text string) []find {
	var finds []find
	for _, pattern := range namedValues {
		for _, at := range pattern.FindAllStringSubmatchIndex(text, -1) {
			name := text[at[2]:at[3]]
			value := text[at[4]:at[5]]
			if isCredential(name, value) && !strings.Contains(value, "://") {
				finds = append(finds, find{at[4], at[5], name})
			}
		}
	}
	for _, shape := range shapes {
		for _, at := range shape.pattern.FindAllStringSubmatchIndex(text, -1) {
			if isPlainValue(text[at[2]:at[3]]) {
				finds = append(finds, find{at[2], at[3], shape.field})
			}
		}
	}
	return apart(finds)
}

// apart puts finds in order, and drops those that overlap an earlier one.
func apart(finds []find) []find {
	slices.SortStableFunc(finds, func(a, b find) int { return cmp.Compare(a.from, b.from) })
	var kept []find
	for _, f := range finds {
		if len(kept) == 0 || f.from >= kept[len(kept)-1].to {
			kept = append(kept, f)
		}
	}
	return kept
}

// replaceFinds returns text with something else in the place of each find. They must be apart.
func replaceFinds(text string, finds []find, replacement func(find) string) string {
	var out strings.Builder
	done := 0
	for _, f := range finds {
		out.WriteString(text[done:f.from])
		out.WriteString(replacement(f))
		done = f.to
	}
	return out.String() + text[done:]
}

const hidden = "…"

// proseCredential matches the way that a comment gives one away.
var proseCredential = regexp.MustCompile(`(?i)\b(?:password|passwd|passphrase|pwd?|token|secret|api[ _-]?key)(?: is |: *| ?= ?)(\S{4,})`)

// withoutCredentials hides the credentials in a command or in prose, for text that only people read.
func withoutCredentials(text string) string {
	finds := findInText(text)
	for _, f := range findInCommand(text) {
		finds = append(finds, f.find)
	}
	for _, at := range proseCredential.FindAllStringSubmatchIndex(text, -1) {
		finds = append(finds, find{from: at[2], to: at[3]})
	}
	// Where two readings begin together, the longer one is the safe one to hide.
	slices.SortFunc(finds, func(a, b find) int { return cmp.Compare(b.to, a.to) })
	return replaceFinds(text, apart(finds), func(find) string { return hidden })
}
