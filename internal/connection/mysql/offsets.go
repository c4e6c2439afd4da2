package mysqlconn

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"

	"belfry/internal/connection/database"
)

const wallClock = "2006-01-02 15:04:05.999999"

var changing = regexp.MustCompile(`(?i)\b(update|delete)\b`)

// runWithOffsets makes a parameter such as 2027-03-31T10:00:00+02:00 mean its instant. MariaDB drops the offset or refuses it,
// and only its complaint shows that the parameter is a time and not text. So the statement is undone and run with the session's own time.
func (s *session) runWithOffsets(ctx context.Context, query database.Query, rows *database.Collector) error {
	for {
		s.warnings = nil
		err := s.run(ctx, query, rows)
		complaints := s.warnings
		if refusal, refused := errors.AsType[*mysql.MySQLError](err); refused {
			complaints = []string{refusal.Message}
		}
		params, differs := s.withOwnTimes(ctx, query.Params, complaints)
		if params == nil || err == nil && !differs {
			return err
		}
		if !s.undo(ctx, query) {
			return errors.New("the server did not read a time's offset, and the statement may have had an effect; " +
				`give the session's own time, as in formatDate(time, "YYYY-MM-DD HH:mm:ss", "UTC")`)
		}
		query.Params = params
		rows.Clear()
		rows.Note("The server does not read a time's offset, so the statement was run again with the time in the session's zone.")
	}
}

// withOwnTimes replaces the times that the server complained of, or gives nil. differs says that dropping an offset changed one.
func (s *session) withOwnTimes(ctx context.Context, given []any, complaints []string) (params []any, differs bool) {
	for i, value := range given {
		text, _ := value.(string)
		quotes := func(complaint string) bool { return strings.Contains(complaint, "datetime value: '"+text+"'") }
		if !slices.ContainsFunc(complaints, quotes) {
			continue
		}
		instant, err := time.Parse(time.RFC3339, text)
		if err != nil {
			continue
		}
		own, err := s.ownTime(ctx, instant)
		if err != nil {
			continue // the server's complaint stands
		}
		if params == nil {
			params = slices.Clone(given)
		}
		params[i] = own.Format(wallClock)
		differs = differs || params[i] != instant.Format(wallClock)
	}
	return params, differs
}

// ownTime is what the session's clock shows at an instant.
func (s *session) ownTime(ctx context.Context, instant time.Time) (time.Time, error) {
	if fixed, err := time.Parse("-07:00", s.offset); err == nil {
		_, seconds := fixed.Zone()
		return instant.In(time.FixedZone("", seconds)), nil
	}
	answer, err := s.ask(ctx, fmt.Sprintf("SELECT CONVERT_TZ('%s', '+00:00', @@time_zone)", instant.UTC().Format(wallClock)))
	if err != nil || len(answer) == 0 {
		return time.Time{}, errors.Join(err, mysql.ErrMalformPkt)
	}
	return time.Parse(wallClock, answer[0][0])
}

// undo reports whether nothing is left of the statement. A rollback warns of what a table such as MyISAM's has kept.
func (s *session) undo(ctx context.Context, query database.Query) bool {
	if query.Preview || query.Begins("select") || query.Begins("with") && !changing.MatchString(query.Text) {
		return true
	}
	if !isWrite(query) || s.command(ctx, "ROLLBACK") != nil {
		return false
	}
	warnings, err := s.ask(ctx, "SHOW WARNINGS")
	const incomplete = "1196"
	return err == nil && !slices.ContainsFunc(warnings, func(warning []string) bool { return slices.Contains(warning, incomplete) })
}
