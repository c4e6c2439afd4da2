package notify

import "testing"

func TestAnEditNeitherDropsACredentialNorMovesItUnasked(t *testing.T) {
	hook := Channel{Kind: Webhook, URL: "https://a.example/old", Token: "stored"}
	mail := Channel{Kind: SMTP, Host: "a.example", Username: "u", Password: "stored", From: "a@example.com", To: "b@example.com"}
	mailWith := func(host, username, password string) Channel {
		return Channel{Kind: SMTP, Host: host, Username: username, Password: password, From: mail.From, To: mail.To}
	}
	for name, c := range map[string]struct {
		old, edit           Channel
		remove              Removal
		credential, problem string
	}{
		"nothing typed":           {old: hook, edit: Channel{Kind: " Webhook", Token: " "}, credential: "stored"},
		"another path":            {old: hook, edit: Channel{Kind: Webhook, URL: " https://A.example:443/new"}, credential: "stored"},
		"another kind":            {old: hook, edit: Channel{Kind: Ntfy, URL: "https://a.example/topic"}, credential: "stored"},
		"a kind without tokens":   {old: hook, edit: Channel{Kind: Slack, URL: "https://a.example/new"}},
		"a kind with no address":  {old: hook, edit: Channel{Kind: Ntfy}, problem: "url"},
		"another host":            {old: hook, edit: Channel{Kind: Webhook, URL: "https://b.example/old"}, problem: "token"},
		"another port":            {old: hook, edit: Channel{Kind: Webhook, URL: "https://a.example:8443/old"}, problem: "token"},
		"no encryption":           {old: hook, edit: Channel{Kind: Webhook, URL: "http://a.example/old"}, problem: "token"},
		"another host and token":  {old: hook, edit: Channel{Kind: Webhook, URL: "https://b.example/", Token: "new"}, credential: "new"},
		"another host, no token":  {old: hook, edit: Channel{Kind: Webhook, URL: "https://b.example/"}, remove: Removal{Token: true}},
		"token removed":           {old: hook, edit: Channel{Kind: Webhook}, remove: Removal{Token: true}},
		"mail server with port":   {old: mail, edit: mailWith(" A.example:2525 ", "u", ""), credential: "stored"},
		"another mail server":     {old: mail, edit: mailWith("b.example", "u", ""), problem: "password"},
		"user name emptied":       {old: mail, edit: mailWith("a.example", "", ""), problem: "username"},
		"sign-in removed":         {old: mail, edit: mailWith("a.example", "", ""), remove: Removal{Password: true}},
		"another server and word": {old: mail, edit: mailWith("b.example", "u", "new"), credential: "new"},
		"from mail to a webhook":  {old: mail, edit: Channel{Kind: Webhook, URL: "https://a.example/"}},
	} {
		edited, problems := c.edit.Edited(c.old, c.remove)
		paths := ""
		for _, p := range problems {
			paths += p.Path
		}
		if paths != c.problem || edited.Token+edited.Password != c.credential {
			t.Errorf("%s: got %+v, %v", name, edited, problems)
		}
	}
}
