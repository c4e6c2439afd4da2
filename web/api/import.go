package api

import (
	"context"
	"io"

	"github.com/danielgtaylor/huma/v2"

	"belfry/internal/app/access"
	"belfry/internal/app/authoring"
	"belfry/internal/auth"
	"belfry/internal/flow"
	"belfry/internal/format"
	"belfry/internal/importer"
	"belfry/internal/problem"
)

// An Import is what a file became, or would.
type Import struct {
	Questions problem.List    `json:"questions,omitempty" doc:"What has to be answered before the flows can be stored. A dry run shows them in the server's zone meanwhile."`
	Review    string          `json:"review,omitempty" doc:"The path of the page that lists the new drafts, where they can be published together."`
	Crontab   string          `json:"crontab,omitempty" doc:"With monitor: the file with its pings added, to install in place of the old one."`
	Format    importer.Format `json:"format" enum:"user,system,n8n,kubernetes,systemd,github"`
	Flows     []ImportedFlow  `json:"flows"`
	Notes     []string        `json:"notes" doc:"What was not carried over, or not exactly, by line or node."`
	Tokens    []FoundToken    `json:"tokens" doc:"The passwords and keys that the file holds as plain text."`

	// lists stand in for the last three fields, which for a large file would not fit in memory.
	lists []format.JSONList
}

func (i Import) writeJSON(w io.Writer) error {
	head := struct {
		Import
		Flows  any `json:"flows,omitempty"`
		Notes  any `json:"notes,omitempty"`
		Tokens any `json:"tokens,omitempty"`
	}{Import: i}
	return format.WriteJSONLists(w, "", head, i.lists...)
}

// An ImportedFlow is one job or workflow.
type ImportedFlow struct {
	Slug     string        `json:"slug"`
	Present  bool          `json:"present" doc:"This job was imported before, as the flow with this slug, so it is not stored again."`
	Words    []string      `json:"words"`
	Next     []Time        `json:"next"`
	Problems problem.List  `json:"problems,omitempty" doc:"What keeps it from being published."`
	Document flow.Document `json:"document"`
}

// A FoundToken is a literal token, without its value.
type FoundToken struct {
	Number int    `json:"number" doc:"What move_token chooses it by."`
	Flow   string `json:"flow" doc:"The first flow that holds it."`
	Field  string `json:"field"`
	Secret string `json:"secret" doc:"The secret that it moves to."`
	Moved  bool   `json:"moved" doc:"It was chosen, and is in a flow that is new."`
}

func (s *server) importRoutes() {
	takes(handle(s, op{
		id: "import", route: "POST /import", action: access.EditFlow, summary: "Import another scheduler's file",
		about: "The body is a crontab, systemd timers, Kubernetes CronJobs, a GitHub Actions workflow or an n8n export. " +
			"Its flows are stored as drafts, and no flow that exists is changed.", bodyLimit: importer.MaxBytes,
		onlyReads: dryRunInQuery,
	}, s.importFile), &huma.Schema{Type: huma.TypeString}, "text/plain")
}

func (s *server) importFile(ctx context.Context, who auth.Actor, in *struct {
	Reached
	Host       string `query:"host" doc:"The ssh connection on which its commands are to run; by default they run on the server."`
	Monitor    bool   `query:"monitor" doc:"Leave a crontab's jobs where they are, and publish a monitor for each."`
	Timezone   string `query:"timezone" doc:"The zone that it ran in, which is needed where the file names none."`
	CronTZ     string `query:"cron_tz" enum:"followed,ignored" doc:"What its cron did with CRON_TZ, which is needed where that is not the host's zone."`
	User       string `query:"user" doc:"The account that a user's crontab or systemd service runs as; by default the server's own."`
	Format     string `query:"format" enum:"user,system" doc:"The kind of crontab, where the file leaves that open."`
	From       string `query:"from" doc:"The date of one run of n8n's every-N rules."`
	MoveTokens bool   `query:"move_tokens" doc:"Store all literal tokens as secrets. For admins."`
	MoveToken  []int  `query:"move_token" doc:"Store only the tokens with these numbers, as in 1,3. A dry run lists them."`
	DryRun     bool   `query:"dry_run" doc:"Store nothing."`
	RawBody    []byte
},
) (*reply[Import], error) {
	imported, err := s.App.Flows.Import(ctx, who, authoring.ImportRequest{
		File: in.RawBody, Move: importer.TokenChoice{All: in.MoveTokens, Numbers: in.MoveToken}, DryRun: in.DryRun,
		Options: importer.Options{
			Zone: in.Timezone, CronTZ: in.CronTZ, User: in.User, Format: importer.Format(in.Format), From: in.From, Host: in.Host, Monitor: in.Monitor,
		},
	})
	if err != nil {
		return nil, err
	}
	answer := Import{Format: imported.Format, Questions: imported.Questions, lists: []format.JSONList{
		{Name: "flows", Length: len(imported.Flows), Item: func(i int) any { return importedFlowOf(imported, i) }},
		{Name: "notes", Length: len(imported.Notes), Item: func(i int) any { return imported.Notes[i].String() }},
		{Name: "tokens", Length: len(imported.Tokens), Item: func(i int) any { return foundTokenOf(imported, i) }},
	}}
	switch {
	case in.DryRun:
	case in.Monitor:
		answer.Crontab, err = s.App.Addresses.CrontabWithPings(ctx, who, imported, s.Origin(in.request))
	case imported.Fresh() > 0:
		answer.Review = "/import/" + imported.ID
	}
	return ok(answer, err)
}

func importedFlowOf(imported *authoring.Import, i int) ImportedFlow {
	outlook := imported.Outlook(i)
	return ImportedFlow{
		Slug: imported.Flows[i].Slug, Present: imported.Present[i], Words: append([]string{}, outlook.Words...),
		Next: each(outlook.Next, timeOf), Problems: outlook.Problems, Document: outlook.Document,
	}
}

func foundTokenOf(imported *authoring.Import, i int) FoundToken {
	token := imported.Tokens[i]
	return FoundToken{Number: token.Number, Flow: imported.Flows[token.Flows[0]].Slug, Field: token.Field, Secret: token.Secret, Moved: imported.Moved[i]}
}
