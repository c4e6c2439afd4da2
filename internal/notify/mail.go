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
	"strconv"

	"github.com/wneessen/go-mail"

	"belfry/internal/outbound"
)

func (s *Sender) mail(ctx context.Context, c Channel, m Message) error {
	letter, err := compose(c, m)
	if err != nil {
		return &Rejection{Reason: err.Error()}
	}
	client, err := mail.NewClient(c.Host, s.mailOptions(ctx, c)...)
	if err != nil {
		return &Rejection{Reason: err.Error()}
	}
	err = client.DialAndSendWithContext(ctx, letter)
	// Some servers hang up rudely once they have the mail.
	if err == nil || letter.IsDelivered() {
		return nil
	}
	err = fmt.Errorf("%s: %w", c.Host, cmp.Or(ctx.Err(), err))
	reply, replied := errors.AsType[*textproto.Error](err)
	refusal, refused := errors.AsType[*mail.SendError](err)
	if replied && reply.Code >= 500 || refused && refusal.ErrorCode() >= 500 {
		return &Rejection{Reason: err.Error()}
	}
	return err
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
