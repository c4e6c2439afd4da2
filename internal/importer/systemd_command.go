package importer

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// loadVariables reads a file of NAME=value. Having the shell read it would run what systemd takes as text.
const loadVariables = `load() {
  while read -r line || [ -n "$line" ]; do
    name=${line%%=*} text=${line#*=}
    case $name in "$line" | "" | [0-9]* | *[!A-Za-z0-9_]*) continue ;; esac
    case $text in \"*\" | \'*\') text=${text#?}; text=${text%?} ;; esac
    export "$name=$text"
  done < "$1"
}`

var umask = regexp.MustCompile(`^[0-7]{1,4}$`)

// script writes the service's commands for a shell, so that each program gets the arguments that systemd gave it.
func (s *service) script() string {
	var lines []string
	if mask := s.setting("UMask"); umask.MatchString(mask) {
		lines = append(lines, "umask "+mask)
	}
	files := s.values("service", "EnvironmentFile")
	if files != nil {
		s.note(s.place, "The command reads EnvironmentFile itself, so its account must be allowed to, and each value must be on one line without escapes.")
		lines = append(lines, loadVariables)
	}
	for _, file := range files {
		path, isOptional := strings.CutPrefix(file, "-")
		if strings.ContainsAny(path, "*?[") {
			s.obstruct("EnvironmentFile has a wildcard; name each file.")
		}
		word := s.shellWord(path, false)
		if isOptional {
			lines = append(lines, "[ ! -e "+word+" ] || load "+word)
		} else {
			lines = append(lines, "load "+word)
		}
	}
	if s.values("service", "ExecStart") == nil {
		s.obstruct("It has no ExecStart.")
	}
	for _, name := range []string{"ExecCondition", "ExecStartPre", "ExecStart", "ExecStartPost"} {
		for _, value := range s.values("service", name) {
			lines = append(lines, s.commandLines(name, value)...)
		}
	}
	script := strings.Join(lines, "\n")
	// The first failure ends it, and a variable is never taken for a pattern of files.
	if len(lines) > 1 || splitVariable.MatchString(script) {
		return "set -ef\n" + script
	}
	return script
}

var splitVariable = regexp.MustCompile(` \$\w`)

func (s *service) commandLines(directive, value string) []string {
	var lines []string
	for words := s.words(value); len(words) > 0; {
		end := slices.IndexFunc(words, func(w unitWord) bool { return w.isSeparator })
		if end < 0 {
			end = len(words)
		}
		if end > 0 {
			lines = append(lines, s.commandLine(directive, words[:end]))
		}
		words = words[min(end+1, len(words)):]
	}
	return lines
}

func (s *service) commandLine(directive string, words []unitWord) string {
	program := strings.TrimLeft(words[0].text, "-@:+!|")
	prefixes := strings.TrimSuffix(words[0].text, program)
	arguments := words[1:]
	if strings.Contains(prefixes, "@") && len(arguments) > 0 {
		s.note(s.place, "%s gave its program another name (@), which is left out.", directive)
		arguments = arguments[1:]
	}
	if user := s.setting("User"); strings.ContainsAny(prefixes, "+!") && user != "" && user != "root" {
		s.note(s.place, "A line of %s ran as root (+ or !). Here it runs as the service's user.", directive)
	}
	if strings.Contains(prefixes, "|") {
		s.obstruct("%s ran in the account's own shell (|); check its quoting.", directive)
	}
	line := s.shellWord(program, false)
	// A shell has its own echo, test and others, which differ from the programs.
	if !strings.HasPrefix(program, "/") && !strings.HasPrefix(program, "%") {
		line = "env " + line
	}
	for _, argument := range arguments {
		line += " " + s.shellWord(argument.text, !strings.Contains(prefixes, ":"))
	}
	switch {
	case strings.Contains(prefixes, "-"):
		return line + " || true"
	case directive == "ExecCondition":
		return line + " || exit $(($? == 255))"
	}
	return line
}

var (
	wholeVariable = regexp.MustCompile(`^\$[A-Za-z_]\w*$`)
	substitution  = regexp.MustCompile(`%%|%h|\$\$|\$\{[A-Za-z_]\w*\}`)
)

