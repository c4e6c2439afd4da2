package notify

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/textproto"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/wneessen/go-mail"

	"belfry/internal/capacity"
	"belfry/internal/oauth"
	"belfry/internal/secret"
)

const (
	mailConnections = 32
	// microsoftConnections is how many Microsoft 365 lets one mailbox have.
	microsoftConnections = 3
	// longestMail ends a conversation that a step without a timeout would keep up for ever.
	longestMail = time.Hour
	// signInRefused is the answer to a token that has been withdrawn.
	signInRefused = 535
)

// mailSlots returns the connections that a mailbox may have. Steps share theirs, so that one is always left for alerts.
func (s *Sender) mailSlots(c Channel) *capacity.Slots[bool] {
	limit := mailConnections
	if strings.HasSuffix(strings.ToLower(c.Host), ".office365.com") {
		limit = microsoftConnections
	}
	slots, _ := s.mailboxes.LoadOrStore([3]string{c.Host, c.Port, c.Username}, capacity.NewSlots[bool](limit))
	return slots.(*capacity.Slots[bool])
}

func (s *Sender) mail(ctx context.Context, c Channel, m Message) error {
	slots := s.mailSlots(c)
	fromStep := m.Event == EventNotify
	if err := slots.Await(ctx, "a connection to "+c.Host, slots.Take(fromStep)); err != nil {
		return err
	}
	defer slots.Release(fromStep)
	letter, err := compose(c, m)
	if err != nil {
		return &Rejection{Reason: err.Error()}
	}
	recipients, err := letter.GetRecipients()
	if err != nil {
		return &Rejection{Reason: err.Error()}
	}
	if m.Recipient != "" {
		if !slices.Contains(recipients, m.Recipient) {
			return nil
		}
		recipients = []string{m.Recipient}
	}
	refusals, err := s.signInAndPost(ctx, c, letter, recipients)
	if failure, ok := errors.AsType[*oauth.Error](err); ok {
		return &Rejection{Reason: failure.Reason, Passing: failure.Passing}
	}
	if err != nil {
		err = fmt.Errorf("%s: %w", c.Host, cmp.Or(ctx.Err(), err))
		if reply, replied := errors.AsType[*textproto.Error](err); replied && reply.Code >= 500 {
			return &Rejection{Reason: err.Error()}
		}
		return err
	}
	if len(refusals) == 0 {
		return nil
	}
	othersHaveIt := len(refusals) < len(recipients) || m.Recipient != ""
	return rejectionOf(c.Host, refusals, othersHaveIt)
}

// signInAndPost tries once more with a new token if the server refuses the one that it has.
func (s *Sender) signInAndPost(ctx context.Context, c Channel, letter *mail.Msg, recipients []string) ([]refusal, error) {
	if !c.UsesOAuth() {
		return s.post(ctx, c, "", letter, recipients)
	}
	for renewed := false; ; renewed = true {
		token, err := s.tokens.Get(ctx, c.oauthClient())
		if err != nil {
			return nil, err
		}
		refusals, err := s.post(ctx, c, token, letter, recipients)
		reply, replied := errors.AsType[*textproto.Error](err)
		if !replied {
			return refusals, err
		}
		if reply.Code == signInRefused {
			s.tokens.Refused(c.oauthClient(), token)
		}
		if reply.Code != signInRefused || renewed {
			return nil, &textproto.Error{Code: reply.Code, Msg: new(secret.Masker).With(token).Text(reply.Msg)}
		}
	}
}

// A refusal is a mail server's answer to a recipient that it does not take.
type refusal struct {
	recipient string
	reply     *textproto.Error
}

// post sends a letter to those of the recipients whom the server takes, and returns its answers for the rest.
// It speaks SMTP itself because go-mail gives up on all recipients when one is refused.
func (s *Sender) post(ctx context.Context, c Channel, token string, letter *mail.Msg, recipients []string) ([]refusal, error) {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	client, err := mail.NewClient(c.Host, s.mailOptions(ctx, c, token)...)
	if err != nil {
		return nil, &Rejection{Reason: err.Error()}
	}
	from, err := letter.GetSender(false)
	if err != nil {
		return nil, err
	}
	server, err := client.DialToSMTPClientWithContext(ctx)
	if err != nil {
		return nil, err
	}
	// Some servers hang up rudely once they have the mail.
	defer func() { _ = client.CloseWithSMTPClient(server) }()
	if err := server.Mail(from); err != nil {
		return nil, err
	}
	var refusals []refusal
	for _, recipient := range recipients {
		err := server.Rcpt(recipient)
		if reply, replied := errors.AsType[*textproto.Error](err); replied {
			refusals = append(refusals, refusal{recipient, reply})
		} else if err != nil {
			return nil, err
		}
	}
	if len(refusals) == len(recipients) {
		return refusals, nil
	}
	body, err := server.Data()
	if err != nil {
		return nil, err
	}
	if _, err := letter.WriteTo(body); err != nil {
		return nil, err
	}
	return refusals, body.Close()
}

func rejectionOf(host string, refusals []refusal, othersHaveIt bool) *Rejection {
	rejection := &Rejection{Partial: othersHaveIt}
	var answers []string
	for _, r := range refusals {
		answers = append(answers, fmt.Sprintf("%s (%d %s)", strings.Trim(r.recipient, "<>"), r.reply.Code, strings.Join(strings.Fields(r.reply.Msg), " ")))
		if r.reply.Code < 500 {
			rejection.PutOff = append(rejection.PutOff, r.recipient)
		}
	}
	rejection.Reason = host + " refused " + strings.Join(answers, ", ")
	if othersHaveIt {
		rejection.Reason += ", and took the message for the other recipients"
	} else {
		rejection.Passing = len(rejection.PutOff) > 0
	}
	return rejection
}

// mailOptions ties the connection to sending, which ends with it: go-mail heeds a context only
// while it dials, and leaves the connection open after a refused sign-in.
func (s *Sender) mailOptions(sending context.Context, c Channel, token string) []mail.Option {
	port, _ := strconv.Atoi(cmp.Or(c.Port, usualPorts[c.Security]))
	security := &tls.Config{ServerName: c.Host, RootCAs: s.roots}
	dial := func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := s.guard.Dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		context.AfterFunc(sending, func() { _ = conn.Close() })
		if c.Security == ImplicitTLS {
			return tls.Client(conn, security), nil
		}
		return conn, nil
	}
	policy := mail.NoTLS
	if c.Security == StartTLS {
		policy = mail.TLSMandatory
	}
	options := []mail.Option{mail.WithPort(port), mail.WithTLSPolicy(policy), mail.WithTLSConfig(security), mail.WithDialContextFunc(dial), mail.WithTimeout(longestMail)}
	if token != "" {
		return append(options, mail.WithSMTPAuthCustom(&xoauth2{user: c.Username, token: token}))
	}
	if c.Username != "" {
		// PLAIN and LOGIN refuse to send a password in the clear, except to this machine.
		options = append(options, mail.WithUsername(c.Username), mail.WithPassword(c.Password),
			mail.WithOpportunisticSMTPAuth(mail.SMTPAuthPlain, mail.SMTPAuthLogin))
	}
	return options
}
