package importer

import (
	"cmp"
	"fmt"
	"strings"

	"belfry/internal/flow"
	httpstep "belfry/internal/step/http"
	placeholderstep "belfry/internal/step/placeholder"
)

// signIns words those kinds of credential that an http connection can hold.
var signIns = map[string]string{
	"httpBearerAuth": "its bearer token",
	"bearerAuth":     "its bearer token",
	"httpBasicAuth":  "its user name and password",
	"basicAuth":      "its user name and password",
	"httpHeaderAuth": "its header",
	"headerAuth":     "its header",
	"oAuth2Api":      "its OAuth2 client, which must use the client credentials grant",
	"oAuth2":         "its OAuth2 client, which must use the client credentials grant",
	"httpSslAuth":    "its certificates",
}

// authenticate stands in for a credential, of which an export holds only the name.
func (s *scope) authenticate(step *flow.Step) {
	p := s.vertex.Parameters
	kind := p.choice("authentication", "none")
	switch {
	case kind == "none" && p.flag("provideSslCertificates"):
		kind = "httpSslAuth"
	case kind == "none":
		return
	case kind == "genericCredentialType":
		kind = p.choice("genericAuthType", "")
	case kind == "predefinedCredentialType":
		kind = p.choice("nodeCredentialType", "")
	}
	request := step.Spec.(*httpstep.HTTP)
	name := s.credentialName(kind)
	origin := fixedOrigin(request.URL)
	switch signIn := signIns[kind]; {
	case signIn != "" && origin != "":
		if kind != "httpSslAuth" && p.flag("provideSslCertificates") {
			signIn += ", and the certificates"
		}
		// The URL stays whole, so that a connection which happens to have this name cannot send the request elsewhere.
		request.Connection = s.connectionFor(name, origin)
		s.noteOn(s.vertex.node, "The export does not hold the credential %q. Add an http connection named %s, with the base URL %s and %s.", name, request.Connection, origin, signIn)
	case kind == "httpBearerAuth":
		secret := secretName(name)
		addHeader(request, "Authorization", "Bearer "+secretReference(secret))
		s.noteOn(s.vertex.node, "The export does not hold the credential %q. Put its token in the secret %s.", name, secret)
	default:
		s.vertex.guard = &flow.Step{
			ID: s.ids.claim(step.ID+"_credential", "_"), Name: title("Credential for " + step.Name),
			Spec: &placeholderstep.Placeholder{Was: cmp.Or(kind, "credential"), Note: fmt.Sprintf("the export does not hold the "+
				"credential %q; give the request a connection or a secret for it, then delete this step", name)},
		}
	}
}

// credentialName is what the node's credential of a kind was called. Early versions of the node spell the kind otherwise.
func (s *scope) credentialName(kind string) string {
	older := map[string]string{"basicAuth": "httpBasicAuth", "headerAuth": "httpHeaderAuth", "oAuth2": "oAuth2Api"}
	return title(s.vertex.Credentials.text(cmp.Or(older[kind], kind)+".name", kind))
}

// connectionNames gives each credential of a file a connection for each server that it is used with.
type connectionNames struct {
	taken names
	byUse map[[2]string]string
}

func (c *connectionNames) connectionFor(credential, server string) string {
	if c.byUse == nil {
		c.taken = names{}
		c.byUse = map[[2]string]string{}
	}
	use := [2]string{credential, server}
	if c.byUse[use] == "" {
		c.byUse[use] = c.taken.claim(strings.ReplaceAll(identifier(credential, "connection"), "_", "-"), "-")
	}
	return c.byUse[use]
}
