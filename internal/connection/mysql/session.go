package mysqlconn

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-sql-driver/mysql"

	"belfry/internal/connection/database"
	"belfry/internal/format"
)

// Errors of the server's.
const (
	syntaxError   = 1064
	notPreparable = 1295
	readOnly      = 1792
	serverStopped = 1053
	sessionKilled = 1927
)

// A session runs one statement, as the driver cannot reset it for another.
type session struct {
	target database.Target
	conn   driverConn
	socket *meteredConn
	// id is the session's on the server that server names.
	id, server string
	// offset is that of its time zone, if that is fixed.
	offset string
	// warnings has those of its latest statement.
	warnings []string
}

var (
	localFile  = regexp.MustCompile(`(?is)\blocal\s+infile\b`)
	serverFile = regexp.MustCompile(`(?i)outfile|dumpfile`)
)

// Run stops a statement from a second session, as a server goes on with it when its client hangs up.
func (s *session) Run(ctx context.Context, query database.Query, rows *database.Collector) error {
	if query.Begins("load") && localFile.MatchString(query.Text) {
		return errors.New("LOAD DATA LOCAL would read a file on Belfry's server, so it is refused")
	}
	if query.HasListAfterIn() {
		return errors.New("IN (?) takes one value, and was given a list; write IN (SELECT v FROM JSON_TABLE(?, '$[*]' COLUMNS (v BIGINT PATH '$')) AS list), with the type of your values")
	}
	// A read-only transaction may still write a file.
	if query.Preview && serverFile.MatchString(query.Text) {
		return database.ErrNotReadOnly
	}
	s.limit(ctx)
	err := s.runWithOffsets(ctx, query, rows)
	if err == nil && isWrite(query) {
		err = lostIf(s.command(ctx, "COMMIT"), true)
	}
	answer, answered := errors.AsType[*mysql.MySQLError](err)
	if err != nil && !answered {
		if failure := s.kill(); failure != nil && ctx.Err() != nil {
			rows.Note("The server could not be told to stop the query: " + failure.Error())
		}
	}
	switch {
	case s.socket.spent():
		return database.ErrTooLarge
	case !answered:
		return err
	case query.Preview && answer.Number == readOnly:
		return database.ErrNotReadOnly
	}
	return passingIf(answer, errors.New(wordsOf(answer, query.Text)))
}

func wordsOf(answer *mysql.MySQLError, query string) string {
	words := fmt.Sprintf("%s (error %d)", answer.Message, answer.Number)
	if answer.Number == syntaxError && strings.Contains(strings.TrimRight(query, "; \r\n\t"), ";") {
		words += "\nA step runs one statement. Use a step for each, or a procedure."
	}
	return words
}

// lostIf words any error but a refusal by a server that is still there.
func lostIf(err error, mayHaveActed bool) error {
	answer, answered := errors.AsType[*mysql.MySQLError](err)
	switch {
	case err == nil:
		return nil
	case answered && answer.Number != serverStopped && answer.Number != sessionKilled:
		return err
	}
	return database.Lost(errors.New(err.Error()), mayHaveActed)
}

// limit has the server stop the statement by itself after the timeout, unless its own limit is shorter. MySQL does that only for a SELECT.
func (s *session) limit(ctx context.Context) {
	timeout := database.ServerTimeout(ctx)
	if timeout == 0 {
		return
	}
	const setting = "SET %[1]s = IF(@@%[1]s > 0 AND @@%[1]s < %[2]d, @@%[1]s, %[2]d)"
	if s.command(ctx, fmt.Sprintf(setting, "max_statement_time", int64(math.Ceil(timeout.Seconds())))) != nil {
		_ = s.command(ctx, fmt.Sprintf(setting, "max_execution_time", timeout.Milliseconds())) // a server with neither goes without
	}
}

func isWrite(query database.Query) bool { return query.Begins("insert", "update", "delete", "replace") }

// run leaves a write to be committed, so that one is undone if its rows are too many, or if Belfry does not see its end.
func (s *session) run(ctx context.Context, query database.Query, rows *database.Collector) error {
	writes := isWrite(query)
	var opening []string
	if query.Preview {
		opening = []string{"SET SESSION TRANSACTION READ ONLY", "START TRANSACTION READ ONLY"}
	} else if writes {
		opening = []string{"START TRANSACTION"}
	}
	for _, command := range opening {
		if err := s.command(ctx, command); err != nil {
			return lostIf(err, false)
		}
	}
	// A table such as MyISAM's keeps what a transaction wrote, so only a SELECT is known to have done nothing.
	mayAct := !query.Begins("select", "show")
	result, err := s.start(ctx, query, mayAct)
	if err != nil {
		return err
	}
	gaveRows := len(result.Columns()) > 0
	if err := s.collect(result, rows, mayAct); err != nil {
		return err
	}
	// The statement is done, and a timeout at this moment must not make it seem otherwise.
	tidying, cancel := context.WithTimeout(context.WithoutCancel(ctx), database.StopTimeout)
	defer cancel()
	s.readOutcome(tidying, rows, gaveRows)
	if writes && gaveRows {
		rows.SetAffected(int64(rows.Count()))
	}
	return nil
}

