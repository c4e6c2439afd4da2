package main

import (
	"fmt"
	"runtime"

	"belfry/internal/calendar"
	"belfry/internal/version"
	"belfry/internal/zone"
)

type versionCommand struct{}

func (versionCommand) Run(terminal *console) error {
	_, err := fmt.Fprintf(terminal.out, "belfry %s (zone data %s, holiday data %s, %s, %s/%s)\n",
		version.String(), zone.Version(), calendar.CurrentEdition(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
	return err
}
