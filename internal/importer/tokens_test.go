package importer

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"belfry/internal/flow"
	commandstep "belfry/internal/step/command"
	httpstep "belfry/internal/step/http"
)

func moveAll(result *Result) {
	secrets := map[string]string{}
	for _, token := range result.Tokens {
		secrets[token.Value] = token.Secret
	}
	result.MoveTokens(secrets)
}

func tokenValues(result *Result) (values []string) {
	for _, token := range result.Tokens {
		values = append(values, token.Value)
	}
	return values
}

func jobOf(t *testing.T, lines string) *Result {
	t.Helper()
	return read(t, lines, Options{Zone: "UTC", Format: UserCrontab})
}

var commandsWithCredentials = map[string]string{
	`mysqldump -u root -pHunter26 shop`:                        "Hunter26",
	`docker exec db /usr/bin/mysqldump -p'Hunter 2$6' shop`:    "Hunter 2$6",
	`mysql --password="Hunter\"26" shop`:                       `Hunter"26`,
	`PGPASSWORD=Hunter26 pg_dump shop`:                         "Hunter26",
	`pg_dump postgres://app:Hunter26@db.example/shop`:          "Hunter26",
	`curl -fsSu ops:Hunter26 https://a.example`:                "Hunter26",
	`curl -H "Authorization: Bearer Hunter26" a.example`:       "Hunter26",
	`curl -H 'X-Api-Key: Hunter26' a.example`:                  "Hunter26",
	`curl 'https://a.example/?page=1&token=Hunter26&x=2'`:      "Hunter26",
	`curl -d 'client_secret=Hunter26&scope=all' a.example`:     "Hunter26",
	`curl -d "{\"password\": \"Hunter26\"}" a.example`:         "Hunter26",
	`curl https://hooks.slack.com/services/T1/B2/Hunter26`:     "Hunter26",
	`sshpass -p Hunter26 ssh -p 2222 host uptime`:              "Hunter26",
	`ssh host "mysqldump -pHunter26 shop | gzip"`:              "Hunter26",
	`redis-cli -a Hunter26 save`:                               "Hunter26",
	`sync --api-key Hunter26 --verbose`:                        "Hunter26",
	`openssl enc -pass pass:Hunter26`:                          "Hunter26",
	`openssl enc -k Hunter26 -keyopt other`:                    "Hunter26",
	`mount -o username=ops,password=Hunter26,vers=3.0 /mnt`:    "Hunter26",
	`lftp -u ops,Hunter26 host`:                                "Hunter26",
	`report "$(echo curl -u 'ops:Hunter26' a.example) is all"`: "Hunter26",
}

func TestCredentialsInCommandsAreFoundAndNeverNameAFlow(t *testing.T) {
	for command, want := range commandsWithCredentials {
		result := jobOf(t, "@daily "+command)
		if got := tokenValues(result); !slices.Equal(got, []string{want}) {
			t.Errorf("%s: found %q, want %q", command, got, want)
		}
		f := result.Flows[0]
		if shown := fmt.Sprint(f.Slug, f.Document().Name, result.Notes); strings.Contains(strings.ToLower(shown), "hunter") {
			t.Errorf("%s: shown as %s", command, shown)
		}
		moveAll(result)
		if stored := string(result.Flows[0].Document().JSON()); strings.Contains(stored, "Hunter") {
			t.Errorf("%s: stored as %s", command, stored)
		}
	}
}

func TestAShortPasswordIsHiddenOnlyWhereItIsOne(t *testing.T) {
	result := jobOf(t, "@daily mysqldump -pop shop\n@daily rar a -p- shop")
	if got := tokenValues(result); !slices.Equal(got, []string{"op"}) {
		t.Errorf("found %q", got)
	}
	if got := result.Flows[0].Document().Name; got != "mysqldump -p… shop" {
		t.Errorf("named %q", got)
	}
}

func TestAMovedCredentialReachesTheProgramAsTheSameArgument(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("there is no sh")
	}
	arguments := func(command string, env ...string) string {
		// The command's words are printed, not run.
		shell := exec.CommandContext(t.Context(), "sh", "-c", "printf '<%s>' "+command)
		shell.Env = env
		out, err := shell.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v: %s", command, err, out)
		}
		return string(out)
	}
	for command := range commandsWithCredentials {
		result := jobOf(t, "@daily "+command)
		moveAll(result)
		token, moved := result.Tokens[0], result.Flows[0].Document().Steps[0].Spec.(*commandstep.Command)
		sameJSON(t, moved.Env, fmt.Sprintf(`{"SECRET_%s": "{{ $.secrets.%[1]s }}"}`, token.Secret))
		if got, want := arguments(moved.Run, "SECRET_"+token.Secret+"="+token.Value), arguments(command); got != want {
			t.Errorf("%s\n got %s\nwant %s", moved.Run, got, want)
		}
	}
}

func TestWhatIsNoCredentialIsLeftAlone(t *testing.T) {
	result := jobOf(t, `USE_AUTH=true
SORT_KEY=created_at_2027
SSH_KEY=/home/ops/.ssh/id_ed25519
RESET_PASSWORD=false
PASSWORD_FILE=vault.txt
WEATHER_API=https://api.example/v2
AUTH=ldap
@daily mysqldump -p shop_database
@daily mysqldump --password shop_database
@daily mysqldump -p"$DB_PASSWORD" -P3306 shop
@daily mysqldump -p$(cat /etc/db) shop
@daily sudo -u mysql install -pvDm644 a b
@daily ssh -p 2222 host mkdir -p /srv/backups
@daily docker login --password-stdin registry.example
@daily curl -u operator 'https://a.example:8443/a@b?sort_key=created_at&key=name&max_tokens=4096&page_token=abc12345'
@daily curl -H "Authorization: Bearer $TOKEN" -H 'Content-Type: application/json' a.example
@daily rsync -a ops@host:/srv/data /srv`)
	if result.Tokens != nil {
		t.Errorf("found %+v", result.Tokens)
	}
}

