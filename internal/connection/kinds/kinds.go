// Package kinds lists the kinds of connection.
package kinds

import (
	"belfry/internal/connection"
	httpconn "belfry/internal/connection/http"
	mysqlconn "belfry/internal/connection/mysql"
	postgresconn "belfry/internal/connection/postgres"
	sshconn "belfry/internal/connection/ssh"
)

// All is in the order in which the form offers them.
var All = []*connection.Kind{
	httpconn.Kind,
	sshconn.Kind,
	postgresconn.Kind,
	mysqlconn.Kind,
}

// Named returns the kind of that name, or nil.
func Named(name string) *connection.Kind {
	for _, kind := range All {
		if kind.Name == name {
			return kind
		}
	}
	return nil
}

// Names lists the names of the kinds.
func Names() []string {
	var names []string
	for _, kind := range All {
		names = append(names, kind.Name)
	}
	return names
}
