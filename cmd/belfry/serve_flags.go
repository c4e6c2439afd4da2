package main

import (
	"errors"
	"io"
	"log/slog"
	"time"

	"belfry/internal/app"
	"belfry/internal/auth"
	"belfry/internal/outbound"
	"belfry/web/site"
)

type serveCommand struct {
	storeFlags
	Listen string `default:"127.0.0.1:7420" help:"Address to serve on."`
	Paused bool   `help:"Pause everything before anything fires."`

	MinInterval duration   `group:"Engine" default:"1s" help:"Refuse to publish rules that fire faster than this."`
	MaxRuns     uint32     `group:"Engine" default:"10000" help:"Runs that this server works on at once."`
	MaxMemory   memorySize `group:"Engine" placeholder:"SIZE" help:"Memory to stay within, such as 2GB. By default GOMEMLIMIT, or three quarters of what the machine or its cgroup has."`
	StopGrace   duration   `group:"Engine" default:"30s" help:"How long running steps may take to finish on SIGTERM."`
	Tzdata      string     `group:"Engine" type:"path" placeholder:"DIR" help:"Zoneinfo folder to use in place of the built-in zone data."`

	NoCommands bool           `group:"Steps" help:"Turn off commands on this server. Those on other hosts still run."`
	AllowNet   []addressRange `group:"Steps" placeholder:"CIDR" help:"Ranges that requests may reach even though they are link-local, cloud metadata or within a wider denied range."`
	DenyNet    []addressRange `group:"Steps" placeholder:"CIDR" help:"Further ranges that requests and notifications may not reach."`

	SecretKey      string `group:"Secrets" placeholder:"KEY" help:"Key that encrypts secrets, the same on every replica. By default, one made in the data folder."`
	ResetSecretKey bool   `group:"Secrets" help:"If the key is not this database's, delete all secrets, channels and connections and go on with it."`

	Role        app.ServerRole `group:"Replicas" default:"all" enum:"all,web,worker" help:"What this replica does: all, web (pages and API) or worker (fires and runs)."`
	ReplicaName string         `group:"Replicas" placeholder:"NAME" help:"Name shown for this server. By default, the host's."`

	BaseURL        origin         `group:"Reverse proxy" placeholder:"URL" help:"Address that people use, for links and, if it is https, secure cookies."`
	TrustedProxies []addressRange `group:"Reverse proxy" placeholder:"CIDR" help:"Proxies whose X-Forwarded-For and X-Forwarded-Proto are believed."`

	OIDC oidcFlags `group:"Single sign-on" embed:"" prefix:"oidc-"`

	LogLevel  slog.Level `group:"Logs" default:"info" help:"debug (adds every request), info, warn or error."`
	LogFormat string     `group:"Logs" default:"text" enum:"text,json" help:"text or json."`
}

type oidcFlags struct {
	Issuer       string    `placeholder:"URL" help:"OpenID Connect provider."`
	ClientID     string    `placeholder:"ID" help:"Belfry's client ID there."`
	ClientSecret string    `placeholder:"SECRET" help:"Its client secret."`
	Allow        []string  `placeholder:"@DOMAIN" help:"Addresses and domains that may join without an invitation."`
	Role         auth.Role `default:"viewer" enum:"viewer,operator,editor,admin" help:"Role of those who join that way."`
}

// Validate is called by the parser.
func (c *serveCommand) Validate() error {
	switch {
	case (c.OIDC.Issuer == "") != (c.OIDC.ClientID == ""):
		return errors.New("single sign-on needs both --oidc-issuer and --oidc-client-id")
	case c.Role != app.RoleAll && c.DB == "":
		return errors.New("--role other than all needs --db, since SQLite allows only one server")
	case c.MaxRuns == 0:
		return errors.New("--max-runs must be at least 1")
	}
	return nil
}

func (c *serveCommand) logger(to io.Writer) *slog.Logger {
	options := &slog.HandlerOptions{Level: c.LogLevel}
	if c.LogFormat == "json" {
		return slog.New(slog.NewJSONHandler(to, options))
	}
	return slog.New(slog.NewTextHandler(to, options))
}

// appConfig takes the address at which people reach this server.
func (c *serveCommand) appConfig(log *slog.Logger, address string) (app.Config, error) {
	config, err := c.config()
	config.Log = log
	config.Paused = c.Paused
	config.MinInterval = time.Duration(c.MinInterval)
	config.MaxRuns = int(c.MaxRuns)
	config.StopGrace = time.Duration(c.StopGrace)
	config.NoCommands = c.NoCommands
	config.Guard = outbound.Guard{Allow: prefixes(c.AllowNet), Deny: prefixes(c.DenyNet)}
	config.SecretKey = c.SecretKey
	config.ResetSecretKey = c.ResetSecretKey
	config.BaseURL = address
	config.Role = c.Role
	config.Name = c.ReplicaName
	return config, err
}

func (c *serveCommand) webConfig(log *slog.Logger) site.Config {
	config := site.Config{Log: log, BaseURL: string(c.BaseURL), TrustedProxies: prefixes(c.TrustedProxies), Worker: c.Role == app.RoleWorker}
	if flags := c.OIDC; flags.Issuer != "" {
		config.OIDC = &auth.OIDC{
			Issuer: flags.Issuer, ClientID: flags.ClientID, ClientSecret: flags.ClientSecret,
			Admission: auth.Admission{Allow: flags.Allow, Role: flags.Role},
		}
	}
	return config
}
