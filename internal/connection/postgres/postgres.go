// Package postgresconn is the kind of connection that leads to PostgreSQL.
package postgresconn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgconn/ctxwatch"

	"belfry/internal/connection"
	"belfry/internal/connection/database"
)

var Kind = &connection.Kind{
	Name:  "postgres",
	Label: "PostgreSQL",
	Icon:  "database",
	New:   dialect.NewSpec,
}

// sessionOptions are passed on to the server.
var sessionOptions = []string{"application_name", "options", "search_path", "timezone", "statement_timeout", "lock_timeout"}

var dialect = &database.Dialect{
	Schemes: []string{"postgres", "postgresql"},
	Port:    "5432",
	Options: append([]string{"channel_binding", "connect_timeout"}, sessionOptions...),
	Connect: connect,
}

// blankConfig takes nothing from this machine. pgconn fills whatever a connection string leaves out from the PG variables
// and from files in the home folder, and has no other way to make a Config, so this string leaves nothing out.
var blankConfig = sync.OnceValues(func() (*pgconn.Config, error) {
	everything := `host=none port=1 user=none password=none dbname=none connect_timeout=0 target_session_attrs=any
		sslmode=disable sslrootcert='' sslcert='' sslkey='' sslpassword='' sslcertmode=allow sslnegotiation=postgres sslsni=1
		min_protocol_version=3.0 max_protocol_version=3.0 channel_binding=prefer require_auth=''`
	if os.Getenv("PGSERVICE") == "" {
		return pgconn.ParseConfig(everything)
	}
	// Only another service can take that one's place.
	services, err := os.CreateTemp("", "belfry-service")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.Remove(services.Name()) }()
	_, err = services.WriteString("[none]\n")
	if err := errors.Join(err, services.Close()); err != nil {
		return nil, err
	}
	path := strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(services.Name())
	return pgconn.ParseConfig(everything + " service=none servicefile='" + path + "'")
})

func configFor(target database.Target) (*pgconn.Config, error) {
	blank, err := blankConfig()
	if err != nil {
		return nil, err
	}
	config := blank.Copy()
	config.Host = target.Host
	config.Port = target.Port
	config.User = target.User
	config.Password = target.Password
	config.Database = target.Database
	config.TLSConfig = target.TLS
	if target.Optional {
		config.Fallbacks = []*pgconn.FallbackConfig{{Host: target.Host, Port: target.Port}}
	}
	config.ChannelBinding = cmp.Or(target.Options["channel_binding"], "prefer")
	// The dialer looks the name up itself, to check each address.
	config.LookupFunc = func(_ context.Context, host string) ([]string, error) { return []string{host}, nil }
	config.DialFunc = target.Dial
	// A value in hex is twice as long.
	config.MaxProtocolMessageBodyLen = 2 * database.MaxBytes
	config.BuildContextWatcherHandler = func(conn *pgconn.PgConn) ctxwatch.Handler {
		return &pgconn.CancelRequestContextWatcherHandler{Conn: conn, DeadlineDelay: database.StopTimeout}
	}
	config.RuntimeParams = map[string]string{"application_name": "Belfry", "client_encoding": "UTF8", "DateStyle": "ISO"}
	for _, name := range sessionOptions {
		if value := target.Options[name]; value != "" {
			config.RuntimeParams[name] = value
		}
	}
	return config, nil
}

func connect(ctx context.Context, target database.Target) (database.Session, error) {
	config, err := configFor(target)
	if err != nil {
		return nil, err
	}
	s := &session{}
	config.OnNotice = s.notice
	s.conn, err = pgconn.ConnectConfig(ctx, config)
	if err == nil {
		return s, nil
	}
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return nil, passingIf(refusal, fmt.Errorf("%s refused the sign-in: %s", target.Server(), refusal.Message))
	}
	if !target.Optional && strings.Contains(err.Error(), "server refused TLS") {
		return nil, target.NoTLS()
	}
	return nil, target.Unreached("PostgreSQL", errors.Unwrap(err))
}

// passingIf marks err as passing if the server's answer is one of those that say to try again: a conflict with
// another transaction, a lack of resources, or a server that is starting.
func passingIf(answer *pgconn.PgError, err error) error {
	switch answer.Code {
	case "40001", "40P01", "55P03", "53300", "57P03":
		return &database.Failure{Err: err}
	}
	return err
}
