package importer

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"belfry/internal/typed/notation"
)

// A unit is a file of systemd with its drop-ins.
type unit struct {
	// name is empty if no header gave one.
	name, path string
	line       int
	// sections has the directives of each section, by its name in small letters.
	sections map[string][]notation.Directive
}

var (
	// unitHeader is the comment with which systemctl cat begins each file.
	unitHeader  = regexp.MustCompile(`^# *((?:\S*/)?([\w@.:\\-]+\.(?:timer|service|socket|path|target|mount|slice)))(\.d/[^/]+\.conf)?$`)
	sectionLine = regexp.MustCompile(`^\[([\w -]+)\]$`)
)

// A unitReader parts a text into units.
type unitReader struct {
	*conversion
	units   []*unit
	byName  map[string]*unit
	current *unit
	section string
	// header is the match of the header that has been seen since the last directive.
	header []string
}

func (c *conversion) splitUnits(text string) []*unit {
	r := unitReader{conversion: c, byName: map[string]*unit{}}
	var continued strings.Builder
	number := 0
	for raw := range strings.Lines(text + "\n\n") {
		number++
		raw = strings.TrimSpace(raw)
		if strings.HasPrefix(raw, "#") || strings.HasPrefix(raw, ";") {
			r.readComment(raw)
			continue
		}
		// A backslash at the end continues the line, unless it is itself escaped.
		if backslashes := len(raw) - len(strings.TrimRight(raw, `\`)); backslashes%2 == 1 {
			continued.WriteString(raw[:len(raw)-1] + " ")
			continue
		}
		r.readLine(number, strings.TrimSpace(continued.String()+raw))
		continued.Reset()
	}
	return r.units
}

// readComment lets a header with a path outrank a file's own comment that gives only a name.
func (r *unitReader) readComment(text string) {
	header := unitHeader.FindStringSubmatch(text)
	if header != nil && (r.header == nil || strings.HasPrefix(header[1], "/")) {
		r.header = header
	}
}

func (r *unitReader) readLine(number int, text string) {
	if text == "" {
		return
	}
	header := r.header
	r.header = nil
	if opened := sectionLine.FindStringSubmatch(text); opened != nil {
		r.section = strings.ToLower(opened[1])
		r.chooseUnit(number, header)
		return
	}
	name, value, isDirective := strings.Cut(text, "=")
	if !isDirective || r.current == nil {
		r.note(fmt.Sprintf("line %d", number), "Left out, as it is not a setting within a section.")
		return
	}
	directive := notation.Directive{Name: strings.TrimSpace(name), Value: strings.TrimSpace(value)}
	r.current.sections[r.section] = append(r.current.sections[r.section], directive)
}

// chooseUnit decides to which unit a section that has just opened belongs.
func (r *unitReader) chooseUnit(number int, header []string) {
	switch {
	case header != nil && strings.Contains(header[2], "-.") && r.current != nil:
		// A drop-in for all names that begin alike follows the unit that it changes.
	case header != nil && header[3] != "":
		name := header[2]
		r.current = cmp.Or(r.byName[name], r.byName[templateOf(name)])
		if r.current == nil {
			r.begin(number, name, header[1])
		}
		// Of a template's instance, only a drop-in gives the name.
		r.current.name = name
		r.byName[name] = r.current
	case header != nil:
		r.begin(number, header[2], header[1])
	case r.current == nil:
		r.begin(number, "", "")
	case r.current.name != "":
	case r.section != "install" && !strings.HasPrefix(r.section, "x-") && (r.current.has("timer") || r.current.has("service")):
		r.begin(number, "", "")
	}
}

func (r *unitReader) begin(number int, name, path string) {
	r.current = &unit{name: name, path: path, line: number, sections: map[string][]notation.Directive{}}
	r.units = append(r.units, r.current)
	r.byName[name] = r.current
}

var instancePart = regexp.MustCompile(`@(.*)\.(\w+)$`)

// templateOf gives backup@.service for backup@home.service.
func templateOf(name string) string { return instancePart.ReplaceAllString(name, "@.$2") }

func (u *unit) has(section string) bool { return u.sections[section] != nil }

// values gives a directive's values since it was last emptied.
func (u *unit) values(section, name string) []string {
	var values []string
	for _, directive := range u.sections[section] {
		switch {
		case !strings.EqualFold(directive.Name, name):
		case directive.Value == "":
			values = nil
		default:
			values = append(values, directive.Value)
		}
	}
	return values
}

// value is for a directive of which the last holds.
func (u *unit) value(section, name string) string {
	values := u.values(section, name)
	if len(values) == 0 {
		return ""
	}
	return values[len(values)-1]
}

func (u *unit) where() string { return cmp.Or(u.name, fmt.Sprintf("line %d", u.line)) }

func (u *unit) belongsToUser() bool { return strings.Contains(u.path, "/systemd/user") }
