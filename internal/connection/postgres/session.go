package postgresconn

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"belfry/internal/connection/database"
	"belfry/internal/format"
)

type session struct {
	conn *pgconn.PgConn
	// rows is the result of the statement that is running, or nil.
	rows *database.Collector
}

func (s *session) notice(_ *pgconn.PgConn, notice *pgconn.Notice) {
	if s.rows != nil {
		s.rows.Note(notice.Severity + ": " + notice.Message)
	}
}

var clientCopy = regexp.MustCompile(`(?i)\b(from\s+stdin|to\s+stdout|from\s+stdout|to\s+stdin)\b`)

func (s *session) Run(ctx context.Context, query database.Query, rows *database.Collector) error {
	if query.Begins("copy") && clientCopy.MatchString(query.Text) {
		return errors.New("COPY cannot go through a step; use SELECT or INSERT")
	}
	if query.HasListAfterIn() {
		return errors.New("IN ($1) takes one value, and was given a list; write = ANY($1), or <> ALL($1) for NOT IN")
	}
	s.rows = rows
	defer func() { s.rows = nil }()
	limits := s.limit(ctx)
	statement, err := s.conn.Prepare(ctx, "", query.Text, nil)
	if err != nil && s.conn.IsClosed() {
		return &database.Failure{Err: database.Lost(err, false), Unsent: true}
	}
	if err != nil {
		return s.explain(err, query, false)
	}
	if wanted := len(statement.ParamOIDs); wanted != len(query.Params) {
		return fmt.Errorf("the query takes %s, written $1, $2 and so on, and the step gives %d", format.Plural(wanted, "parameter"), len(query.Params))
	}
	if query.Preview && len(statement.Fields) == 0 {
		return database.ErrNotReadOnly
	}
	// A transaction undoes a statement whose rows are too many, or whose end Belfry does not see. VACUUM and procedures may need to be outside one.
	plain := len(statement.Fields) > 0 && !query.Begins("call") || query.Begins("insert", "update", "delete", "merge", "with")
	if !query.Preview && !plain {
		return s.explain(s.execute(ctx, query, statement), query, true)
	}
	begin := "BEGIN"
	if query.Preview {
		begin = "BEGIN READ ONLY"
	}
	err = s.command(ctx, begin+limits)
	if err == nil {
		err = s.execute(ctx, query, statement)
	}
	if err != nil {
		return s.explain(err, query, false)
	}
	if query.Preview {
		return s.explain(s.command(ctx, "ROLLBACK"), query, false)
	}
	return s.explain(s.command(ctx, "COMMIT"), query, true)
}

// limit has the server stop the statement by itself: once it finds the client gone, or else after the timeout.
// A server that refuses a setting, as older ones and look-alikes do, goes without it.
// Behind a pooler, whose sessions pass to others, settings can only be a transaction's, so it returns them to follow BEGIN.
func (s *session) limit(ctx context.Context) (inTransaction string) {
	pooled := fmt.Sprintf("pg_backend_pid() <> %d", s.conn.PID())
	settings := []string{"SELECT set_config('client_connection_check_interval', '1s', " + pooled + ")"}
	if timeout := database.ServerTimeout(ctx).Milliseconds(); timeout > 0 {
		const unlessShorter = "SELECT set_config('statement_timeout', '%d', %s) WHERE current_setting('statement_timeout')::interval NOT BETWEEN '1 ms' AND '%[1]d ms'"
		settings = append(settings, fmt.Sprintf(unlessShorter, timeout, pooled))
	}
	for _, setting := range settings {
		if s.command(ctx, setting) == nil {
			inTransaction += "; " + setting
		}
	}
	return inTransaction
}

func (s *session) command(ctx context.Context, text string) error {
	return s.conn.Exec(ctx, text).Close()
}

// A refusedRow is why a result was given up, which says more than the error that stopping it brings.
type refusedRow struct{ error }

