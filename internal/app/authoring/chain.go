package authoring

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"belfry/internal/app/access"
	"belfry/internal/app/usecase"
	"belfry/internal/auth"
	"belfry/internal/flow"
	"belfry/internal/problem"
	"belfry/internal/store"
)

// chains is which flows follow which, as it will be once some files are live.
type chains struct {
	reader *store.Reader
	who    auth.Actor
	files  []FlowFile
	// stored has what the live flows follow, as far as that has been read.
	stored map[string][]string
}

func newChains(r *store.Reader, who auth.Actor, files []FlowFile) *chains {
	return &chains{reader: r, who: who, files: files, stored: map[string][]string{}}
}

func (c *chains) file(slug string) *FlowFile {
	if i := slices.IndexFunc(c.files, func(file FlowFile) bool { return file.Slug == slug }); i >= 0 {
		return &c.files[i]
	}
	return nil
}

// followedBy leaves a failure of the database with the reader.
func (c *chains) followedBy(slug string) []string {
	if file := c.file(slug); file != nil {
		return file.Document.Follows()
	}
	followed, known := c.stored[slug]
	if !known {
		var err error
		followed, err = c.reader.FollowedBy(slug)
		c.reader.Fail(err)
		c.stored[slug] = followed
	}
	return followed
}

func (c *chains) exists(slug string) bool {
	if c.file(slug) != nil {
		return true
	}
	_, err := c.reader.Flow(slug)
	if errors.Is(err, store.ErrNotFound) {
		return false
	}
	c.reader.Fail(err)
	return true
}

// mayFollow lets a narrow token keep what the live version follows already.
func (c *chains) mayFollow(slug, followed string) bool {
	if c.who.Reach.HasSlug(followed) {
		return true
	}
	already, err := c.reader.FollowedBy(slug)
	c.reader.Fail(err)
	return slices.Contains(already, followed)
}

// way lists the flows from one to another that it follows, however indirectly, or is nil.
func (c *chains) way(from, to string, seen map[string]bool) []string {
	if from == to {
		return []string{to}
	}
	if seen[from] {
		return nil
	}
	seen[from] = true
	for _, next := range c.followedBy(from) {
		if rest := c.way(next, to, seen); rest != nil {
			return append([]string{from}, rest...)
		}
	}
	return nil
}

// problems tells of the flows that a document cannot follow under this slug.
func (c *chains) problems(slug string, document flow.Document) (problems problem.List) {
	if document.CheckLimits() != nil {
		return nil
	}
	for i, trigger := range document.Triggers {
		for j, followed := range trigger.Follows() {
			if flaw := c.flaw(slug, followed); flaw != "" {
				problems.Add(fmt.Sprintf("triggers[%d].%s.flows[%d]", i, trigger.Kind().Name, j), "%s", flaw)
			}
		}
	}
	return problems
}

func (c *chains) flaw(slug, followed string) string {
	switch {
	case flow.CheckSlug(followed) != nil:
		return "" // flow.Validate says so
	case followed == slug:
		return "a flow cannot follow itself: that is a cycle, which would never end"
	case !c.mayFollow(slug, followed):
		return access.OutOfReach(followed).Error()
	case !c.exists(followed):
		return fmt.Sprintf("there is no flow with the slug %q; create it first, or apply both files together", followed)
	}
	way := c.way(followed, slug, map[string]bool{})
	if way == nil {
		return ""
	}
	for i, each := range way {
		if !c.who.Reach.HasSlug(each) {
			way[i] = "another flow"
		}
	}
	return fmt.Sprintf("this would make a cycle: %s runs after %s", slug, strings.Join(way, ", which runs after "))
}

// followedFirst orders files so that each comes after all that it follows. Published one by one in that order,
// none names a flow that is yet to be made, or closes a cycle with a trigger that is about to go.
func (c *chains) followedFirst(files []*Applied) []*Applied {
	bySlug := make(map[string]*Applied, len(files))
	for _, file := range files {
		bySlug[file.Slug] = file
	}
	ordered := make([]*Applied, 0, len(files))
	seen := map[string]bool{}
	var visit func(slug string)
	visit = func(slug string) {
		if seen[slug] {
			return
		}
		seen[slug] = true
		for _, followed := range c.followedBy(slug) {
			visit(followed)
		}
		if file := bySlug[slug]; file != nil {
			ordered = append(ordered, file)
		}
	}
	for _, file := range files {
		visit(file.Slug)
	}
	return ordered
}

// checkChain is for a document that is going live in a locked flow.
func checkChain(c *usecase.Change, who auth.Actor, slug string, document flow.Document) error {
	if len(document.Follows()) == 0 {
		return nil
	}
	if err := c.LockChains(); err != nil {
		return err
	}
	return newChains(&c.Reader, who, nil).problems(slug, document).Err()
}

// Problems is Validate for a document that is to go live under a slug, which also decides what it may follow.
func (s *Service) Problems(ctx context.Context, who auth.Actor, slug string, document flow.Document) problem.List {
	return s.problemsAmong(ctx, who, FlowFile{Slug: slug, Document: document}, nil)
}

// problemsAmong is Problems for a file that goes live together with others.
func (s *Service) problemsAmong(ctx context.Context, who auth.Actor, file FlowFile, others []FlowFile) problem.List {
	return append(s.Validate(ctx, file.Document), newChains(s.store.Read(ctx), who, others).problems(file.Slug, file.Document)...)
}
