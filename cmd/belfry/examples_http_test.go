package main

import (
	"belfry/internal/app/settings"
	"belfry/internal/apptest"
	"belfry/internal/connection"
	httpstep "belfry/internal/step/http"
)

// adaptRequest points a request, and any connection that it names, at the stage.
func (s *stage) adaptRequest(request *httpstep.HTTP) {
	request.URL = urlStart.ReplaceAllLiteralString(request.URL, s.receiver.URL+"/")
	if request.Connection != "" {
		change := settings.ConnectionChange{Name: request.Connection, Kind: "http", Values: connection.Values{"base_url": s.receiver.URL}}
		s.must(s.site.App.Settings.SaveConnection(s.t.Context(), apptest.Admin, change))
	}
}
