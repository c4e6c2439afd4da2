package web

import (
	"net/http"
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"

	"belfry/internal/problem"
)

// listStatus keeps what is wrong with a list's filters for the page to show, and passes other errors on.
func listStatus(err error, problems *problem.List) (int, error) {
	if found, ok := problemsIn(err); ok {
		*problems = found
		return http.StatusUnprocessableEntity, nil
	}
	return http.StatusOK, err
}

// shownIDs returns the rows that a list asks to have refreshed in place.
func shownIDs(c echo.Context) (ids []int64) {
	if !isHTMX(c) {
		return nil
	}
	for text := range strings.SplitSeq(field(c, "shown"), ",") {
		if id, err := strconv.ParseInt(text, 10, 64); err == nil {
			ids = append(ids, id)
		}
	}
	return ids
}

// excerpt is the start of a text, in at most this many characters and an ellipsis.
func excerpt(text string, length int) string {
	for i := range text {
		if length--; length < 0 {
			return text[:i] + "…"
		}
	}
	return text
}