// start has the server prepare the statement, so that parameters are never part of its text.
func (s *session) start(ctx context.Context, query database.Query, mayAct bool) (driver.Rows, error) {
	statement, err := s.conn.PrepareContext(ctx, query.Text)
	if refusal, ok := errors.AsType[*mysql.MySQLError](err); ok && refusal.Number == notPreparable && len(query.Params) == 0 {
		result, err := s.conn.QueryContext(ctx, query.Text, nil)
		return result, lostIf(err, mayAct)
	}
	if err != nil {
		return nil, lostIf(err, false)
	}
	if wanted := statement.NumInput(); wanted != len(query.Params) {
		return nil, fmt.Errorf("the query takes %s, each written ?, and the step gives %d", format.Plural(wanted, "parameter"), len(query.Params))
	}
	params := make([]driver.NamedValue, len(query.Params))
	for i, value := range query.Params {
		params[i] = driver.NamedValue{Ordinal: i + 1, Value: paramValue(value)}
	}
	result, err := statement.(driver.StmtQueryContext).QueryContext(ctx, params)
	return result, lostIf(err, mayAct)
}

// collect does not close a result that it gives up, as the driver would first read all the rest.
func (s *session) collect(result driver.Rows, rows *database.Collector, mayAct bool) error {
	rows.SetColumns(result.Columns())
	values := make([]driver.Value, len(result.Columns()))
	types := make([]string, len(values))
	for i := range types {
		types[i] = result.(driver.RowsColumnTypeDatabaseTypeName).ColumnTypeDatabaseTypeName(i)
	}
	appendCell := func(out []byte, column int) ([]byte, error) { return s.appendCell(out, types[column], values[column]) }
	for len(values) > 0 {
		err := result.Next(values)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return lostIf(err, mayAct)
		}
		if err := rows.AddRow(appendCell); err != nil {
			return err
		}
	}
	// A procedure may give several results, and fail after the first.
	switch err := result.(driver.RowsNextResultSet).NextResultSet(); {
	case err == nil:
		rows.Note("The statement gave more than one result. The step's rows are those of the first.")
	case !errors.Is(err, io.EOF):
		return lostIf(err, mayAct)
	}
	return lostIf(result.Close(), mayAct)
}

// readOutcome adds the count of changed rows, and the warnings by which the server says that it cut or misread a value.
func (s *session) readOutcome(ctx context.Context, rows *database.Collector, gaveRows bool) {
	counts, err := s.ask(ctx, "SELECT ROW_COUNT(), @@warning_count")
	if err != nil || len(counts) == 0 {
		rows.Note("The server did not say how many rows were changed.")
		return
	}
	if affected, _ := strconv.ParseInt(counts[0][0], 10, 64); !gaveRows {
		rows.SetAffected(affected)
	}
	if counts[0][1] == "0" {
		return
	}
	warnings, _ := s.ask(ctx, "SHOW WARNINGS LIMIT 50") // they only add to the log
	for _, warning := range warnings {
		s.warnings = append(s.warnings, warning[len(warning)-1])
		rows.Note(warning[0] + ": " + warning[len(warning)-1])
	}
}

// kill ends the session on the server, and whatever it is doing.
func (s *session) kill() error {
	ctx, cancel := context.WithTimeout(context.Background(), database.StopTimeout)
	defer cancel()
	other, err := connect(ctx, s.target)
	if err != nil {
		return err
	}
	defer other.Close()
	id, err := strconv.ParseUint(s.id, 10, 64)
	// Behind a load balancer, or after a restart, the number may be somebody else's.
	if err != nil || other.server != s.server {
		return errors.New("the address led to another server this time")
	}
	err = other.command(ctx, fmt.Sprint("KILL CONNECTION ", id))
	const noSuchSession = 1094
	if refusal, ok := errors.AsType[*mysql.MySQLError](err); ok && refusal.Number == noSuchSession {
		return nil
	}
	return err
}

func (s *session) command(ctx context.Context, text string) error {
	_, err := s.conn.ExecContext(ctx, text, nil)
	return err
}

// ask runs a small query of Belfry's own, and gives its rows as text.
func (s *session) ask(ctx context.Context, text string) (rows [][]string, err error) {
	result, err := s.conn.QueryContext(ctx, text, nil)
	if err != nil {
		return nil, err
	}
	defer func() { _ = result.Close() }()
	values := make([]driver.Value, len(result.Columns()))
	for {
		if err := result.Next(values); errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return nil, err
		}
		row := make([]string, len(values))
		for i, value := range values {
			row[i] = fmt.Sprint(value)
			if text, ok := value.([]byte); ok {
				row[i] = string(text)
			}
		}
		rows = append(rows, row)
	}
}

func (s *session) Reset(context.Context) bool { return false }

func (s *session) Describe(ctx context.Context) (server string, encrypted bool, err error) {
	version, versionErr := s.ask(ctx, "SELECT VERSION()")
	cipher, cipherErr := s.ask(ctx, "SHOW SESSION STATUS LIKE 'Ssl_cipher'")
	if err := errors.Join(versionErr, cipherErr); err != nil || len(version) == 0 {
		return "", false, errors.Join(errors.New("the server did not give its version"), err)
	}
	server = "MySQL "
	if strings.Contains(version[0][0], "MariaDB") {
		server = "MariaDB "
	}
	number, _, _ := strings.Cut(version[0][0], "-")
	return server + number, len(cipher) > 0 && cipher[0][1] != "", nil
}

func (s *session) Close() { _ = s.conn.Close() }
