package main

import (
	"context"
	"fmt"

	"belfry/internal/app"
)

type userCommand struct {
	ResetPassword resetPasswordCommand `cmd:"" help:"Sign a user out everywhere, and print a new password for them."`
}

type resetPasswordCommand struct {
	Email string `arg:"" help:"The user's email address."`
	storeFlags
}

func (c *resetPasswordCommand) Run(ctx context.Context, terminal *console) error {
	return c.withApp(ctx, func(a *app.App) error {
		password, err := a.ResetPassword(ctx, app.CommandLine, c.Email)
		if err != nil {
			return err
		}
		_, err = fmt.Fprintln(terminal.out, password)
		return err
	})
}
