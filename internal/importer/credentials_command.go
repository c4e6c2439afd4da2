package importer

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// A commandFind is a credential in a shell command. Its positions are in the command as written.
type commandFind struct {
	find
	// value is what the program receives, without the shell's quotes and backslashes.
	value string
	// The quotation marks in force at its start and at its end, or 0.
	firstQuote, lastQuote byte
	// expands says that part of it is worked out by the shell, so that it can be hidden but not moved.
	expands bool
}

// A passwordOption is how a program takes a password under an option whose name does not say so.
type passwordOption struct {
	programs *regexp.Regexp
	flags    []string
	// attachedOnly is for a flag that asks at the terminal when it stands alone.
	attachedOnly bool
	// apartOnly is for a flag with which the program's longer options begin.
	apartOnly bool
	// afterUser is what parts the user name from the password, where one value holds both.
	afterUser string
}

var passwordOptions = []passwordOption{
	{programs: programs(`mysql(dump|admin|check|import|pump|show)?|mariadb(-\w+)?|7z[ar]?|rar`), flags: []string{"-p"}, attachedOnly: true},
	{programs: programs(`sshpass|mongo(sh|dump|restore|export|import)?|mydumper|login`), flags: []string{"-p"}},
	{programs: programs(`redis-cli|valkey-cli`), flags: []string{"-a"}},
	{programs: programs(`zip|unzip|sqlcmd|ipmitool|mosquitto_[ps]ub`), flags: []string{"-P"}}, //nolint:misspell // the broker is spelled so
	{programs: programs(`ldap(search|add|modify|delete)`), flags: []string{"-w"}},
	{programs: programs(`openssl`), flags: []string{"-k"}, apartOnly: true},
	{programs: programs(`curl`), flags: []string{"-u", "--user", "-U", "--proxy-user"}, afterUser: ":"},
	{programs: programs(`lftp`), flags: []string{"-u"}, afterUser: ","},
	{programs: programs(`smbclient`), flags: []string{"-U", "--user"}, afterUser: "%"},
	// These have a -p of another meaning, and are often run by way of one of the above.
	{programs: programs(`ssh|scp|sftp|rsync|cp|mkdir|tar`)},
}

func programs(names string) *regexp.Regexp { return regexp.MustCompile(`^(` + names + `)$`) }

var (
	// promptingProgram matches those whose --password takes no value after a space.
	promptingProgram = programs(`mysql\w*|mariadb.*|psql|pg_\w+`)
	namedWord        = regexp.MustCompile(`(?s)^-{0,2}([A-Za-z_][\w.-]*)=(.*)$`)
	formFields       = regexp.MustCompile(`&[\w.-]+=`)
	longOption       = regexp.MustCompile(`^--?([A-Za-z][\w-]+)$`)
	// switchOption matches options that speak of a password and take none.
	switchOption = regexp.MustCompile(`^(ask|no|with|skip|refresh|rotate|renew|reset|clear)-|-(stdin|fd|env|command|jar)$`)
	// bundledUser matches curl's -u behind its usual switches, as in -fsSu.
	bundledUser = regexp.MustCompile(`^-[fsSLkv]+u$`)
)

// maxShellDepth is how far commands within commands are followed, as in ssh host "sh -c '…'".
const maxShellDepth = 3

// findInCommand finds the credentials in a shell command, in order.
func findInCommand(source string) []commandFind { return findInShell(source, maxShellDepth) }

func findInShell(source string, depth int) []commandFind {
	var found []commandFind
	for _, words := range splitShell(source) {
		var scan argumentScan
		for _, word := range words {
			finds := scan.next(word.text)
			if depth > 1 && strings.Contains(word.text, " ") {
				for _, inner := range findInShell(word.text, depth-1) {
					if !inner.expands {
						finds = append(finds, inner.find)
					}
				}
			}
			for _, f := range apart(append(finds, findInText(word.text)...)) {
				if !word.places[f.from].expands {
					found = append(found, word.locate(f))
				}
			}
		}
	}
	return found
}