// shellWord quotes all of a word but what systemd would have filled in.
func (s *service) shellWord(text string, hasVariables bool) string {
	if hasVariables && wholeVariable.MatchString(text) {
		return text
	}
	var word, plain strings.Builder
	endPlain := func() {
		if plain.Len() > 0 {
			word.WriteString(shellText(s.expand(plain.String())))
		}
		plain.Reset()
	}
	done := 0
	for _, at := range substitution.FindAllStringIndex(text, -1) {
		plain.WriteString(text[done:at[0]])
		done = at[1]
		switch found := text[at[0]:at[1]]; {
		case found == "%h" && s.specifiers['h'] == "":
			endPlain()
			word.WriteString(`"$HOME"`)
		case found[0] == '%' || !hasVariables:
			plain.WriteString(found)
		case found == "$$":
			plain.WriteString("$")
		default:
			endPlain()
			word.WriteString(`"` + found + `"`)
		}
	}
	plain.WriteString(text[done:])
	endPlain()
	if word.Len() == 0 {
		return "''"
	}
	return word.String()
}

// A unitWord is one item of a directive, without its quotes and escapes.
type unitWord struct {
	text string
	// isSeparator is set for the bare semicolon between two commands.
	isSeparator bool
}

// words parts a value as systemd.syntax(7) says under Quoting.
func (s *service) words(value string) []unitWord {
	var words []unitWord
	for rest := strings.TrimLeft(value, " \t"); rest != ""; rest = strings.TrimLeft(rest, " \t") {
		before := rest
		var text strings.Builder
		var quote byte
		for rest != "" && (quote != 0 || rest[0] != ' ' && rest[0] != '\t') {
			length := 1
			switch c := rest[0]; {
			case c == '\\':
				var meaning string
				meaning, length = unescape(rest)
				text.WriteString(meaning)
			case c == quote:
				quote = 0
			case quote == 0 && (c == '"' || c == '\''):
				quote = c
			default:
				text.WriteByte(c)
			}
			rest = rest[length:]
		}
		if quote != 0 {
			s.obstruct("A quotation mark is never closed, so systemd refuses the unit.")
		}
		written := before[:len(before)-len(rest)]
		if written == `\;` {
			words = append(words, unitWord{text: ";"})
		} else {
			words = append(words, unitWord{text: text.String(), isSeparator: written == ";"})
		}
	}
	return words
}

// unescape reads what begins with a backslash. One that systemd does not know stays as it is.
func unescape(text string) (meaning string, length int) {
	switch {
	case len(text) < 2:
		return text, len(text)
	case text[1] == 's':
		return " ", 2
	case text[1] == '"' || text[1] == '\'':
		return text[1:2], 2
	}
	r, isRune, rest, err := strconv.UnquoteChar(text, 0)
	switch {
	case err != nil || r == 0:
		return text[:2], 2
	case isRune:
		return string(r), len(text) - len(rest)
	}
	return string([]byte{byte(r)}), len(text) - len(rest)
}

// specifiers holds what is known of the values that a unit writes as %n and so on.
type specifiers map[byte]string

func specifiersOf(unitName, home string) specifiers {
	known := specifiers{'%': "%", 'h': home}
	if home != "" {
		known['u'] = "root"
		known['t'] = "/run"
		known['S'] = "/var/lib"
		known['C'] = "/var/cache"
		known['L'] = "/var/log"
		known['E'] = "/etc"
	}
	stem := unitName[:max(strings.LastIndex(unitName, "."), 0)]
	prefix, instance, isTemplate := strings.Cut(stem, "@")
	known['p'] = prefix
	known['i'] = instance
	if !strings.Contains(instance, `\`) {
		known['I'] = strings.ReplaceAll(instance, "-", "/")
	}
	if !isTemplate || instance != "" {
		known['n'] = unitName
		known['N'] = stem
	}
	return known
}

var specifier = regexp.MustCompile(`%[%A-Za-z]`)

// expand leaves those that are not known as they are, and names one of them.
func (known specifiers) expand(text string) (expanded, unknown string) {
	expanded = specifier.ReplaceAllStringFunc(text, func(found string) string {
		if value := known[found[1]]; value != "" {
			return value
		}
		unknown = found
		return found
	})
	return expanded, unknown
}
