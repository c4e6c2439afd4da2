package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// oldestPostgres is the oldest major version on which the tests have been run.
const oldestPostgres = 13

// secondConnectionWait bounds the wait at a pooler that has no connection to spare.
const secondConnectionWait = 15 * time.Second

var sessionSettings = map[string]string{
	// A frozen or cut-off server must not keep its row locks.
	"idle_in_transaction_session_timeout": "5s",
	// Every query here is short; compiling one costs more than running it.
	"jit": "off",
	// A plan that was cached while a table was empty would go on scanning it as it grows.
	"enable_seqscan": "off",
}

var errTransactionPooling = errors.New("the connection pooler is in transaction or statement mode, and Belfry needs sessions of its own " +
	"for LISTEN, prepared statements and settings: set pool_mode = session for this database, or connect to PostgreSQL directly")

// applySessionSettings has each connection set them with a statement, since PgBouncer refuses them as start-up parameters.
// The URL may give other values, and a search_path.
func applySessionSettings(config *pgx.ConnConfig) {
	settings := maps.Clone(sessionSettings)
	for name, value := range config.RuntimeParams {
		if _, ours := settings[name]; ours || name == "search_path" {
			settings[name] = value
			delete(config.RuntimeParams, name)
		}
	}
	var calls []string
	var arguments [][]byte
	for name, value := range settings {
		arguments = append(arguments, []byte(value))
		calls = append(calls, fmt.Sprintf("set_config('%s', $%d, false)", name, len(arguments)))
	}
	statement := "SELECT " + strings.Join(calls, ", ")
	config.AfterConnect = func(ctx context.Context, conn *pgconn.PgConn) error {
		return conn.ExecParams(ctx, statement, arguments, nil, nil, nil).Read().Err
	}
}

// checkServer refuses a PostgreSQL that is too old, and a pooler that shares sessions.
func checkServer(ctx context.Context, config *pgx.ConnConfig) error {
	// Belfry's settings must not stay behind in a session that other programs are then given.
	plain := config.Config.Copy()
	plain.AfterConnect = nil
	conn, err := pgconn.ConnectConfig(ctx, plain)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(ctx) }()
	version, err := queryText(ctx, conn, "SHOW server_version_num")
	if err != nil {
		return err
	}
	if err := checkVersion(version); err != nil {
		return err
	}
	// A pooler makes up the process ID that it greets a client with.
	process, err := queryText(ctx, conn, "SELECT pg_backend_pid()")
	if err != nil || process == strconv.FormatUint(uint64(conn.PID()), 10) {
		return err
	}
	return checkOwnSession(ctx, plain, conn)
}

// checkVersion takes a server_version_num, in which 130004 is 13.4.
func checkVersion(text string) error {
	number, err := strconv.Atoi(text)
	if err != nil {
		return fmt.Errorf("it gives its version as %q", text)
	}
	if major := number / 10_000; major < oldestPostgres {
		return fmt.Errorf("it is version %d, and Belfry needs %d or newer", major, oldestPostgres)
	}
	return nil
}

// checkOwnSession leaves a mark in one connection's session, which it must keep and a second connection must not see.
func checkOwnSession(ctx context.Context, config *pgconn.Config, first *pgconn.PgConn) error {
	ctx, cancel := context.WithTimeout(ctx, secondConnectionWait)
	defer cancel()
	mark := rand.Text()
	if _, err := queryText(ctx, first, "SELECT set_config('belfry.mark', '"+mark+"', false)"); err != nil {
		return err
	}
	second, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	defer func() { _ = second.Close(ctx) }()
	// Asking the first twice also catches a pooler that hands out its sessions in turn.
	for _, conn := range []*pgconn.PgConn{second, first, first} {
		seen, err := queryText(ctx, conn, "SELECT current_setting('belfry.mark', true)")
		if pgconn.Timeout(err) {
			return fmt.Errorf("the connection pooler has no connection to spare, and each Belfry server needs %d", postgresConnections+1)
		}
		if err != nil {
			return err
		}
		if (seen == mark) != (conn == first) {
			return errTransactionPooling
		}
	}
	return nil
}

// queryText returns a statement's one value. It prepares nothing, so it works through any pooler.
func queryText(ctx context.Context, conn *pgconn.PgConn, statement string) (string, error) {
	results, err := conn.Exec(ctx, statement).ReadAll()
	if err != nil {
		return "", err
	}
	if len(results) == 0 || len(results[0].Rows) == 0 {
		return "", fmt.Errorf("it gave no answer to %s", statement)
	}
	return string(results[0].Rows[0][0]), nil
}
