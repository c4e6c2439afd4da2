package main

import (
	"fmt"
	"runtime"

	"belfry/internal/version"
	"belfry/internal/zone"
)

type versionCommand struct{}

func (versionCommand) Run(terminal *console) error {
	_, err := fmt.Fprintf(terminal.out, "belfry %s (zone data %s, %s, %s/%s)\n",
		version.String(), zone.Version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
	return err
}
