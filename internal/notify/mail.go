package notify

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	netmail "net/mail"
	"net/textproto"
	"slices"
	"strconv"
	"strings"

	"github.com/wneessen/go-mail"

	"belfry/internal/outbound"
)

func (s *Sender) mail(ctx context.Context, c Channel, m Message) error {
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
	client, err := mail.NewClient(c.Host, s.mailOptions(ctx, c)...)
	if err != nil {
		return &Rejection{Reason: err.Error()}
	}
	refusals, err := post(ctx, client, letter, recipients)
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

// A refusal is a mail server's answer to a recipient that it does not take.
type refusal struct {
	recipient string
	reply     *textproto.Error
}

// post sends a letter to those of the recipients whom the server takes, and returns its answers for the rest.
// It speaks SMTP itself because go-mail gives up on all recipients when one is refused.
func post(ctx context.Context, client *mail.Client, letter *mail.Msg, recipients []string) ([]refusal, error) {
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

func compose(c Channel, m Message) (*mail.Msg, error) {
	to, err := netmail.ParseAddressList(c.To)
	if err != nil {
		return nil, err
	}
	letter := mail.NewMsg()
	letter.SetUserAgent(outbound.UserAgent)
	letter.ToMailAddress(to...)
	letter.Subject(cmp.Or(m.Subject, "A message from Belfry"))
	// Keeps out-of-office replies away.
	letter.SetGenHeader("Auto-Submitted", "auto-generated")
	letter.SetBodyString(mail.TypeTextPlain, lines(cmp.Or(m.Text, m.Subject)+"\n", m.Link))
	return letter, letter.From(c.From)
}

// mailOptions ties the connection to sending, which ends with it: go-mail heeds a context only
// while it dials, and leaves the connection open after a refused sign-in.
func (s *Sender) mailOptions(sending context.Context, c Channel) []mail.Option {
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
	options := []mail.Option{mail.WithPort(port), mail.WithTLSPolicy(policy), mail.WithTLSConfig(security), mail.WithDialContextFunc(dial), mail.WithTimeout(Timeout)}
	if c.Username != "" {
		// PLAIN and LOGIN refuse to send a password in the clear, except to this machine.
		options = append(options, mail.WithUsername(c.Username), mail.WithPassword(c.Password),
			mail.WithOpportunisticSMTPAuth(mail.SMTPAuthPlain, mail.SMTPAuthLogin))
	}
	return options
}
