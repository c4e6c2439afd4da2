package main

import (
	"cmp"

	"github.com/jackc/pgx/v5"

	"belfry/internal/app/settings"
	"belfry/internal/apptest"
	"belfry/internal/connection"
	sqlstep "belfry/internal/step/sql"
	"belfry/internal/store/storetest"
)

// adaptQuery gives a step the database that the manual's queries read.
func (s *stage) adaptQuery(query *sqlstep.SQL) {
	s.t.Helper()
	ctx := s.t.Context()
	query.Connection = cmp.Or(query.Connection, "shop")
	query.Query = cmp.Or(query.Query, "select * from orders")
	url := storetest.PostgresURL(s.t)
	database, err := pgx.Connect(ctx, url)
	s.must(err)
	_, err = database.Exec(ctx, "create table orders as select 1 id, 'Ann' customer, 19.90 total, timestamptz '2027-03-01' placed_at")
	s.must(err)
	s.must(database.Close(ctx))
	s.must(s.site.App.Settings.SaveConnection(ctx, apptest.Admin, settings.ConnectionChange{
		Name: query.Connection, Kind: "postgres", Values: connection.Values{"url": url},
	}))
}