func TestACredentialInACommentOrCutShortIsNotShown(t *testing.T) {
	long := strings.Repeat("x", 62)
	result := jobOf(t, "# Log in with Hunter26\n# The password is Hunter27\n@daily mysql -pHunter26\n@daily mysql "+long+" -pHunter28Hunter28\n@daily mysql -pHunter$29")
	for _, f := range result.Flows {
		if shown := f.Slug + f.Document().Name + f.Document().Description; strings.Contains(strings.ToLower(shown), "hun") {
			t.Errorf("shown as %s", shown)
		}
	}
}

func TestCredentialsInRequestsMoveInTheirOwnEncoding(t *testing.T) {
	for _, c := range []struct{ parameters, value, want string }{
		{`"url": "https://ops:a+b%40c@a.example/"`, "a+b@c", `https://ops:{{ $.secrets.URL_PASSWORD }}@a.example/`},
		{`"sendBody": true, "contentType": "form-urlencoded", "bodyParameters": {"parameters": [
			{"name": "client_id", "value": "shop-app"}, {"name": "client_secret", "value": "a&b c"}]}`,
			"a&b c", `client_id=shop-app&client_secret={{ urlEncode($.secrets.CLIENT_SECRET) }}`},
		{`"sendBody": true, "contentType": "raw", "body": "{\"password\": \"Hunter26\"}"`, "Hunter26", `{"password": "{{ $.secrets.PASSWORD }}"}`},
		{`"sendBody": true, "contentType": "raw", "body": "<a><Password>Hunter26</Password></a>"`, "Hunter26", `<a><Password>{{ $.secrets.PASSWORD }}</Password></a>`},
		{`"url": "https://a.example/?key=YOUR_API_KEY"`, "YOUR_API_KEY", `https://a.example/?key={{ $.secrets.KEY }}`},
		{`"url": "=https://a.example/?api_key={{ 'Hunter26' }}"`, "Hunter26", `https://a.example/?api_key={{ $.secrets.API_KEY }}`},
	} {
		result := read(t, workflowWith(`"type": "n8n-nodes-base.httpRequest", "typeVersion": 4, "parameters": {`+c.parameters+`}`), Options{})
		moveAll(result)
		request := result.Flows[0].Document().Steps[0].Spec.(*httpstep.HTTP)
		if got := request.URL + request.Body; got != c.want || !slices.Equal(tokenValues(result), []string{c.value}) {
			t.Errorf("got %s with %q, want %s with %q", got, tokenValues(result), c.want, c.value)
		}
	}
}

func TestAKeyInASetNodeIsKnownByItsNameOrItsUse(t *testing.T) {
	result := read(t, `{"nodes": [{"name": "T", "type": "n8n-nodes-base.scheduleTrigger"},
		{"name": "Config", "type": "n8n-nodes-base.set", "typeVersion": 3.4, "parameters": {"assignments": {"assignments": [
			{"name": "shop", "value": "first-one"}, {"name": "weatherAPI", "value": "0a1b2c3d4e5f"}, {"name": "city", "value": "Berlin"}]}}},
		{"name": "Get", "type": "n8n-nodes-base.httpRequest", "typeVersion": 4, "parameters": {"url": "=http://a.example/{{ $json.city }}",
			"sendHeaders": true, "headerParameters": {"parameters": [{"name": "Authorization", "value": "=Bearer {{ $json.shop }}"}]}}}],
		"connections": {"T": {"main": [[{"node": "Config"}]]}, "Config": {"main": [[{"node": "Get"}]]}}}`, Options{})
	result.MoveTokens(map[string]string{"first-one": "SHOP"})
	sameJSON(t, tokenValues(result), `["first-one", "0a1b2c3d4e5f"]`)
	if got := result.Tokens[0].Label(); got != `shop of "Config"` {
		t.Errorf("labelled %s", got)
	}
	sameJSON(t, result.Flows[0].Document().Steps[0].Spec, `{"shop": "{{ $.secrets.SHOP }}", "weatherAPI": "0a1b2c3d4e5f", "city": "Berlin"}`)
}

func FuzzMovingTokensOutOfCommands(f *testing.F) {
	for command := range commandsWithCredentials {
		f.Add(command)
	}
	f.Fuzz(func(t *testing.T, text string) {
		c, _ := newConversion(Options{})
		c.add("", flow.Document{Name: text, Steps: []flow.Step{{ID: "command", Spec: &commandstep.Command{Run: text}}}})
		result := c.finish()
		if result.Flows == nil || !utf8.ValidString(text) {
			return
		}
		moveAll(result)
		command := result.Flows[0].Document().Steps[0].Spec.(*commandstep.Command)
		if len(command.Env) != len(result.Tokens) {
			t.Fatalf("%d tokens, %d variables", len(result.Tokens), len(command.Env))
		}
		for variable := range command.Env {
			if !strings.Contains(command.Run, "$"+variable) {
				t.Fatalf("%s does not read %s", command.Run, variable)
			}
		}
	})
}
