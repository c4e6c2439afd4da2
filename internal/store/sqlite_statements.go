package store

import (
	"context"
	"database/sql/driver"
	"fmt"
	"strings"
)

// keptStatements is how many each connection keeps prepared.
const keptStatements = 100

// A keepingConnector opens SQLite connections that keep their statements. Parsing a short statement costs more than
// running it, and GORM's own cache prepares each again in every transaction.
type keepingConnector struct {
	sqlite driver.Driver
	source string
}

func (c keepingConnector) Driver() driver.Driver { return c.sqlite }

func (c keepingConnector) Connect(context.Context) (driver.Conn, error) {
	opened, err := c.sqlite.Open(c.source)
	if err != nil {
		return nil, err
	}
	conn, ok := opened.(sqliteConn)
	if !ok {
		return nil, fmt.Errorf("SQLite's driver gave a %T", opened)
	}
	return &keepingConn{sqliteConn: conn, idle: map[string]sqliteStatement{}}, nil
}

// sqliteConn leaves out the driver's shortcuts, so that database/sql prepares every statement and closes it after use.
type sqliteConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.Pinger
	driver.SessionResetter
	driver.Validator
}

type sqliteStatement interface {
	driver.Stmt
	driver.StmtExecContext
	driver.StmtQueryContext
}

// A keepingConn needs no lock, as database/sql makes one call at a time on a connection.
type keepingConn struct {
	sqliteConn
	// idle has no statement that is in use, so a query within the same query gets its own.
	idle map[string]sqliteStatement
}

func (c *keepingConn) PrepareContext(ctx context.Context, text string) (driver.Stmt, error) {
	if statement, kept := c.idle[text]; kept {
		delete(c.idle, text)
		return keptStatement{statement, c, text}, nil
	}
	prepared, err := c.sqliteConn.PrepareContext(ctx, text)
	statement, keepable := prepared.(sqliteStatement)
	// Some pragmas take effect as they are prepared.
	if err != nil || !keepable || strings.HasPrefix(text, "PRAGMA") {
		return prepared, err
	}
	return keptStatement{statement, c, text}, nil
}

func (c *keepingConn) Close() error {
	c.forgetDownTo(0)
	return c.sqliteConn.Close()
}

// forgetDownTo takes any. Those in frequent use are soon back.
func (c *keepingConn) forgetDownTo(count int) {
	for text, statement := range c.idle {
		if len(c.idle) <= count {
			return
		}
		_ = statement.Close() // it could only repeat the error of its last run
		delete(c.idle, text)
	}
}

type keptStatement struct {
	sqliteStatement
	conn *keepingConn
	text string
}

func (s keptStatement) Close() error {
	if _, kept := s.conn.idle[s.text]; kept {
		return s.sqliteStatement.Close()
	}
	s.conn.forgetDownTo(keptStatements - 1)
	s.conn.idle[s.text] = s.sqliteStatement
	return nil
}
