package secret

import (
	"slices"
	"strings"
	"unicode"
)

// A nameKind says what the name of a header, field, parameter or variable tells of its value.
type nameKind int

const (
	ordinaryName nameKind = iota
	// vagueName is one such as key or STRIPE_KEY, which only its value can decide.
	vagueName
	// tokenName is for values that a machine makes, which are never short.
	tokenName
	passwordName
)

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

var (
	passwordWords = wordSet("password passwd passphrase passcode secret")
	tokenWords    = wordSet("token authorization bearer jwt cookie credential credentials sessionid jsessionid phpsessid")
	// shortPasswordWords also have everyday meanings: the working folder, a test that passed.
	shortPasswordWords = wordSet("pass pwd pw")
	vagueWords         = wordSet("key auth authentication signature sig session dsn pat")
	// keyOwners make a credential of the "key" that follows them.
	keyOwners = wordSet(`api access secret private auth license licence signing encryption master app application client
		subscription account service functions admin consumer shared ssh deploy session security integration`)
	// dataKeys and dataTokens come before a "key" or a "token" that opens nothing.
	dataKeys = wordSet(`sort partition primary foreign unique cache idempotency public publishable object row range hash group order
		lookup search index map dedup deduplication routing project issue item record field column translation message meta
		start next last evaluated page file parent composite natural hot`)
	dataTokens = wordSet(`next prev previous page paging pagination continuation continue cursor sync delta skip resume scroll marker
		idempotency cancellation change start starting forward backward max min per total input output`)
	// questions begin the name of a switch, as in USE_AUTH or has_password.
	questions = wordSet("use uses has is require requires enable disable allow show skip no with need needs")
	// attributes follow a credential's name to say something about it, as in token_type.
	attributes = wordSet(`type types kind url uri endpoint host server domain id ids arn ref name names label title description file path dir
		count length size limit usage expires expiry expiration expired exp ttl timeout lifetime age at date time created updated changed last
		enabled disabled required valid set policy hint prompt method methods mode scheme scope scopes format version algorithm alg status state
		error message user username email provider field prefix strength consent address symbol price amount balance supported rate stdin`)
	// gluedEndings end names that are written as one word, such as PGPASSWORD and apikey.
	gluedEndings = []string{"password", "passwd", "secret", "token", "key"}
)

// IsCredential reports whether the name of a header, field, parameter or variable says that its value
// is a credential. It goes by words, so client_secret and X-Api-Key are, and sort_key, token_type,
// nextPageToken and USE_AUTH are not.
func IsCredential(name string) bool { return kindOf(name) >= tokenName }

// MayBeCredential is IsCredential for where a person confirms the guess. It also takes names that
// are as often a credential as not, such as key, STRIPE_KEY and auth.
func MayBeCredential(name string) bool { return kindOf(name) >= vagueName }

func kindOf(name string) nameKind {
	words := wordsOf(name)
	if len(words) > 1 && questions[words[0]] {
		return ordinaryName
	}
	kind := ordinaryName
	for i, word := range words {
		if attributes[word] {
			kind = ordinaryName
		}
		kind = max(kind, kindOfWord(word, words[:i], i == len(words)-1))
	}
	return kind
}

func kindOfWord(word string, before []string, last bool) nameKind {
	previous := ""
	if len(before) > 0 {
		previous = before[len(before)-1]
	}
	switch {
	case passwordWords[word]:
		return passwordName
	case shortPasswordWords[word] && last && previous != "":
		return passwordName
	case word == "token" && slices.ContainsFunc(before, func(word string) bool { return dataTokens[word] }):
		return ordinaryName
	case word == "credentials" && previous == "allow", word == "key" && dataKeys[previous]:
		return ordinaryName
	case tokenWords[word], word == "key" && keyOwners[previous]:
		return tokenName
	case vagueWords[word], word == "pass", word == "pw":
		return vagueName
	}
	return ordinaryName
}

// wordsOf splits a name at punctuation, digits and changes of case, and gives its words in lower case.
func wordsOf(name string) []string {
	var words []string
	for run := range strings.FieldsFuncSeq(name, func(r rune) bool { return !unicode.IsLetter(r) }) {
		letters := []rune(run)
		start := 0
		for i := 1; i <= len(letters); i++ {
			if i == len(letters) || startsWord(letters, i) {
				words = append(words, unglue(strings.ToLower(string(letters[start:i])))...)
				start = i
			}
		}
	}
	return words
}

// startsWord finds the K of both apiKey and APIKey.
func startsWord(letters []rune, i int) bool {
	lowerFollows := i+1 < len(letters) && unicode.IsLower(letters[i+1])
	return unicode.IsUpper(letters[i]) && (!unicode.IsUpper(letters[i-1]) || lowerFollows)
}

func unglue(word string) []string {
	for _, ending := range gluedEndings {
		start, found := strings.CutSuffix(word, ending)
		// Many plain words end in "key".
		if found && start != "" && (ending != "key" || keyOwners[start]) {
			return []string{start, ending}
		}
	}
	return []string{word}
}
