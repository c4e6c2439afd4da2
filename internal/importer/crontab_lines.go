package importer

import (
	"iter"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A line is a crontab line that is neither blank nor a comment.
type line struct {
	number int
	// comment holds the lines of prose directly above.
	comment []string
	// A variable has a name and a value, a job has times and a command, and anything else a fault.
	name, value    string
	times, command string
	fault          string
}

var (
	assignment   = regexp.MustCompile(`^([A-Za-z_]\w*)\s*=\s*(.*)$`)
	timeField    = regexp.MustCompile(`^[*?\d][-*?\d,/]*$`)
	systemLegend = regexp.MustCompile(`(?im)^\s*#.*(dow|\*)\s+user(-?name)?\s+command`)
	accountName  = regexp.MustCompile(`^[A-Za-z_][\w-]*$`)
)

func splitLines(text string) iter.Seq[line] {
	return func(yield func(line) bool) {
		var comment []string
		number := 0
		for raw := range strings.SplitSeq(text, "\n") {
			number++
			raw = strings.TrimSpace(raw)
			if strings.HasPrefix(raw, "#") {
				comment = extendComment(comment, raw)
				continue
			}
			if raw != "" {
				l := parseLine(raw)
				l.number = number
				l.comment = comment
				if !yield(l) {
					return
				}
			}
			comment = nil
		}
	}
}

func parseLine(text string) line {
	if strings.ContainsRune(text, utf8.RuneError) {
		return line{fault: "it is not UTF-8 text; save the file as UTF-8"}
	}
	if m := assignment.FindStringSubmatch(text); m != nil {
		return line{name: m[1], value: unquote(m[2])}
	}
	// cronie reads a leading dash as "do not log this job".
	rest := strings.TrimPrefix(text, "-")
	fields := make([]string, 5)
	if strings.HasPrefix(rest, "@") {
		fields = fields[:1]
	}
	for i := range fields {
		fields[i], rest = cutWord(rest)
	}
	first, _ := cutWord(rest)
	switch {
	case fields[0] == "" || unicode.IsLetter([]rune(fields[0])[0]):
		return line{fault: "it is neither a job (five time fields and a command) nor NAME=value"}
	case rest == "":
		return line{fault: "a job needs five time fields, or a macro such as @daily, and then a command"}
	case len(fields) == 5 && timeField.MatchString(first):
		return line{fault: "it has more than five time fields, and cron would take the sixth for the command"}
	}
	return line{times: canonicalCase(strings.Join(fields, " ")), command: rest}
}

func cutWord(text string) (word, rest string) {
	text = strings.TrimSpace(text)
	end := strings.IndexFunc(text, unicode.IsSpace)
	if end < 0 {
		return text, ""
	}
	return text[:end], strings.TrimSpace(text[end:])
}

func unquote(value string) string {
	if last := len(value) - 1; last > 0 && (value[0] == '"' || value[0] == '\'') && value[last] == value[0] {
		return value[1:last]
	}
	return value
}

var (
	usualAccounts = strings.Fields("root www-data nobody daemon apache postgres ubuntu ec2-user")
	usualPrograms = strings.Fields(`bash bundle cat cd cp curl date docker echo env exec export find flock git if
		ionice java logger make mv mysqldump nice node npm perl pg_dump php printf python python3 rm rsync ruby
		run-parts sh sleep source ssh sudo systemctl tar test timeout touch wget`)
)

// detectFormat tells a system crontab from a user's by the word after each job's times. Where the
// jobs disagree or none settles it, the format is empty and open is a job to show in the question.
func detectFormat(text string, lines iter.Seq[line]) (format Format, open line) {
	system := systemLegend.MatchString(text)
	user := false
	for l := range lines {
		if l.times == "" {
			continue
		}
		word, rest := cutWord(l.command)
		switch {
		case !accountName.MatchString(word), rest == "", strings.ContainsAny(rest[:1], "-<>|&;"),
			slices.Contains(usualPrograms, word):
			user = true
			continue
		case slices.Contains(usualAccounts, strings.ToLower(word)):
			system = true
		}
		if open.number == 0 {
			open = l
		}
	}
	switch {
	case open.number == 0, user && !system:
		return UserCrontab, open
	case system && !user:
		return SystemCrontab, open
	}
	return "", open
}

// splitInput treats % as cron does: the first ends the command, later ones are line ends in its
// standard input, and \% is a plain percent sign.
func splitInput(text string) (command, stdin string) {
	var parts []string
	var part strings.Builder
	for i := 0; i < len(text); i++ {
		switch {
		case text[i] == '%':
			parts = append(parts, part.String())
			part.Reset()
			continue
		case text[i] == '\\' && i+1 < len(text):
			i++
			if text[i] != '%' {
				part.WriteByte('\\')
			}
		}
		part.WriteByte(text[i])
	}
	parts = append(parts, part.String())
	stdin = strings.Join(parts[1:], "\n")
	if stdin != "" && !strings.HasSuffix(stdin, "\n") {
		stdin += "\n"
	}
	return parts[0], stdin
}
