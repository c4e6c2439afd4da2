// Package mysqlconn is the kind of connection that leads to MySQL or MariaDB.
package mysqlconn

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync/atomic"

	"github.com/go-sql-driver/mysql"

	"belfry/internal/connection"
	"belfry/internal/connection/database"
)

var Kind = &connection.Kind{
	Name:  "mysql",
	Label: "MySQL or MariaDB",
	Icon:  "database",
	New:   dialect.NewSpec,
}

var dialect = &database.Dialect{
	Schemes: []string{"mysql", "mariadb"},
	Port:    "3306",
	// All but the first are common in addresses, and have no effect here: text is always UTF-8.
	Options: []string{"time_zone", "charset", "parsetime"},
	Connect: func(ctx context.Context, target database.Target) (database.Session, error) {
		return connect(ctx, target)
	},
}

// A driverConn is what the driver's connections can do.
type driverConn interface {
	driver.Conn
	driver.ConnPrepareContext
	driver.QueryerContext
	driver.ExecerContext
}

// A meteredConn ends a result that is far too large, as the driver would read a value of a gigabyte into memory.
type meteredConn struct {
	net.Conn
	read atomic.Int64
}

func (c *meteredConn) spent() bool { return c.read.Load() > 2*database.MaxBytes }

func (c *meteredConn) Read(buffer []byte) (int, error) {
	if c.spent() {
		return 0, database.ErrTooLarge
	}
	n, err := c.Conn.Read(buffer)
	c.read.Add(int64(n))
	return n, err
}

// configFor leaves AllowAllFiles off and registers no file, so a server that asks for one, as LOAD DATA LOCAL does, gets none.
func configFor(target database.Target) *mysql.Config {
	config := mysql.NewConfig()
	config.Net = "tcp"
	config.Addr = target.Server()
	config.User = target.User
	config.Passwd = target.Password
	config.DBName = target.Database
	config.TLS = target.TLS
	config.AllowFallbackToPlaintext = target.Optional
	config.Logger = &mysql.NopLogger{}
	config.ConnectionAttributes = "program_name:Belfry"
	// As in PostgreSQL, a row counts as affected even if it had the new value already.
	config.ClientFoundRows = true
	// A server that is set not to commit would lose each write when its session ends.
	config.Params = map[string]string{"autocommit": "1"}
	return config
}

func connect(ctx context.Context, target database.Target) (*session, error) {
	s := &session{target: target}
	config := configFor(target)
	config.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := target.Dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		s.socket = &meteredConn{Conn: conn}
		return s.socket, nil
	}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	conn, err := connector.Connect(ctx)
	if err == nil {
		s.conn = conn.(driverConn)
		if err = s.begin(ctx); err != nil {
			s.Close()
		}
	}
	refusal, refused := errors.AsType[*mysql.MySQLError](err)
	switch {
	case err == nil:
		return s, nil
	case refused:
		return nil, passingIf(refusal, fmt.Errorf("%s refused the sign-in: %s", target.Server(), refusal.Message))
	case errors.Is(err, mysql.ErrNoTLS):
		return nil, target.NoTLS()
	case errors.Is(err, mysql.ErrCleartextPassword), errors.Is(err, mysql.ErrUnknownPlugin), errors.Is(err, mysql.ErrOldPassword):
		return nil, fmt.Errorf("%s wants a way of signing in that Belfry does not have; give the user an ordinary password", target.Server())
	case s.socket != nil && s.socket.read.Load() == 0:
		return nil, &database.Failure{Err: fmt.Errorf("%s took the connection, but did not greet as MySQL does; check the port", target.Server())}
	}
	return nil, target.Unreached("MySQL", err)
}

// begin sets the session up, and learns what it takes to stop it and to read its times.
func (s *session) begin(ctx context.Context) error {
	if err := s.command(ctx, "SET NAMES utf8mb4"); err != nil {
		return err
	}
	if zone := strings.Trim(s.target.Options["time_zone"], "'"); zone != "" {
		if err := s.command(ctx, fmt.Sprintf("SET time_zone = CONVERT(x'%x' USING utf8mb4)", zone)); err != nil {
			return err
		}
	}
	facts, err := s.ask(ctx, `SELECT CONNECTION_ID(), CONCAT(@@hostname, ':', @@server_id), IF(@@time_zone = 'SYSTEM', @@system_time_zone, @@time_zone)`)
	if err != nil {
		return err
	}
	if len(facts) == 0 || len(facts[0]) < 3 {
		return mysql.ErrMalformPkt
	}
	s.id = facts[0][0]
	s.server = facts[0][1]
	s.offset = fixedOffset(facts[0][2])
	return nil
}

// passingIf marks err as passing after a deadlock, a long wait for a lock, or too many connections.
func passingIf(answer *mysql.MySQLError, err error) error {
	switch answer.Number {
	case 1213, 1205, 1040, 1203, 1226:
		return &database.Failure{Err: err}
	}
	return err
}
