package settings

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"belfry/internal/alert"
	"belfry/internal/app/access"
	"belfry/internal/app/refusal"
	"belfry/internal/auth"
	"belfry/internal/flow"
	"belfry/internal/format"
	"belfry/internal/notify"
	"belfry/internal/problem"
	"belfry/internal/store"
)

// A Channel is a notification channel as it may be shown. All but Name is for admins only.
type Channel struct {
	Name string
	// Settings leaves out addresses, tokens and passwords.
	Settings    notify.Channel
	Destination string
	// Default says that alerts go here unless they name another.
	Default bool
	// Waiting counts the alerts that it has yet to take, and Trouble says why not, if it refused them.
	Waiting int64
	Trouble string
	// HeldUntil is when the rate limit lets the next of them through, if it holds them.
	HeldUntil time.Time
	// These say what is stored beside the Settings.
	HasToken, HasPassword, HasClientSecret bool
}

// Channels lists the channels by name.
func (s *Service) Channels(ctx context.Context, who auth.Actor) ([]Channel, error) {
	if err := access.Authorize(who, access.Read, access.Any); err != nil {
		return nil, err
	}
	r := s.store.Read(ctx)
	rows, err := r.Channels()
	channels := make([]Channel, len(rows))
	for i, row := range rows {
		channels[i].Name = row.Name
	}
	if err != nil || len(rows) == 0 || !access.Allowed(who, access.ManageAlerts) {
		return channels, err
	}
	defaults, defaultsErr := alert.LoadDefaults(r)
	backlogs, err := r.Backlogs()
	for i, row := range rows {
		settings, unreadable := s.vault.OpenChannel(row)
		c := &channels[i]
		c.Settings = settings.Public()
		c.Destination = settings.Destination()
		c.Default = row.Name == defaults.Channel
		c.Trouble = row.LastError
		c.HasToken = settings.Token != ""
		c.HasPassword = settings.Password != ""
		c.HasClientSecret = settings.ClientSecret != ""
		if unreadable != nil {
			c.Trouble = unreadable.Error()
		}
		if j := slices.IndexFunc(backlogs, func(b store.Backlog) bool { return b.Channel == row.Name }); j >= 0 {
			c.Waiting = backlogs[j].Count
			c.HeldUntil = alert.HeldUntil(row, backlogs[j], s.Instant()).Time()
		}
	}
	return channels, errors.Join(defaultsErr, err)
}

// A ChannelRequest is a channel as an admin has described it.
type ChannelRequest struct {
	Name     string
	Settings notify.Channel
	// Existing says that it is an edit, in which secrets left empty stay as they are.
	Existing bool
	Remove   notify.Removal
}

var channelName = regexp.MustCompile(`^[\pL\pN#@][\pL\pM\pN _.#@-]*$`)

// settle returns the settings that a request comes to, and what is wrong with them.
func (s *Service) settle(r *store.Reader, request ChannelRequest) (notify.Channel, problem.List, error) {
	var old notify.Channel
	if request.Existing {
		row, err := r.Channel(request.Name)
		if err != nil {
			return old, nil, refusal.IfMissing(err, "channel %q", request.Name)
		}
		// One that cannot be read is mended by typing all of it again.
		old, _ = s.vault.OpenChannel(row)
	}
	settings, problems := request.Settings.Edited(old, request.Remove)
	return settings, problems, nil
}

// SaveChannel adds or edits a channel. The first one becomes the channel of the default alerts.
func (s *Service) SaveChannel(ctx context.Context, who auth.Actor, request ChannelRequest) error {
	if err := access.Authorize(who, access.ManageAlerts, access.Any); err != nil {
		return err
	}
	request.Name = strings.TrimSpace(request.Name)
	return s.store.Write(ctx, func(tx *store.Tx) error {
		settings, problems, err := s.settle(&tx.Reader, request)
		names, namesErr := tx.ChannelNames()
		defaults, defaultsErr := alert.LoadDefaults(&tx.Reader)
		if err = errors.Join(err, namesErr, defaultsErr); err != nil {
			return err
		}
		if !channelName.MatchString(request.Name) || utf8.RuneCountInString(request.Name) > 64 {
			problems.Add("name", "use up to 64 letters, digits, spaces and _ . - # @, as in ops")
		} else if !request.Existing && slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, request.Name) }) {
			problems.Add("name", "there is a channel named %q already", request.Name)
		}
		if problems != nil {
			return problems
		}
		if len(names) == 0 {
			defaults.Channel = request.Name
			if err := s.saveDefaultAlerts(tx, defaults); err != nil {
				return err
			}
		}
		if err := s.vault.SaveChannel(tx, request.Name, settings); err != nil {
			return err
		}
		return s.Audit(tx, who, "saved channel", request.Name, settings.Kind)
	})
}

