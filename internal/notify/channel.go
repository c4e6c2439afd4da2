package notify

import (
	"cmp"
	"net"
	"net/mail"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"

	"belfry/internal/outbound"
	"belfry/internal/problem"
)

// The kinds of channel.
const (
	SMTP    = "smtp"
	Slack   = "slack"
	Discord = "discord"
	Teams   = "teams"
	Ntfy    = "ntfy"
	Webhook = "webhook"
)

// How a connection to a mail server is protected.
const (
	StartTLS    = "starttls"
	ImplicitTLS = "tls"
	NoTLS       = "none"
)

var usualPorts = map[string]string{StartTLS: "587", ImplicitTLS: "465", NoTLS: "25"}

// A Channel says where messages go. URL, Token, Password and ClientSecret are secret.
type Channel struct {
	Kind string `json:"kind"`

	// URL is for every kind but SMTP, and Token for ntfy and webhooks.
	URL   string `json:"url,omitempty"`
	Token string `json:"token,omitempty"`

	Host     string `json:"host,omitempty"`
	Port     string `json:"port,omitempty"`
	Security string `json:"security,omitempty"`
	Username string `json:"username,omitempty"`
	Password string `json:"password,omitempty"`
	From     string `json:"from,omitempty"`
	// To is one address or several, with commas between.
	To        string `json:"to,omitempty"`
	AllowedTo string `json:"allowed_to,omitempty" doc:"Whom else a notify step's to may name: addresses, domains such as @example.com, or *. Without it, an admin's flows may name anyone, and an editor's nobody."`

	TokenURL     string `json:"token_url,omitempty" doc:"Where an email channel gets an OAuth2 token, to sign in with in place of a password."`
	ClientID     string `json:"client_id,omitempty"`
	ClientSecret string `json:"client_secret,omitempty"`
	Scope        string `json:"scope,omitempty" doc:"By default, Microsoft 365's: https://outlook.office365.com/.default"`
}

// Public returns the channel without what is secret.
func (c Channel) Public() Channel {
	c.URL = ""
	c.Token = ""
	c.Password = ""
	c.ClientSecret = ""
	return c
}

// Destination says where messages go, and gives nothing secret away.
func (c Channel) Destination() string {
	if address, err := url.Parse(c.URL); err == nil && c.Kind != SMTP {
		return address.Host
	}
	return c.To
}

var ntfyTopic = regexp.MustCompile(`/[-_A-Za-z0-9]{1,64}/?$`)

// Clean returns the channel with only the fields of its kind, tidied, and what is wrong with them.
func (c Channel) Clean() (Channel, problem.List) {
	kind := strings.ToLower(strings.TrimSpace(c.Kind))
	if kind == SMTP {
		return c.cleanMail()
	}
	if !slices.Contains([]string{Slack, Discord, Teams, Ntfy, Webhook}, kind) {
		return c, problem.New("kind", "choose one of smtp, slack, discord, teams, ntfy or webhook")
	}
	clean := Channel{Kind: kind, URL: strings.TrimSpace(c.URL)}
	var problems problem.List
	if address, err := outbound.ParseURL(clean.URL); err != nil {
		problems.Add("url", "%v", err)
	} else if kind == Ntfy && !ntfyTopic.MatchString(address.Path) {
		problems.Add("url", "end the address with the topic, as in https://ntfy.sh/my-topic")
	}
	if TakesToken(kind) {
		clean.Token = strings.TrimPrefix(strings.TrimSpace(c.Token), "Bearer ")
	}
	if !httpguts.ValidHeaderFieldValue(clean.Token) {
		problems.Add("token", "a token cannot hold a line break")
	}
	return clean, problems
}

var listSeparators = strings.NewReplacer(";", ",", "\n", ",", "\r", "")

func (c Channel) cleanMail() (Channel, problem.List) {
	clean := Channel{
		Kind: SMTP, Host: strings.TrimSpace(c.Host), Port: strings.TrimSpace(c.Port), Security: cmp.Or(c.Security, StartTLS),
		Username: strings.TrimSpace(c.Username), Password: c.Password, From: strings.TrimSpace(c.From),
		To: strings.Trim(listSeparators.Replace(c.To), ", "),
	}
	var problems problem.List
	if host, port, err := net.SplitHostPort(clean.Host); err == nil && !strings.Contains(port, "/") {
		clean.Host = host
		clean.Port = port
	}
	if clean.Host == "" || strings.ContainsAny(clean.Host, "/@ ") {
		problems.Add("host", "give the mail server's name, such as smtp.example.com")
	}
	if usualPorts[clean.Security] == "" {
		problems.Add("security", "choose starttls, tls or none")
	}
	if port, err := strconv.ParseUint(cmp.Or(clean.Port, "25"), 10, 16); err != nil || port == 0 {
		problems.Add("port", "give a number from 1 to 65535, or leave it empty")
	} else if port == 465 && clean.Security != ImplicitTLS {
		problems.Add("security", "port 465 speaks TLS from the start, so choose TLS")
	}
	var err error
	clean.AllowedTo, err = cleanAllowed(c.AllowedTo)
	if err != nil {
		problems.Add("allowed_to", "%v", err)
	}
	if c.UsesOAuth() {
		clean.TokenURL = strings.TrimSpace(c.TokenURL)
		clean.ClientID = strings.TrimSpace(c.ClientID)
		clean.ClientSecret = strings.TrimSpace(c.ClientSecret)
		clean.Scope = strings.Join(strings.Fields(c.Scope), " ")
		problems = append(problems, clean.checkOAuth()...)
	} else if clean.Username != "" && clean.Password == "" {
		problems.Add("password", "give the password that goes with the user name")
	} else if clean.Username == "" && clean.Password != "" {
		problems.Add("username", "give the user name that goes with the password")
	}
	if _, err := mail.ParseAddress(clean.From); err != nil {
		problems.Add("from", "give one address, such as belfry@example.com")
	}
	if to, err := mail.ParseAddressList(clean.To); err != nil || len(to) == 0 {
		problems.Add("to", "give one or more addresses, with commas between them")
	}
	return clean, problems
}
