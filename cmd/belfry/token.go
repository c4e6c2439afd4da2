package main

import (
	"context"
	"fmt"

	"belfry/internal/app"
	"belfry/internal/app/access"
	"belfry/internal/app/account"
)

type tokenCommand struct {
	Create tokenCreateCommand `cmd:"" help:"Print a new API token."`
}

type tokenCreateCommand struct {
	Name string `arg:"" help:"What the token is for, as the audit log will show it."`
	storeFlags
	// BELFRY_ROLE is the server's.
	Role    string   `default:"admin" env:"BELFRY_TOKEN_ROLE" help:"What it may do: viewer, operator, editor or admin."`
	Flow    []string `placeholder:"SLUG" env:"BELFRY_TOKEN_FLOW" help:"Limit it to this flow. Repeat for more."`
	Expires string   `placeholder:"90d" help:"How long it lasts. By default, until it is revoked."`
}

func (c *tokenCreateCommand) Run(ctx context.Context, terminal *console) error {
	config, err := c.config()
	if err != nil {
		return err
	}
	return withApp(ctx, config, func(a *app.App) error {
		request := account.TokenRequest{Name: c.Name, Role: c.Role, ExpiresIn: c.Expires, Flows: c.Flow}
		token, err := a.Accounts.CreateToken(ctx, access.CommandLine, request)
		if err != nil {
			return err
		}
		_, err = fmt.Fprintln(terminal.out, token.Secret)
		return err
	})
}
