package site

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/labstack/echo/v4"
)

// readInput parses the query and, for pages, the form, so that handlers never mistake a broken request for empty fields.
func readInput(c echo.Context, limit int64) error {
	r := c.Request()
	r.Body = http.MaxBytesReader(c.Response().Writer, r.Body, limit)
	values, err := parseInput(c, limit)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge || r.ContentLength > limit {
		return echo.NewHTTPError(http.StatusRequestEntityTooLarge,
			"The request is larger than the limit of "+humanize.IBytes(uint64(limit))+".")
	}
	if err != nil {
		return echo.NewHTTPError(http.StatusBadRequest, "The request cannot be read: "+err.Error())
	}
	if !isText(r.URL.Path) {
		return echo.NewHTTPError(http.StatusBadRequest, "The address has a NUL character or is not UTF-8.")
	}
	for name, texts := range values {
		if !isText(name + " " + strings.Join(texts, " ")) {
			return echo.NewHTTPError(http.StatusBadRequest, fmt.Sprintf("The field %q has a NUL character or is not UTF-8.", name))
		}
	}
	forms := []url.Values{r.Form, r.PostForm}
	if r.MultipartForm != nil {
		forms = append(forms, r.MultipartForm.Value)
	}
	restoreLineEnds(forms)
	return nil
}

func parseInput(c echo.Context, limit int64) (url.Values, error) {
	r := c.Request()
	if isAPI(c) {
		return url.ParseQuery(r.URL.RawQuery)
	}
	if err := r.ParseForm(); err != nil {
		return nil, err
	}
	if err := r.ParseMultipartForm(limit); err != nil && !errors.Is(err, http.ErrNotMultipart) {
		return nil, err
	}
	return r.Form, nil
}

// isText reports whether both databases can store s.
func isText(s string) bool { return utf8.ValidString(s) && !strings.ContainsRune(s, 0) }

// restoreLineEnds undoes the CRLF that browsers put in place of each line break typed in a form.
// The forms hold the same texts, and go on sharing them, as one may have 10 MiB.
func restoreLineEnds(forms []url.Values) {
	restored := map[string]string{}
	for _, values := range forms {
		for _, texts := range values {
			for i, text := range texts {
				if restored[text] == "" {
					restored[text] = strings.ReplaceAll(text, "\r\n", "\n")
				}
				texts[i] = restored[text]
			}
		}
	}
}

// Field returns a form or query value without surrounding space. c.FormValue gives it verbatim.
func Field(c echo.Context, name string) string { return strings.TrimSpace(c.FormValue(name)) }

// PathNumber returns a numeric part of the path. Anything else there names nothing.
func PathNumber(c echo.Context, name string) (int64, error) {
	n, err := strconv.ParseInt(c.Param(name), 10, 64)
	if err != nil {
		return 0, ErrNoSuchAddress
	}
	return n, nil
}
