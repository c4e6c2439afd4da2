package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"belfry/internal/app"
	"belfry/internal/version"
	"belfry/internal/zone"
	"belfry/web"
)

const requestGrace = 3 * time.Second

func (c *serveCommand) Run(ctx context.Context, terminal *console) (err error) {
	if c.Tzdata != "" {
		if err := zone.Use(c.Tzdata); err != nil {
			return err
		}
	}
	// The port comes first, so that a server that cannot have it fires nothing.
	listener, err := net.Listen("tcp", c.Listen)
	if err != nil {
		return fmt.Errorf("cannot serve on %s, so choose another --listen: %w", c.Listen, cmp.Or(errors.Unwrap(err), err))
	}
	defer func() { _ = listener.Close() }()
	address := cmp.Or(string(c.BaseURL), localURL(listener))

	log := c.logger(terminal.err)
	config, err := c.appConfig(log, address)
	if err != nil {
		return err
	}
	config.MaxMemory = limitMemory(c.MaxMemory)
	a, err := app.Start(ctx, config)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, a.Close()) }()
	handler, err := web.New(a, c.webConfig(log))
	if err != nil {
		return err
	}
	if err := greet(ctx, terminal.out, a, config, address); err != nil {
		return err
	}
	log.Info("started", "version", version.String(), "listen", listener.Addr().String(), "role", c.Role,
		"max_memory", humanize.IBytes(uint64(config.MaxMemory)), "zone_data", zone.Version())
	if !listener.Addr().(*net.TCPAddr).IP.IsLoopback() && !strings.HasPrefix(address, "https:") && c.Role != app.RoleWorker {
		log.Warn("other machines can reach this server without TLS: put a proxy in front and set --base-url")
	}
	return serveUntilDone(ctx, listener, handler, log)
}

func localURL(listener net.Listener) string {
	address := listener.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		return "http://localhost:" + strconv.Itoa(address.Port)
	}
	return "http://" + address.String()
}

// greet writes to the terminal and not the log, which may be shipped elsewhere, since the set-up link is a secret.
func greet(ctx context.Context, out io.Writer, a *app.App, config app.Config, address string) error {
	greeting := "Data folder: " + config.DataDir + "\n"
	if config.Role != app.RoleWorker {
		path, err := a.Accounts.SetUpPath(ctx)
		if err != nil {
			return fmt.Errorf("cannot make the set-up link: %w", err)
		}
		if path != "" {
			greeting += "Create the admin account with this one-time link:\n\n    " + address + path + "\n\n"
		}
	}
	_, err := fmt.Fprintf(out, "%sReady at %s\n", greeting, address)
	return err
}

func serveUntilDone(ctx context.Context, listener net.Listener, handler http.Handler, log *slog.Logger) error {
	server := &http.Server{
		Handler:           handler,
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelWarn),
		MaxHeaderBytes:    64 << 10,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       2 * time.Minute,
		// Long enough for a large import or export.
		WriteTimeout: 15 * time.Minute,
		IdleTimeout:  2 * time.Minute,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return fmt.Errorf("serving: %w", err)
	case <-ctx.Done():
	}
	log.Info("stopping once running steps have finished")
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestGrace)
	defer cancel()
	if server.Shutdown(grace) != nil {
		return server.Close()
	}
	return nil
}
