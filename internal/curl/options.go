package curl

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

var errFile = errors.New("the command sends a file, which a step cannot read; put the file's text in place of its name")

// An option is what some of curl's have in common.
type option struct {
	// names are separated by spaces.
	names      string
	takesValue bool
	// apply is nil for an option that makes no difference to the request.
	apply func(c *command, value string) error
	// note is said of an option that a step has no place for.
	note string
}

func setting(names string, set func(*command)) option {
	return option{names: names, apply: func(c *command, _ string) error {
		set(c)
		return nil
	}}
}

func taking(names string, take func(*command, string)) option {
	return option{names: names, takesValue: true, apply: func(c *command, value string) error {
		take(c, value)
		return nil
	}}
}

func refused(reason string) func(*command, string) error {
	return func(*command, string) error { return errors.New(reason) }
}

var options = []option{
	taking("--url", func(c *command, value string) { c.urls = append(c.urls, value) }),
	taking("-u --user", func(c *command, value string) { c.User = value }),
	taking("-A --user-agent", func(c *command, value string) { c.addHeader("User-Agent", value) }),
	taking("-e --referer", func(c *command, value string) { c.addHeader("Referer", strings.TrimSuffix(value, ";auto")) }),
	taking("-r --range", func(c *command, value string) { c.addHeader("Range", "bytes="+value) }),
	taking("--oauth2-bearer", func(c *command, value string) { c.addHeader("Authorization", "Bearer "+value) }),
	taking("-b --cookie", (*command).readCookie),
	taking("--data-raw", func(c *command, value string) { c.data = append(c.data, value) }),
	setting("-G --get", func(c *command) { c.get = true }),
	setting("-I --head", func(c *command) { c.head = true }),
	setting("-g --globoff", func(c *command) { c.globOff = true }),
	{names: "-X --request", takesValue: true, apply: (*command).readMethod},
	{names: "-H --header", takesValue: true, apply: (*command).readHeader},
	{names: "-d --data --data-ascii --data-binary", takesValue: true, apply: (*command).readData},
	{names: "--json", takesValue: true, apply: (*command).readJSON},
	{names: "--data-urlencode", takesValue: true, apply: func(c *command, value string) error { return addEncoded(&c.data, value) }},
	{names: "--url-query", takesValue: true, apply: (*command).readQuery},
	{names: "-F --form", takesValue: true, apply: (*command).readForm},
	{names: "--form-string", takesValue: true, apply: (*command).addPart},

	{names: "-T --upload-file", takesValue: true, apply: func(*command, string) error { return errFile }},
	{names: "--digest --ntlm --negotiate --aws-sigv4", apply: refused("the command signs in with Digest, NTLM, Kerberos or an AWS signature, which a step cannot")},
	{names: "-k --insecure", note: "The command accepts any certificate. A step does not: give a connection the server's CA certificate."},
	{names: "--cacert --capath -E --cert --key --cert-type --key-type --pass", takesValue: true, note: "The command's certificates were left out. A connection can hold them."},
	{names: "-x --proxy -U --proxy-user --resolve --connect-to", takesValue: true, note: "The command's proxy or own way to its host was left out."},
	{names: "-n --netrc --netrc-optional", note: "The command reads its password from .netrc. A connection can hold that."},
	{names: "-m --max-time --retry", takesValue: true, note: "Set the command's timeout and retries under Timeout and retries."},

	{names: "-o --output -w --write-out -D --dump-header -c --cookie-jar --connect-timeout --max-redirs --retry-delay --retry-max-time " +
		"--limit-rate --proto --proto-redir --output-dir --stderr --trace --trace-ascii --noproxy -C --continue-at", takesValue: true},
	{names: "-s --silent -S --show-error -v --verbose -i --include --show-headers -L --location --location-trusted -f --fail --fail-with-body " +
		"--compressed -O --remote-name -J --remote-header-name -N --no-buffer -# --progress-bar --no-progress-meter --basic --anyauth -q --disable " +
		"-4 --ipv4 -6 --ipv6 -0 --http1.0 --http1.1 --http2 --http2-prior-knowledge --http3 --tlsv1 --tlsv1.2 --tlsv1.3 --path-as-is --create-dirs " +
		"--retry-all-errors --retry-connrefused --ssl-no-revoke --no-keepalive --post301 --post302"},
}

var optionsByName = func() map[string]*option {
	byName := map[string]*option{}
	for i := range options {
		for name := range strings.FieldsSeq(options[i].names) {
			byName[name] = &options[i]
		}
	}
	return byName
}()

// splitOption parts an option's name from what is attached to it, as in -XPOST and --request=POST.
func splitOption(word string) (name, rest string, attached bool) {
	if strings.HasPrefix(word, "--") {
		return strings.Cut(word, "=")
	}
	return word[:2], word[2:], len(word) > 2
}

