package vault

import (
	"context"
	"fmt"
	"net/mail"

	"belfry/internal/notify"
	"belfry/internal/store"
)

// CheckRecipients says why a step may not name these recipients for a channel. One that is missing or cannot be read has no objection.
func (v *Vault) CheckRecipients(r *store.Reader, name string, to []*mail.Address) error {
	row, _ := r.Channel(name)
	if row == nil {
		return nil
	}
	if channel, err := v.OpenChannel(row); err == nil {
		return channel.CheckRecipients(to)
	}
	return nil
}

// mayAddress holds an editor's version to the channel's list of recipients, also where that has since been removed.
func (v *Vault) mayAddress(ctx context.Context, row *store.Channel, message notify.Message) error {
	if len(message.To) == 0 || row.ListsRecipients {
		return nil
	}
	byEditor, err := v.store.Read(ctx).IsByEditor(message.Version)
	if byEditor {
		return &notify.Rejection{Reason: fmt.Sprintf("this version is an editor's, and the channel %q does not list whom steps may send to; an admin can do that under Settings, Channels", row.Name)}
	}
	return err
}