func (s *session) execute(ctx context.Context, query database.Query, statement *pgconn.StatementDescription) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	params := make([][]byte, len(query.Params))
	for i, value := range query.Params {
		params[i] = paramText(value, statement.ParamOIDs[i])
	}
	var names []string
	var formats []int16
	var writers []cellWriter
	for _, field := range statement.Fields {
		resultFormat, writer := writerFor(field.DataTypeOID)
		names = append(names, field.Name)
		formats = append(formats, resultFormat)
		writers = append(writers, writer)
	}
	s.rows.SetColumns(names)
	reader := s.conn.ExecParams(ctx, query.Text, params, statement.ParamOIDs, nil, formats)
	refused := checkUnchanged(statement.Fields, reader.FieldDescriptions())
	appendCell := func(out []byte, column int) ([]byte, error) {
		return writers[column].append(out, reader.Values()[column])
	}
	for refused == nil && reader.NextRow() {
		refused = s.rows.AddRow(appendCell)
	}
	if refused != nil {
		stop()
	}
	tag, err := reader.Close()
	if refused != nil {
		return refusedRow{refused}
	}
	if len(names) == 0 || !tag.Select() {
		s.rows.SetAffected(tag.RowsAffected())
	}
	return err
}

// checkUnchanged guards against a table that was altered after the statement was described.
func checkUnchanged(described, given []pgconn.FieldDescription) error {
	for i, field := range given {
		if len(given) != len(described) || field.Name != described[i].Name || field.DataTypeOID != described[i].DataTypeOID {
			return &database.Failure{Err: errors.New("the query's columns changed while it ran")}
		}
	}
	return nil
}

// explain words an error. mayHaveActed says that, if the session broke, the statement may still have been carried out.
func (s *session) explain(err error, query database.Query, mayHaveActed bool) error {
	refused, isRefused := errors.AsType[refusedRow](err)
	_, tooLong := errors.AsType[*pgproto3.ExceededMaxBodyLenErr](err)
	answer, answered := errors.AsType[*pgconn.PgError](err)
	switch {
	case err == nil:
		return nil
	case isRefused:
		return refused.error
	case tooLong:
		return database.ErrTooLarge
	case !answered || s.conn.IsClosed():
		return database.Lost(err, mayHaveActed)
	case query.Preview && answer.Code == "25006":
		return database.ErrNotReadOnly
	}
	return passingIf(answer, errors.New(wordsOf(answer, query.Text)))
}

// refusedParameter matches the context that PostgreSQL gives for a value that it cannot read.
var refusedParameter = regexp.MustCompile(`portal parameter (\$\d+)`)

func wordsOf(answer *pgconn.PgError, query string) string {
	first := answer.Message
	if characters := []rune(query); answer.Position > 0 && int(answer.Position) <= len(characters) {
		first += fmt.Sprintf(", on line %d", 1+strings.Count(string(characters[:answer.Position-1]), "\n"))
	}
	hint := answer.Hint
	if named := refusedParameter.FindStringSubmatch(answer.Where); named != nil {
		first += ", in the parameter " + named[1]
		if strings.HasSuffix(answer.Message, `: ""`) {
			hint = `Empty text is not NULL. To send it as NULL, write {{ VALUE == "" ? null : VALUE }}.`
		}
	}
	if strings.Contains(answer.Message, "multiple commands") {
		hint = "A step runs one statement. Use a step for each, or join them with WITH or in a DO block."
	} else if answer.Code == "42601" && strings.Contains(query, "?") {
		hint = cmp.Or(hint, "In PostgreSQL, parameters are written $1, $2 and so on.")
	}
	return strings.TrimSpace(fmt.Sprintf("%s (SQLSTATE %s)\n%s", first, answer.Code, strings.TrimSpace(answer.Detail+"\n"+hint)))
}

// Reset leaves a session that is in a transaction to be closed, which undoes it.
func (s *session) Reset(ctx context.Context) bool {
	return s.conn.TxStatus() == 'I' && s.command(ctx, "DISCARD ALL") == nil
}

func (s *session) Describe(ctx context.Context) (server string, encrypted bool, err error) {
	_, encrypted = s.conn.Conn().(*tls.Conn)
	version, _, _ := strings.Cut(s.conn.ParameterStatus("server_version"), " ")
	// A pooler such as PgBouncer signs a client in before it has reached the server.
	return "PostgreSQL " + version, encrypted, s.explain(s.command(ctx, "SELECT 1"), database.Query{}, false)
}

func (s *session) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), database.StopTimeout)
	defer cancel()
	_ = s.conn.Close(ctx) // the socket is closed in any case
}