// TestChannel sends a test message as a request describes it, or to the stored channel if the request has
// no settings. If the channel does not take it, the error is a *notify.Rejection.
func (s *Service) TestChannel(ctx context.Context, who auth.Actor, request ChannelRequest) error {
	if err := access.Authorize(who, access.ManageAlerts, access.Any); err != nil {
		return err
	}
	message := notify.Message{Event: "test", Subject: "A test from Belfry", Text: who.Name + " asked for this message. The channel works.", Link: s.config.BaseURL}
	if request.Settings == (notify.Channel{}) {
		return s.vault.Notify(ctx, request.Name, message)
	}
	settings, problems, err := s.settle(s.store.Read(ctx), request)
	if err = errors.Join(err, problems.Err()); err != nil {
		return err
	}
	return s.vault.Send(ctx, settings, message)
}

// DeleteChannel removes a channel that no live flow or default alert names. The alerts that wait for it
// go to the default channel or, where there is none, wait until there is.
func (s *Service) DeleteChannel(ctx context.Context, who auth.Actor, name string) error {
	if err := access.Authorize(who, access.ManageAlerts, access.Any); err != nil {
		return err
	}
	return s.store.Write(ctx, func(tx *store.Tx) error {
		if _, err := tx.Channel(name); err != nil {
			return refusal.IfMissing(err, "channel %q", name)
		}
		defaults, err := alert.LoadDefaults(&tx.Reader)
		if err != nil {
			return err
		}
		if err := checkChannelUnused(&tx.Reader, name, defaults); err != nil {
			return err
		}
		if defaults.Channel == name {
			defaults.Channel = ""
			if err := defaults.Save(tx); err != nil {
				return err
			}
		}
		if err := s.alerts.Redirect(tx, name, defaults.Channel); err != nil {
			return err
		}
		if err := tx.DeleteChannel(name); err != nil {
			return refusal.IfMissing(err, "channel %q", name)
		}
		return s.Audit(tx, who, "deleted channel", name, "")
	})
}

// ChannelsInUse gives, for each channel that cannot be deleted as things stand, the reason.
func (s *Service) ChannelsInUse(ctx context.Context, who auth.Actor) (map[string]string, error) {
	if err := access.Authorize(who, access.ManageAlerts, access.Any); err != nil {
		return nil, err
	}
	r := s.store.Read(ctx)
	defaults, defaultsErr := alert.LoadDefaults(r)
	names, namesErr := r.ChannelNames()
	if err := errors.Join(defaultsErr, namesErr); err != nil {
		return nil, err
	}
	reasons := map[string]string{}
	for _, name := range names {
		err := checkChannelUnused(r, name, defaults)
		if errors.Is(err, refusal.ErrConflict) {
			reasons[name] = err.Error()
		} else if err != nil {
			return nil, err
		}
	}
	return reasons, nil
}

// checkChannelUnused lets the default channel go only if it is the last, so that there is no other to choose.
func checkChannelUnused(r *store.Reader, name string, defaults alert.Defaults) error {
	users, usersErr := flowsNaming(r, name)
	names, namesErr := r.ChannelNames()
	if err := errors.Join(usersErr, namesErr); err != nil {
		return err
	}
	named := slices.IndexFunc(defaults.Alerts, func(a flow.Alert) bool { return a.Channel == name })
	switch {
	case len(users) > 0:
		return refusal.New(refusal.ErrConflict, "“%s” is used by %s, such as “%s”. Change and publish those first.", name, format.Plural(len(users), "published flow"), users[0])
	case named >= 0:
		return refusal.New(refusal.ErrConflict, "The default alert for “%s” goes to “%s”. Change that under Settings, Alerts first.", defaults.Alerts[named].When, name)
	case defaults.Channel == name && len(names) > 1:
		return refusal.New(refusal.ErrConflict, "“%s” is the default channel for alerts. Choose another under Settings, Alerts first.", name)
	}
	return nil
}

func flowsNaming(r *store.Reader, channel string) (names []string, err error) {
	versions, err := r.LiveVersionsWith(`"channel":"` + channel + `"`)
	for _, version := range versions {
		doc, _ := flow.Decode([]byte(version.Document))
		if slices.ContainsFunc(doc.Alerts, func(a flow.Alert) bool { return a.Channel == channel }) ||
			slices.ContainsFunc(doc.Steps, func(s flow.Step) bool { return slices.Contains(s.Channels(), channel) }) {
			names = append(names, doc.Name)
		}
	}
	return names, err
}
