package site

import (
	"net/http"
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"

	"belfry/internal/problem"
)

// ListStatus keeps what is wrong with a list's filters for the page to show, and passes other errors on.
func ListStatus(err error, problems *problem.List) (int, error) {
	if found, ok := ProblemsIn(err); ok {
		*problems = found
		return http.StatusUnprocessableEntity, nil
	}
	return http.StatusOK, err
}

// ShownIDs returns the rows that a list asks to have refreshed in place.
func ShownIDs(c echo.Context) (ids []int64) {
	if !IsHTMX(c) {
		return nil
	}
	for text := range strings.SplitSeq(Field(c, "shown"), ",") {
		if id, err := strconv.ParseInt(text, 10, 64); err == nil {
			ids = append(ids, id)
		}
	}
	return ids
}
