package secret

import "strings"

// stems has, by its first letter, a part of every word that can make a credential of a name, and
// of every form that is one without a name.
var stems = func() (byLetter [256][]string) {
	for stem := range strings.FieldsSeq("pass pw secret token auth bearer jwt cookie credential sess key sig dsn pat eyj @") {
		byLetter[stem[0]] = append(byLetter[stem[0]], stem)
		upper := strings.ToUpper(stem)[0]
		byLetter[upper] = byLetter[stem[0]]
	}
	return byLetter
}()

// Mentions is a quick first look at a name or a text. Where it is false, Conceal finds nothing.
func Mentions[Text string | []byte](text Text) bool {
	for i := range len(text) {
		for _, stem := range stems[text[i]] {
			matched := 1
			for matched < len(stem) && i+matched < len(text) && text[i+matched]|0x20 == stem[matched] {
				matched++
			}
			if matched == len(stem) {
				return true
			}
		}
	}
	return false
}

// quickKindOf spares most names the splitting into words.
func quickKindOf(name string) nameKind {
	if !Mentions(name) {
		return ordinaryName
	}
	return kindOf(name)
}