// locate turns a find in the word's text into one in the command.
func (w shellWord) locate(f find) commandFind {
	places := w.places[f.from:f.to]
	first := places[0]
	last := places[len(places)-1]
	return commandFind{
		find: find{first.from, last.to, f.field}, value: w.text[f.from:f.to], firstQuote: first.quote, lastQuote: last.quote,
		expands: slices.ContainsFunc(places, func(p shellPlace) bool { return p.expands }),
	}
}

// An argumentScan goes through the words of one simple command. Any word may name the program,
// because sudo, nice, docker exec and their like come before it.
type argumentScan struct {
	previous, program string
	option            passwordOption
	prompts           bool
}

// next returns the credentials that a word holds because of what it, or the word before it, is called.
func (s *argumentScan) next(word string) []find {
	previous := s.previous
	s.previous = word
	if bundledUser.MatchString(previous) {
		previous = "-u"
	}
	if finds := s.underProgramFlag(previous, word); finds != nil {
		return finds
	}
	// What follows -d or --data may be a whole form, whose fields are found as text.
	if m := namedWord.FindStringSubmatch(word); m != nil && !formFields.MatchString(m[2]) {
		return shifted(findInField(m[1], m[2]), len(word)-len(m[2]))
	}
	if m := longOption.FindStringSubmatch(previous); m != nil && word[0] != '-' && !s.prompts && !switchOption.MatchString(m[1]) {
		if password, isOpenSSL := strings.CutPrefix(word, "pass:"); isOpenSSL {
			return shifted(findInField("password", password), len("pass:"))
		}
		if isCredential(m[1], word) {
			return findInField(m[1], word)
		}
	}
	// After -u or -h, mysql is an account or a host.
	if previous != "-u" && previous != "-h" {
		s.noteProgram(path.Base(word))
	}
	return nil
}

func (s *argumentScan) noteProgram(name string) {
	s.prompts = s.prompts || promptingProgram.MatchString(name)
	for _, option := range passwordOptions {
		if option.programs.MatchString(name) {
			s.program = name
			s.option = option
		}
	}
}

func (s *argumentScan) underProgramFlag(previous, word string) []find {
	for _, flag := range s.option.flags {
		start := 0
		switch {
		case previous == flag && !s.option.attachedOnly:
		case strings.HasPrefix(word, flag+"=") && len(flag) > 2:
			start = len(flag) + 1
		case strings.HasPrefix(word, flag) && len(flag) == 2 && !s.option.apartOnly:
			start = len(flag)
		default:
			continue
		}
		if s.option.afterUser != "" {
			user, _, hasPassword := strings.Cut(word[start:], s.option.afterUser)
			if !hasPassword {
				continue
			}
			// Some services take a key as the user name, with an empty password.
			if start+len(user)+1 == len(word) && looksLikeKey(user) {
				return []find{{start, start + len(user), s.program + " key"}}
			}
			start += len(user) + 1
		}
		// After such a flag even a short value is a password. A dash says that there is none.
		if password := word[start:]; strings.Trim(password, "-") != "" && isLiteral(password) {
			return []find{{start, len(word), s.program + " password"}}
		}
	}
	return nil
}

func shifted(finds []find, by int) []find {
	for i := range finds {
		finds[i].from += by
		finds[i].to += by
	}
	return finds
}

var continuesName = regexp.MustCompile(`^\w`)

// readFromVariable rewrites a command so that the shell puts a variable where the credential was.
// The program receives the very same argument.
func (f commandFind) readFromVariable(command, variable string) string {
	before := command[:f.from]
	after := command[f.to:]
	if f.firstQuote == '"' && f.lastQuote == '"' && !continuesName.MatchString(after) {
		return before + "$" + variable + after
	}
	// Quotes that hold nothing else are dropped. Others are closed before the variable and opened again after it.
	if f.firstQuote != 0 {
		before += string(f.firstQuote)
	}
	if f.lastQuote != 0 {
		after = string(f.lastQuote) + after
	}
	if f.firstQuote == '\'' {
		before = strings.TrimSuffix(before, "''")
	}
	if f.lastQuote == '\'' {
		after = strings.TrimPrefix(after, "''")
	}
	return before + `"$` + variable + `"` + after
}
