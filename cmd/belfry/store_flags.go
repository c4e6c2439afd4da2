package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/alecthomas/kong"

	"belfry/internal/app"
)

// storeFlags say where the data is, for commands that use it directly.
type storeFlags struct {
	Data string `placeholder:"DIR" help:"Data folder. By default, one in your home folder."`
	DB   string `placeholder:"URL" help:"PostgreSQL database to use in place of SQLite, as postgres://USER:PASSWORD@HOST/NAME."`
}

func (f storeFlags) config() (app.Config, error) {
	config := app.Config{DatabaseURL: strings.TrimSpace(f.DB)}
	// The parser's own path type would read --data "" as the working folder.
	if f.Data != "" {
		config.DataDir = kong.ExpandPath(f.Data)
		return config, nil
	}
	parent, err := userDataDir()
	if err != nil {
		return config, fmt.Errorf("cannot choose a data folder, so give --data: %w", err)
	}
	config.DataDir = filepath.Join(parent, "belfry")
	return config, nil
}

func userDataDir() (string, error) {
	if runtime.GOOS == "darwin" || runtime.GOOS == "windows" {
		return os.UserConfigDir()
	}
	home, err := os.UserHomeDir()
	return cmp.Or(os.Getenv("XDG_DATA_HOME"), filepath.Join(home, ".local", "share")), err
}

// withApp runs use on the data without firing anything, so it works beside a running server.
func withApp(ctx context.Context, config app.Config, use func(*app.App) error) error {
	a, err := app.Open(ctx, config)
	if err != nil {
		return err
	}
	return errors.Join(use(a), a.Close())
}
