package api

import (
	"context"

	"github.com/danielgtaylor/huma/v2"

	"belfry/internal/app"
	"belfry/internal/auth"
	"belfry/internal/flow"
	"belfry/internal/importer"
	"belfry/internal/problem"
)

// An Import is what a file became, or would.
type Import struct {
	Format importer.Format `json:"format" enum:"user,system,n8n"`
	Flows  []ImportedFlow  `json:"flows"`
	Notes  []string        `json:"notes" doc:"What was not carried over, or not exactly, by line or node."`
	Tokens []FoundToken    `json:"tokens" doc:"The passwords and keys that the file holds as plain text."`
}

// An ImportedFlow is one job or workflow.
type ImportedFlow struct {
	Slug     string        `json:"slug"`
	Present  bool          `json:"present" doc:"An earlier import stored the same document, so it is not stored again."`
	Words    []string      `json:"words"`
	Next     []Time        `json:"next"`
	Problems problem.List  `json:"problems,omitempty" doc:"What keeps it from being published."`
	Document flow.Document `json:"document"`
}

// A FoundToken is a literal token, without its value.
type FoundToken struct {
	Flow   string `json:"flow"`
	Field  string `json:"field"`
	Secret string `json:"secret" doc:"The secret that move_tokens puts it in."`
}

func (s *server) importRoutes() {
	takes(handle(s, op{
		id: "import", route: "POST /import", role: auth.Editor, summary: "Import a crontab or an n8n export",
		about: "The body is the file. Its flows are stored as drafts, and no flow that exists is changed.", bodyLimit: importer.MaxBytes,
	}, s.importFile), &huma.Schema{Type: huma.TypeString}, "text/plain")
}

func (s *server) importFile(ctx context.Context, who auth.Actor, in *struct {
	Timezone   string `query:"timezone" doc:"The zone that it ran in, where the file names none; by default UTC."`
	Format     string `query:"format" enum:"user,system" doc:"The kind of crontab, where the file leaves that open."`
	From       string `query:"from" doc:"The date of one run of n8n's every-N rules."`
	MoveTokens bool   `query:"move_tokens" doc:"Store literal tokens as secrets. For admins."`
	DryRun     bool   `query:"dry_run" doc:"Store nothing."`
	RawBody    []byte
},
) (*reply[Import], error) {
	imported, err := s.App.Import(ctx, who, app.ImportRequest{
		File: in.RawBody, MoveTokens: in.MoveTokens, DryRun: in.DryRun,
		Options: importer.Options{Zone: in.Timezone, Format: importer.Format(in.Format), From: in.From},
	})
	if err != nil {
		return nil, err
	}
	answer := Import{
		Format: imported.Format, Notes: each(imported.Notes, importer.Note.String),
		Tokens: each(imported.Tokens, func(t importer.Token) FoundToken { return FoundToken{t.Flow, t.Field, t.Secret} }),
	}
	for i, f := range imported.Flows {
		outlook := imported.Outlooks[i]
		answer.Flows = append(answer.Flows, ImportedFlow{
			Slug: f.Slug, Present: imported.Present[i], Words: append([]string{}, outlook.Words...),
			Next: each(outlook.Next, timeOf), Problems: outlook.Problems, Document: f.Document,
		})
	}
	return ok(answer, nil)
}
