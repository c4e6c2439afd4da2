package importer

import "strings"

// A shellWord is one word of a command, as the program receives it apart from expansions.
type shellWord struct {
	text string
	// places has one entry for each byte of text.
	places []shellPlace
}

// A shellPlace is where a byte of a word was written, and how.
type shellPlace struct {
	from, to int
	// quote is the quotation mark that it stands within, or 0.
	quote byte
	// expands says that the shell puts something else in its place.
	expands bool
}

// A shellReader splits a command line as a POSIX shell does, as far as finding credentials needs.
type shellReader struct {
	source   string
	commands [][]shellWord
	words    []shellWord
	text     []byte
	places   []shellPlace
	quote    byte
	// outer holds the quotes to go back to at the end of each open parenthesis.
	outer []byte
}

// splitShell returns the words of each simple command. It stops at the text of a here-document,
// where quotes and variables follow other rules.
func splitShell(source string) [][]shellWord {
	r := shellReader{source: source}
	if start := strings.Index(strings.ReplaceAll(source, "<<<", "   "), "<<"); start >= 0 {
		line, _, _ := strings.Cut(source[start:], "\n")
		r.source = source[:start+len(line)]
	}
	for at := 0; at < len(r.source); {
		at += r.read(at)
	}
	r.endCommand()
	return r.commands
}

// read takes what begins at a position, and returns its length.
func (r *shellReader) read(at int) int {
	rest := r.source[at:]
	switch c := rest[0]; {
	case r.quote != 0 && c == r.quote:
		r.quote = 0
	case r.quote == '\'':
		r.add(c, shellPlace{from: at, to: at + 1})
	case strings.HasPrefix(rest, "\\\n"):
		return 2
	case c == '\\' && len(rest) > 1 && (r.quote == 0 || strings.Contains("$`\"\\", rest[1:2])):
		r.add(rest[1], shellPlace{from: at, to: at + 2})
		return 2
	case c == '(' && (r.quote == 0 || strings.HasSuffix(r.source[:at], "$")):
		r.endCommand()
		r.outer = append(r.outer, r.quote)
		r.quote = 0
	case c == '$' || c == '`':
		r.add(c, shellPlace{from: at, to: at + 1, expands: true})
	case r.quote != 0:
		r.add(c, shellPlace{from: at, to: at + 1})
	case c == '"' || c == '\'':
		r.quote = c
	case c == '#' && len(r.text) == 0:
		comment, _, _ := strings.Cut(rest, "\n")
		return len(comment)
	case c == ')' && len(r.outer) > 0:
		r.endCommand()
		r.quote = r.outer[len(r.outer)-1]
		r.outer = r.outer[:len(r.outer)-1]
	case strings.Contains(";&|)\n", rest[:1]):
		r.endCommand()
	case strings.Contains(" \t\r<>", rest[:1]):
		r.endWord()
	default:
		r.add(c, shellPlace{from: at, to: at + 1})
	}
	return 1
}

func (r *shellReader) add(c byte, place shellPlace) {
	place.quote = r.quote
	r.text = append(r.text, c)
	r.places = append(r.places, place)
}

func (r *shellReader) endWord() {
	if len(r.text) > 0 {
		r.words = append(r.words, shellWord{string(r.text), r.places})
	}
	r.text = nil
	r.places = nil
}

func (r *shellReader) endCommand() {
	r.endWord()
	if len(r.words) > 0 {
		r.commands = append(r.commands, r.words)
	}
	r.words = nil
}
