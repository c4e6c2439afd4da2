package store

import (
	"fmt"
	"slices"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"belfry/internal/ledger"
)

// A FlowFilter narrows the flows. Its zero value matches all that are not deleted.
type FlowFilter struct {
	// Search matches flows that have, for each of its words, a word in their name, slug or tags that begins so.
	Search string
	Tag    string
	// Troubled keeps the flows that are in trouble, and Untroubled the others.
	Troubled, Untroubled bool
	// Live, Paused and Unpublished keep the flows in that state. One with only some of its triggers paused is both live and paused.
	Live, Paused, Unpublished bool
	// Published keeps the flows that have a live version, paused or not.
	Published bool
	// Operators keeps the flows that operators may run.
	Operators bool
	// Only, unless it is nil, keeps the flows with these IDs.
	Only []int64
}

const (
	// mostWords bounds the cost of one search.
	mostWords = 12
	// fewFlows is how many matches are cheaper to fetch and sort than to come across in slug order.
	fewFlows = 2500

	troubledFlows = "SELECT flow_id FROM troubles UNION ALL SELECT flow_id FROM triggers WHERE fault <> ''"
	isTroubled    = "(EXISTS (SELECT 1 FROM troubles WHERE flow_id = flows.id) OR id IN (SELECT flow_id FROM triggers WHERE fault <> ''))"

	flowsWithPausedTriggers = "SELECT flow_id FROM triggers WHERE paused_until > 0 AND paused_until > @now AND version_id > 0"
	pausedFlows             = "SELECT id FROM flows WHERE deleted_at = 0 AND paused_until > 0 AND paused_until > @now UNION ALL " + flowsWithPausedTriggers
	isPaused                = "(paused_until > @now OR id IN (" + flowsWithPausedTriggers + "))"
	hasUnpausedTrigger      = "EXISTS (SELECT 1 FROM triggers t WHERE t.flow_id = flows.id AND t.version_id > 0 AND NOT t.trial AND t.paused_until <= @now)"
	isLive                  = "live_version_id > 0 AND paused_until <= @now AND (id NOT IN (" + flowsWithPausedTriggers + ") OR " + hasUnpausedTrigger + ")"
)

// asOf gives a piece of SQL its @now.
func asOf(sql string, now ledger.Millis) clause.Expression {
	return clause.NamedExpr{SQL: sql, Vars: []any{map[string]any{"now": now}}}
}

// Flows returns up to limit matching flows whose slugs follow after, in order of slug.
func (r *Reader) Flows(filter FlowFilter, after string, now ledger.Millis, limit int) ([]*Flow, error) {
	query := r.db.Where("deleted_at = 0")
	table := r.indexed("flows", "flows_by_slug")
	switch {
	case filter.Live:
		query = query.Where(asOf(isLive, now))
	case filter.Published:
		query = query.Where("live_version_id > 0")
	case filter.Unpublished:
		query, table = query.Where("live_version_id = 0"), r.indexed("flows", "flows_unpublished")
	}
	if filter.Operators {
		query = query.Where("operators")
	}
	if filter.Untroubled {
		query = query.Where("NOT " + isTroubled)
	}
	query, few, err := r.applyTerms(query, filter.terms(now), Text(after))
	switch {
	case err != nil:
		return nil, fmt.Errorf("searching flows: %w", err)
	case few == nil:
	case r.postgres:
		query = query.Where(r.among("id", few))
	default:
		query, table = query.Where(r.among("id", few)), "flows NOT INDEXED"
	}
	return scanAll[Flow](query.Table(table).Order("slug").Limit(limit))
}

