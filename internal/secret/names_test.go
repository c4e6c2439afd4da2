package secret_test

import (
	"strings"
	"testing"

	"belfry/internal/secret"
)

func TestNamesAreJudgedByTheirWords(t *testing.T) {
	const (
		credentials = `Authorization Proxy-Authorization Cookie Set-Cookie X-Api-Key apikey APIKey api_key X-Auth-Token access_token accessToken
			refresh_token id_token client_secret password Password2 PGPASSWORD MYSQL_PWD DB_PASS AWS_SECRET_ACCESS_KEY SecretAccessKey
			SessionToken private_key Ocp-Apim-Subscription-Key PRIVATE-TOKEN GITHUB_TOKEN_PROD user[password] token jwt csrftoken user_password`
		vague    = `key STRIPE_KEY auth sig X-Hub-Signature-256 SENTRY_DSN`
		ordinary = `sort_key partitionKey Idempotency-Key public_key monkey keyword author passenger bypass PWD OLDPWD USE_AUTH has_password
			token_type token_url expires_in nextPageToken next_token pagetoken NextContinuationToken total_tokens AWS_ACCESS_KEY_ID client_id
			PASSWORD_FILE password_changed_at secret_name secretary Access-Control-Allow-Credentials WWW-Authenticate SSH_KEY_PATH pass_rate`
	)
	check := func(names string, is, mayBe bool) {
		for name := range strings.FieldsSeq(names) {
			if mayBe && !secret.Mentions(name) {
				t.Errorf("the first look misses %s", name)
			}
			if secret.IsCredential(name) != is || secret.MayBeCredential(name) != mayBe {
				t.Errorf("%s: is a credential: %t, may be one: %t", name, secret.IsCredential(name), secret.MayBeCredential(name))
			}
		}
	}
	check(credentials, true, true)
	check(vague, false, true)
	check(ordinary, false, false)
}
