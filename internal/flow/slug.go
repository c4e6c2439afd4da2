package flow

import (
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"belfry/internal/problem"
)

// MaxSlug is the longest slug, in bytes.
const MaxSlug = 80

var (
	validSlug = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]*$`)
	notInSlug = regexp.MustCompile(`[^a-z0-9]+`)
)

// Slug makes a flow's key from its name: "Café sync" gives "cafe-sync". It leaves room for a
// suffix that makes it unique, and is "flow" for a name with no Latin letter or digit.
func Slug(name string) string {
	plain := strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) || r == '\'' || r == '’' {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKD.String(name))
	slug := strings.Trim(notInSlug.ReplaceAllString(plain, "-"), "-")
	if slug == "" {
		return "flow"
	}
	return strings.TrimRight(slug[:min(len(slug), MaxSlug-16)], "-")
}

// CheckSlug returns a problem.List, at the path "slug", unless slug can be a flow's key.
func CheckSlug(slug string) error {
	if len(slug) > MaxSlug {
		return problem.New("slug", "is longer than the limit of %d characters", MaxSlug)
	}
	if !validSlug.MatchString(slug) {
		return problem.New("slug", "%q may hold only lower-case letters, digits, - and _, and must start with a letter or digit; try %q", slug, Slug(slug))
	}
	return nil
}
