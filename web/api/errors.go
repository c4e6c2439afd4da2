package api

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"belfry/internal/connection"
	"belfry/internal/problem"
)

// An Error is an RFC 9457 problem.
type Error struct {
	Title    string            `json:"title"`
	Status   int               `json:"status"`
	Detail   string            `json:"detail" doc:"The cause, worded for a person."`
	Errors   problem.List      `json:"errors,omitempty" doc:"With 422: each mistake, its field and, in a document, its line."`
	Readings []Reading         `json:"readings,omitempty" doc:"For an ambiguous schedule: the meanings to choose from."`
	Offer    *connection.Offer `json:"offer,omitempty" doc:"For the test of a connection: what it found, for an admin to confirm."`
}

func errorOf(status int, detail string, problems problem.List) *Error {
	return &Error{Title: http.StatusText(status), Status: status, Detail: detail, Errors: problems}
}

func (e *Error) Error() string { return e.Detail }

// GetStatus implements huma.StatusError.
func (e *Error) GetStatus() int { return e.Status }

// ContentType implements huma.ContentTypeFilter.
func (*Error) ContentType(string) string { return "application/problem+json" }

// huma has only this variable through which to shape the errors that it finds itself.
func init() { huma.NewError = newError }

// newError leaves out the values that huma would echo, since one may be a secret.
func newError(status int, message string, causes ...error) huma.StatusError {
	var problems problem.List
	for _, cause := range causes {
		if detail, ok := errors.AsType[*huma.ErrorDetail](cause); ok {
			_, path, _ := strings.Cut(detail.Location, ".")
			problems.Add(path, "%s", detail.Message)
		}
	}
	if problems != nil {
		message = problems.Error()
	}
	switch {
	case status == http.StatusBadRequest:
		status = http.StatusUnprocessableEntity
	case message == "cannot read request body":
		// huma blames the server for a body that the caller broke off.
		status = http.StatusBadRequest
	}
	return errorOf(status, message, problems)
}

// answer turns a handler's error into what the caller is told.
func (s *server) answer(ctx context.Context, route string, err error) *Error {
	if stated, ok := errors.AsType[*Error](err); ok {
		return stated
	}
	if ctx.Err() != nil {
		return errorOf(http.StatusRequestTimeout, "The request was canceled.", nil)
	}
	status, message := s.Explain(route, err)
	problems, _ := errors.AsType[problem.List](err)
	return errorOf(status, message, problems)
}

// renamePath gives problems the name that their field has in the API.
func renamePath(err error, from, to string) error {
	problems, _ := errors.AsType[problem.List](err)
	for i, p := range problems {
		if rest, ok := strings.CutPrefix(p.Path, from); ok {
			problems[i].Path = to + rest
		}
	}
	return err
}

// withoutLines is for a document that was part of a larger body, in which its own lines mean nothing.
func withoutLines(err error) problem.List {
	problems, _ := errors.AsType[problem.List](err)
	for i := range problems {
		problems[i].Line = 0
	}
	return problems
}