// read takes the words after curl.
func (c *command) read(words []string) error {
	for count := 0; len(words) > 0; count++ {
		if count == mostParts {
			return errTooManyParts
		}
		word := words[0]
		fromWord := words
		words = words[1:]
		if word == "--" {
			continue
		}
		if len(word) < 2 || word[0] != '-' {
			c.urls = append(c.urls, word)
			continue
		}
		name, value, attached := splitOption(word)
		known := optionsByName[name]
		switch {
		case known == nil:
			return fmt.Errorf("the option %.30q is not one that Belfry knows; take it out if it makes no difference to the request", name)
		case known.takesValue && !attached && len(words) == 0:
			return fmt.Errorf("the option %s has no value; paste the whole command", name)
		case known.takesValue && !attached:
			value = words[0]
			words = words[1:]
		case !known.takesValue && attached && len(name) == 2:
			// The rest of a cluster such as -sSL is read next, from the place that the cluster had.
			words = fromWord
			words[0] = "-" + value
		}
		if err := known.use(c, value); err != nil {
			return err
		}
	}
	return nil
}

func (o *option) use(c *command, value string) error {
	if o.note != "" {
		c.note(o.note)
	}
	if o.apply == nil {
		return nil
	}
	return o.apply(c, value)
}

var (
	token       = regexp.MustCompile("^[\\w!#$%&'*+.^`|~-]+$")
	quotedValue = regexp.MustCompile(`(?s)^"((?:[^"\\]|\\.)*)"(?:;.*)?$`)
	partOptions = regexp.MustCompile(`(?s);(?:type|filename|headers|encoder)=.*`)
)

func (c *command) readMethod(value string) error {
	if !token.MatchString(value) {
		return errors.New("the method is not a word such as GET or POST")
	}
	c.Method = strings.ToUpper(value)
	return nil
}

// readHeader takes "Name: value", "Name;" for an empty header, and "Name:" for none of that name.
func (c *command) readHeader(text string) error {
	name, value, hasColon := strings.Cut(text, ":")
	name, isEmpty := strings.CutSuffix(strings.TrimSpace(name), ";")
	value = strings.TrimSpace(value)
	switch {
	case strings.HasPrefix(text, ":"):
		// Some tools copy HTTP/2's own headers, such as :authority.
	case !token.MatchString(name) || !hasColon && !isEmpty || strings.ContainsAny(value, "\r\n"):
		return errors.New("a header is not written as 'Name: value' on one line")
	case value == "" && !isEmpty:
		c.removed = append(c.removed, strings.ToLower(name))
	default:
		c.addHeader(name, value)
	}
	return nil
}

func (c *command) readCookie(value string) {
	if strings.Contains(value, "=") {
		c.addHeader("Cookie", value)
	} else {
		c.note("The command's file of cookies was left out.")
	}
}

func (c *command) readData(value string) error {
	if strings.HasPrefix(value, "@") {
		return errFile
	}
	c.data = append(c.data, value)
	return nil
}

func (c *command) readJSON(value string) error {
	c.json = true
	return c.readData(value)
}

func (c *command) readQuery(value string) error {
	if asItIs, found := strings.CutPrefix(value, "+"); found {
		c.query = append(c.query, asItIs)
		return nil
	}
	return addEncoded(&c.query, value)
}

// addEncoded takes "name=content", "=content" or "content", of which only the content is encoded.
func addEncoded(list *[]string, text string) error {
	name, content, named := strings.Cut(text, "=")
	switch {
	case !named && strings.Contains(text, "@"):
		return errFile
	case !named:
		*list = append(*list, percentEncode(text))
	default:
		*list = append(*list, strings.TrimPrefix(name+"="+percentEncode(content), "="))
	}
	return nil
}

func (c *command) readForm(text string) error {
	name, content, _ := strings.Cut(text, "=")
	if strings.HasPrefix(content, "@") || strings.HasPrefix(content, "<") {
		return errFile
	}
	if quoted := quotedValue.FindStringSubmatch(content); quoted != nil {
		content = strings.NewReplacer(`\"`, `"`, `\\`, `\`).Replace(quoted[1])
	} else {
		content = partOptions.ReplaceAllString(content, "")
	}
	return c.addPart(name + "=" + content)
}

func (c *command) addPart(text string) error {
	name, content, named := strings.Cut(text, "=")
	if !named || strings.ContainsAny(name, "\"\r\n") {
		return errors.New("a form's field is not written as name=value")
	}
	c.parts = append(c.parts, `Content-Disposition: form-data; name="`+name+"\"\r\n\r\n"+content)
	return nil
}
