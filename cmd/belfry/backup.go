package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"belfry/internal/backup"
	"belfry/internal/format"
	"belfry/internal/store"
)

type backupCommand struct {
	File string `arg:"" type:"path" help:"File to write. It replaces an earlier backup, and nothing else."`
	storeFlags
	SecretKey string `placeholder:"KEY" help:"The server's key, if it is given one. The backup then holds no key."`
}

type restoreCommand struct {
	File string `arg:"" type:"path" help:"Backup to read."`
	storeFlags
}

func (f storeFlags) storeOptions() (store.Options, error) {
	config, err := f.config()
	return store.Options{Dir: config.DataDir, URL: config.DatabaseURL}, err
}

func (c *backupCommand) Run(ctx context.Context, terminal *console) error {
	options, err := c.storeOptions()
	if err != nil {
		return err
	}
	keyGiven := strings.TrimSpace(c.SecretKey) != ""
	manifest, err := backup.Write(ctx, c.File, options, !keyGiven)
	if err != nil {
		return err
	}
	key := "It holds the secret key, so guard it as you would the secrets themselves."
	if keyGiven {
		key = "It does not hold the secret key, which comes from BELFRY_SECRET_KEY. Keep that too, or secrets cannot be read."
	} else if !manifest.HasKey {
		key = "It does not hold the secret key, as " + options.Dir + " does not hold this database's. Keep the server's key too, or secrets cannot be read."
	}
	_, err = fmt.Fprintf(terminal.out, "Backed up %s to %s.\n%s\n", backupContents(manifest), c.File, key)
	return err
}

func (c *restoreCommand) Run(ctx context.Context, terminal *console) error {
	options, err := c.storeOptions()
	if err != nil {
		return err
	}
	manifest, err := backup.Restore(ctx, c.File, options)
	if err != nil {
		return err
	}
	key := "The secret key is in " + options.Dir + "."
	if !manifest.HasKey {
		key = "The backup does not hold the secret key: set BELFRY_SECRET_KEY to the one that its server used."
	}
	_, err = fmt.Fprintf(terminal.out, "Restored %s as of %s.\n%s\nEverything is paused. Stop the old server, start this one, and resume.\n",
		backupContents(manifest), manifest.At.Time().Format(time.RFC3339), key)
	return err
}

func backupContents(manifest *backup.Manifest) string {
	// A deleted flow keeps its row for a while, but not its draft.
	return format.Plural(manifest.Rows("drafts"), "flow") + " and " + format.Plural(manifest.Rows("runs"), "run")
}