// applyTerms finds a term with few matches and returns those. The other terms become conditions.
// Where all have many, the flows are walked in order, between the slugs at which every term has matches.
func (r *Reader) applyTerms(query *gorm.DB, terms []flowTerm, after string) (_ *gorm.DB, few []int64, err error) {
	chosen := -1
	for i, term := range terms {
		limit := fewFlows
		if few != nil {
			limit = len(few)
		}
		ids := []int64{}
		if err := r.db.Raw("? LIMIT ?", term.matches, limit).Scan(&ids).Error; err != nil {
			return nil, nil, err
		}
		if len(ids) < limit {
			chosen = i
			few = ids
		}
	}
	// SQLite seeks by only one bound on each side, so the database picks the tightest, in its own collation.
	firsts := []any{after, after}
	lasts := []any{}
	for i, term := range terms {
		if i != chosen {
			query = query.Where(term.holds)
		}
		if few != nil || term.words == nil {
			continue
		}
		first, last, err := r.slugsWith(*term.words)
		if err != nil {
			return nil, nil, err
		}
		if first != "" {
			firsts, lasts = append(firsts, first), append(lasts, last, last)
		}
	}
	greatest := "MAX"
	least := "MIN"
	if r.postgres {
		greatest = "GREATEST"
		least = "LEAST"
	}
	if len(lasts) > 0 {
		query = query.Where("slug <= "+least+"(?)", lasts)
	}
	return query.Where("slug >= "+greatest+"(?) AND slug <> ?", firsts, after), few, nil
}

// A flowTerm is one condition in two forms: the query for its matches, and the test of one flow.
type flowTerm struct {
	matches, holds clause.Expression
	words          *wordRange
}

func (f FlowFilter) terms(now ledger.Millis) []flowTerm {
	var terms []flowTerm
	if f.Only != nil {
		terms = append(terms, flowTerm{matches: gorm.Expr("SELECT id FROM flows WHERE id IN ?", f.Only), holds: gorm.Expr("id IN ?", f.Only)})
	}
	if f.Troubled {
		terms = append(terms, flowTerm{matches: gorm.Expr(troubledFlows), holds: gorm.Expr(isTroubled)})
	}
	if f.Paused {
		terms = append(terms, flowTerm{matches: asOf(pausedFlows, now), holds: asOf(isPaused, now)})
	}
	var ranges []wordRange
	if f.Tag != "" {
		ranges = append(ranges, wordRange{tagKey(f.Tag), tagKey(f.Tag)})
	}
	words := searchWords(f.Search)
	for _, word := range words[:min(len(words), mostWords)] {
		ranges = append(ranges, beginningWith(word))
	}
	for _, words := range ranges {
		const matches = "SELECT flow_id FROM flow_words WHERE word BETWEEN ? AND ?"
		// The limit and offset keep PostgreSQL from making a join of it, which would read every match.
		const holds = "EXISTS (" + matches + " AND flow_id = flows.id LIMIT 1 OFFSET 0)"
		terms = append(terms, flowTerm{gorm.Expr(matches, words.first, words.last), gorm.Expr(holds, words.first, words.last), &words})
	}
	return terms
}

// FlowsByID returns those of the flows that exist, deleted ones included, in no order.
func (r *Reader) FlowsByID(ids []int64) ([]*Flow, error) {
	return scanAll[Flow](r.db.Where(r.among("id", ids)))
}

// SlugsOf returns, in order, the slugs of those of the flows that are not deleted. It is never nil.
func (r *Reader) SlugsOf(ids []int64) ([]string, error) {
	flows, err := scanAll[Flow](r.db.Select("slug").Where(r.among("id", ids)).Where("deleted_at = 0"))
	slugs := make([]string, len(flows))
	for i, flow := range flows {
		slugs[i] = flow.Slug
	}
	slices.Sort(slugs)
	return slugs, err
}

// Drafts returns the draft documents of these flows, by flow.
func (r *Reader) Drafts(flowIDs []int64) (map[int64]string, error) {
	rows, err := scanAll[draft](r.db.Where(r.among("flow_id", flowIDs)))
	documents := make(map[int64]string, len(rows))
	for _, row := range rows {
		documents[row.FlowID] = row.Document
	}
	return documents, err
}
