// Package database is what the kinds of connection to SQL servers share: their address, their pool and their results.
package database

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"belfry/internal/format"
)

// An Address is a connection's URL in its parts.
type Address struct {
	User, Password string
	Host           string
	Port           uint16
	Database       string
	// Options has the URL's parameters, by their names in lower case.
	Options map[string]string
}

// Server is the host and the port.
func (a Address) Server() string { return net.JoinHostPort(a.Host, strconv.Itoa(int(a.Port))) }

var (
	// optionsStart finds where the parameters begin, in which an @ does not end a password.
	optionsStart = regexp.MustCompile(`/[^/@]*\?[\w-]+=`)
	// goAddress is how Go's MySQL driver writes one, without a scheme.
	goAddress = regexp.MustCompile(`^(?:mysql://)?(.*@)tcp\(([^)]*)\)`)
	hostName  = regexp.MustCompile(`^[\pL\pN_.:%-]+$`)
	// fileOptions would have Belfry read a file on its own machine.
	fileOptions = []string{"sslrootcert", "sslcert", "sslkey", "ssl-ca", "ssl-cert", "ssl-key", "passfile", "service", "servicefile"}
)

// parseAddress reads a URL. Its errors quote nothing that may be part of a password.
func (d *Dialect) parseAddress(text string) (Address, error) {
	text = strings.TrimPrefix(strings.Trim(text, `"'`), "jdbc:")
	scheme, rest, _ := strings.Cut(goAddress.ReplaceAllString(text, "mysql://$1$2"), "://")
	if strings.Contains(text, "{{") {
		return Address{}, errors.New("give the URL as it is; a connection holds no expressions")
	}
	if !slices.Contains(d.Schemes, strings.ToLower(scheme)) {
		return Address{}, fmt.Errorf("give a URL such as %s", d.example())
	}
	credentials, rest := cutCredentials(rest)
	parsed, err := url.Parse("//" + rest)
	if err != nil || parsed.Fragment != "" || !hostName.MatchString(parsed.Hostname()) {
		return Address{}, fmt.Errorf("give one host, and a port if it needs one, as in %s; a socket file cannot be used", d.example())
	}
	port, err := strconv.ParseUint(cmp.Or(parsed.Port(), d.Port), 10, 16)
	if err != nil || port == 0 {
		return Address{}, errors.New("give a port from 1 to 65535")
	}
	options, err := d.readOptions(parsed.RawQuery)
	if err != nil {
		return Address{}, err
	}
	user, password, _ := strings.Cut(credentials, ":")
	address := Address{
		User: cmp.Or(unescape(user), options["user"]), Password: cmp.Or(unescape(password), options["password"]),
		Host: parsed.Hostname(), Port: uint16(port), Database: strings.Trim(parsed.Path, "/"), Options: options,
	}
	if address.User == "" {
		return address, fmt.Errorf("name the user, as in %s", d.example())
	}
	return address, nil
}

func (d *Dialect) example() string {
	return d.Schemes[0] + "://user:password@db.example.com:" + d.Port + "/shop"
}

// cutCredentials lets a password hold @, / and #, as people paste them without escapes.
func cutCredentials(text string) (credentials, rest string) {
	end := len(text)
	if found := optionsStart.FindAllStringIndex(text, -1); found != nil {
		end = found[len(found)-1][0]
	}
	at := strings.LastIndex(text[:end], "@")
	return text[:max(at, 0)], text[at+1:]
}

// unescape leaves text as it is if it has a % that is no escape.
func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

func (d *Dialect) readOptions(query string) (map[string]string, error) {
	options := map[string]string{}
	for pair := range strings.FieldsFuncSeq(query, func(r rune) bool { return r == '&' }) {
		name, value, _ := strings.Cut(pair, "=")
		options[strings.ToLower(name)] = unescape(value)
	}
	known := slices.Concat([]string{"sslmode", "ssl-mode", "ssl", "tls", "user", "password"}, d.Options)
	for _, name := range slices.Sorted(maps.Keys(options)) {
		switch {
		case name == "sslrootcert" && options[name] == "system":
			options["sslmode"] = verifyFull
		case slices.Contains(fileOptions, name):
			return nil, fmt.Errorf("%s names a file on Belfry's server, and none is read; give certificates in the connection's own fields", name)
		case !slices.Contains(known, name):
			return nil, fmt.Errorf("it has a parameter that is not known; there are sslmode, %s", format.Joined(d.Options, "and"))
		}
	}
	return options, nil
}
