package api

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/danielgtaylor/huma/v2"

	"belfry/internal/app/access"
	"belfry/internal/app/authoring"
	"belfry/internal/auth"
	"belfry/internal/flow"
	"belfry/internal/problem"
)

// MaxFilesBytes is the most that a request with several flows may hold.
const MaxFilesBytes = 10 << 20

// A RawDocument is a flow document left for flow.Parse to read, whose errors name the field.
type RawDocument struct{ json.RawMessage }

// Schema implements huma.SchemaProvider.
func (RawDocument) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeObject, Description: "A flow document."}
}

// A FlowFile is a document and the slug to keep it under.
type FlowFile struct {
	Slug     string      `json:"slug"`
	Document RawDocument `json:"document"`
}

// A CheckRequest is up to 1,000 flows.
type CheckRequest struct {
	Flows []FlowFile `json:"flows" doc:"At most 1,000."`
}

// An ApplyRequest brings stored flows into line with these.
type ApplyRequest struct {
	CheckRequest
	Publish bool   `json:"publish,omitempty"`
	Note    string `json:"note,omitempty" doc:"The note of each version that is published."`
	DryRun  bool   `json:"dry_run,omitempty" doc:"Store nothing, and review each flow that differs from its live version."`
}

// A CheckedFlow is what keeps a flow from being published.
type CheckedFlow struct {
	Slug     string       `json:"slug"`
	Problems problem.List `json:"problems,omitempty"`
}

// A CheckResult has the flows in the order given.
type CheckResult struct {
	Flows []CheckedFlow `json:"flows"`
}

// An AppliedFlow is what happened to one flow, or would.
type AppliedFlow struct {
	CheckedFlow
	Draft         authoring.DraftOutcome `json:"draft" enum:"created,changed,unchanged"`
	Published     bool                   `json:"published"`
	Version       int64                  `json:"version" doc:"The live version, or 0."`
	Review        *authoring.Review      `json:"review,omitempty"`
	ReplacedDraft *ReplacedDraft         `json:"replaced_draft,omitempty" doc:"The unpublished draft that the file replaced, which can be restored."`
	Warnings      []string               `json:"warnings,omitempty" doc:"What became of each once rule whose time had passed."`
}

// An ApplyResult has the flows in the order given.
type ApplyResult struct {
	Flows []AppliedFlow `json:"flows"`
}

func (r CheckRequest) parse() ([]authoring.FlowFile, error) {
	var problems problem.List
	files := make([]authoring.FlowFile, len(r.Flows))
	for i, file := range r.Flows {
		document, err := flow.Parse(file.Document.RawMessage)
		files[i] = authoring.FlowFile{Slug: file.Slug, Document: document}
		problems = append(problems, withoutLines(err).Under(fmt.Sprintf("flows[%d].document", i))...)
	}
	return files, problems.Err()
}

func (s *server) fileRoutes() {
	s.group("Flows as files")
	answersWith(handle(s, op{
		id: "exportFlow", route: "GET /flows/{slug}/export", action: access.Read, narrow: access.BySlug, summary: "Get a flow as a file",
		about: "The anchors of every-N rules are written out, so it fires at the same times wherever it is applied.",
	}, s.export), "application/yaml", s.documentSchema())
	handle(s, op{
		id: "check", route: "POST /check", onlyReads: always, action: access.EditFlow, narrow: access.ByUseCase, summary: "Validate flows against this server", bodyLimit: MaxFilesBytes,
		about: "Unlike a check on files alone, it knows which secrets, channels and calendars exist.",
	}, s.check)
	handle(s, op{
		id: "apply", route: "POST /apply", onlyReads: dryRunInBody, action: access.EditFlow, narrow: access.ByUseCase, summary: "Save, and publish, many flows", bodyLimit: MaxFilesBytes,
		about: "Applying twice changes nothing. With publish, nothing is stored if any flow has errors.",
	}, s.apply)
	review := handle(s, op{
		id: "reviewFlow", route: "POST /flows/{slug}/review", onlyReads: always, action: access.EditFlow, narrow: access.BySlug, summary: "See what publishing would change",
		about: "Reviews the document that is sent or, without one, the draft. Nothing is stored.",
	}, s.review)
	s.takesDocument(review)
	review.RequestBody.Required = false
	s.importRoutes()
}

func (s *server) export(ctx context.Context, who auth.Actor, in *struct {
	OneFlow
	Live   bool   `query:"live" doc:"The live version in place of the draft."`
	Format string `query:"format" enum:"yaml,json" default:"yaml"`
},
) (*file, error) {
	document, err := s.App.Flows.Export(ctx, who, in.Slug, in.Live)
	if in.Format == "json" {
		return &file{ContentType: "application/json", Body: document.JSON()}, err
	}
	return &file{ContentType: "application/yaml", Body: document.YAML()}, err
}

func (s *server) check(ctx context.Context, who auth.Actor, in *struct{ Body CheckRequest }) (*reply[CheckResult], error) {
	files, err := in.Body.parse()
	if err != nil {
		return nil, err
	}
	found, err := s.App.Flows.Check(ctx, who, files)
	result := CheckResult{Flows: make([]CheckedFlow, len(found))}
	for i, problems := range found {
		result.Flows[i] = CheckedFlow{Slug: files[i].Slug, Problems: problems}
	}
	return ok(result, err)
}

func (s *server) apply(ctx context.Context, who auth.Actor, in *struct{ Body ApplyRequest }) (*reply[ApplyResult], error) {
	files, err := in.Body.parse()
	if err != nil {
		return nil, err
	}
	results, err := s.App.Flows.Apply(ctx, who, authoring.ApplyRequest{Files: files, Publish: in.Body.Publish, Note: in.Body.Note, DryRun: in.Body.DryRun})
	return ok(ApplyResult{Flows: each(results, func(r authoring.Applied) AppliedFlow {
		return AppliedFlow{
			CheckedFlow: CheckedFlow{Slug: r.Slug, Problems: r.Problems},
			Draft:       r.Draft, Published: r.Published, Version: r.Version, Review: r.Review,
			ReplacedDraft: replacedDraftOf(r.Kept), Warnings: r.Warnings,
		}
	})}, err)
}

func (s *server) review(ctx context.Context, who auth.Actor, in *struct {
	OneFlow
	RawBody []byte
},
) (*reply[authoring.Review], error) {
	document, err := flow.Parse(in.RawBody)
	if len(in.RawBody) == 0 {
		var stored authoring.Flow
		stored, err = s.App.Flows.Flow(ctx, who, in.Slug)
		document = stored.Draft
	}
	if err != nil {
		return nil, err
	}
	return ok(s.App.Flows.Review(ctx, who, in.Slug, document))
}
