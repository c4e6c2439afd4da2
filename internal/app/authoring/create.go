package authoring

import (
	"context"
	"crypto/rand"
	"errors"
	"strconv"
	"strings"

	"belfry/internal/app/refusal"
	"belfry/internal/auth"
	"belfry/internal/flow"
)

// numberedSlugs is how many flows of one name get a number; those after them get random letters.
const numberedSlugs = 20

// CreateFlow saves a document as the draft of a new flow, under a slug made from its name.
func (s *Service) CreateFlow(ctx context.Context, who auth.Actor, document flow.Document) (Flow, error) {
	stem := flow.Slug(document.Name)
	slug := stem
	for n := 2; ; n++ {
		created, err := s.SaveDraft(ctx, who, slug, document, NewFlow)
		if !errors.Is(err, refusal.ErrConflict) {
			return created, err
		}
		slug = stem + "-" + strconv.Itoa(n)
		if n > numberedSlugs {
			slug = stem + "-" + strings.ToLower(rand.Text()[:8])
		}
	}
}
