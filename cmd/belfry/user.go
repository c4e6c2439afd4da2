package main

import (
	"context"
	"fmt"

	"belfry/internal/app"
	"belfry/internal/app/access"
)

type userCommand struct {
	ResetPassword resetPasswordCommand `cmd:"" help:"Sign a user out everywhere, and print a new password for them."`
}

type resetPasswordCommand struct {
	Email string `arg:"" help:"The user's email address."`
	storeFlags
}

func (c *resetPasswordCommand) Run(ctx context.Context, terminal *console) error {
	config, err := c.config()
	if err != nil {
		return err
	}
	config.Existing = true
	return withApp(ctx, config, func(a *app.App) error {
		password, err := a.Accounts.ResetPassword(ctx, access.CommandLine, c.Email)
		if err != nil {
			return err
		}
		_, err = fmt.Fprintln(terminal.out, password)
		return err
	})
}
