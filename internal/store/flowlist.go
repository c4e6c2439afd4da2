package store

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

// A FlowFilter narrows the flows. Its zero value matches all that are not deleted.
type FlowFilter struct {
	// Search matches flows that have, for each of its words, a word in their name, slug or tags that begins so.
	Search string
	Tag    string
	// Troubled keeps the flows that are in trouble, and Untroubled the others.
	Troubled, Untroubled bool
	// Live, Paused and Unpublished keep the flows in that state.
	Live, Paused, Unpublished bool
}

const (
	tagMark = "#"
	// Longer words are cut, so that none is too wide for an index.
	longestWord = 200
	// mostWords bounds the cost of one search.
	mostWords = 12
	// fewFlows is how many matches are cheaper to fetch and sort than to come across in slug order.
	fewFlows = 2500

	troubledFlows = "SELECT flow_id FROM troubles UNION ALL SELECT flow_id FROM triggers WHERE fault <> ''"
	isTroubled    = "(EXISTS (SELECT 1 FROM troubles WHERE flow_id = flows.id) OR id IN (SELECT flow_id FROM triggers WHERE fault <> ''))"
)

type flowWord struct {
	Word   []byte
	FlowID int64
}

// searchWords splits text into lower-case words. In scripts without spaces each character is one.
func searchWords(text string) []string {
	var spaced strings.Builder
	for _, r := range strings.ToLower(text) {
		switch {
		case unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.So):
			spaced.WriteString(" " + string(r) + " ")
		case unicode.In(r, unicode.L, unicode.M, unicode.N):
			spaced.WriteRune(r)
		default:
			spaced.WriteByte(' ')
		}
	}
	return strings.Fields(spaced.String())
}

func wordKey(word string) []byte { return []byte(word[:min(len(word), longestWord)]) }

func tagKey(tag string) []byte { return wordKey(tagMark + strings.ToLower(strings.TrimSpace(tag))) }

// IndexFlow makes a flow's name, slug and tags findable, or no longer so once it is deleted.
func (tx *Tx) IndexFlow(flow *Flow) error {
	if err := tx.db.Where("flow_id = ?", flow.ID).Delete(&flowWord{}).Error; err != nil || flow.DeletedAt != 0 {
		return err
	}
	var rows []*flowWord
	tags := flow.TagList()
	words := searchWords(flow.Slug + " " + flow.Name + " " + strings.Join(tags, " "))
	slices.Sort(words)
	for _, word := range slices.Compact(words) {
		rows = append(rows, &flowWord{wordKey(word), flow.ID})
	}
	for _, tag := range tags {
		rows = append(rows, &flowWord{tagKey(tag), flow.ID})
	}
	_, err := insertAll(tx, rows, "ON CONFLICT DO NOTHING")
	return err
}

// Flows returns up to limit matching flows whose slugs follow after, in order of slug.
func (r *Reader) Flows(filter FlowFilter, after string, now Millis, limit int) ([]*Flow, error) {
	query := r.db.Where("deleted_at = 0 AND slug > ?", Text(after))
	table := r.indexed("flows", "flows_by_slug")
	switch {
	case filter.Live:
		query = query.Where("live_version_id > 0 AND paused_until <= ?", now)
	case filter.Paused:
		query, table = query.Where("paused_until > 0 AND paused_until > ?", now), r.indexed("flows", "flows_paused")
	case filter.Unpublished:
		query, table = query.Where("live_version_id = 0"), r.indexed("flows", "flows_unpublished")
	}
	if filter.Untroubled {
		query = query.Where("NOT " + isTroubled)
	}
	for _, term := range filter.terms() {
		var ids []int64
		if err := r.db.Raw("? LIMIT ?", term.matches, fewFlows+1).Scan(&ids).Error; err != nil {
			return nil, fmt.Errorf("searching flows: %w", err)
		}
		switch {
		case len(ids) == 0:
			return nil, nil
		case len(ids) > fewFlows:
			query = query.Where(term.holds)
		case r.postgres:
			query = query.Where(r.among("id", ids))
		default:
			query, table = query.Where(r.among("id", ids)), "flows NOT INDEXED"
		}
	}
	return scanAll[Flow](query.Table(table).Order("slug").Limit(limit))
}

// A flowTerm is one condition in two forms: the query for its matches, and the test of one flow.
type flowTerm struct{ matches, holds clause.Expr }

func (f FlowFilter) terms() []flowTerm {
	var terms []flowTerm
	between := func(first, last []byte) {
		const words = "SELECT flow_id FROM flow_words WHERE word BETWEEN ? AND ?"
		terms = append(terms, flowTerm{gorm.Expr(words, first, last), gorm.Expr("EXISTS ("+words+" AND flow_id = flows.id)", first, last)})
	}
	if f.Troubled {
		terms = append(terms, flowTerm{gorm.Expr(troubledFlows), gorm.Expr(isTroubled)})
	}
	if f.Tag != "" {
		between(tagKey(f.Tag), tagKey(f.Tag))
	}
	words := searchWords(f.Search)
	for _, word := range words[:min(len(words), mostWords)] {
		between(wordKey(word), append(wordKey(word), 0xff))
	}
	return terms
}

// FlowsByID returns those of the flows that exist, deleted ones included, in no order.
func (r *Reader) FlowsByID(ids []int64) ([]*Flow, error) {
	return scanAll[Flow](r.db.Where(r.among("id", ids)))
}

// TroubledAmong returns those of the flows that are in trouble: a trigger is set aside,
// or the last outcome of a published version was a failure, an interruption or a miss.
func (r *Reader) TroubledAmong(flowIDs []int64) (ids []int64, err error) {
	err = r.db.Model(&Flow{}).Where(r.among("id", flowIDs)).Where(isTroubled).Pluck("id", &ids).Error
	return ids, err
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

// Tags returns up to limit of the tags in use, in lower case and in order.
func (r *Reader) Tags(limit int) ([]string, error) {
	// Each step leaps to the next tag, so the cost is not that of the flows which have it.
	const next = "(SELECT word FROM flow_words WHERE word > %s AND word < @end ORDER BY word LIMIT 1)"
	rows, err := scanAll[flowWord](r.db.Raw(fmt.Sprintf(`WITH RECURSIVE tags (tag) AS (
		SELECT `+next+` UNION ALL SELECT `+next+` FROM tags WHERE tag IS NOT NULL)
		SELECT tag AS word FROM tags WHERE tag IS NOT NULL LIMIT @limit`, "@start", "tag"),
		map[string]any{"start": []byte(tagMark), "end": []byte(tagMark + "\xff"), "limit": limit}))
	tags := make([]string, len(rows))
	for i, row := range rows {
		tags[i] = Text(strings.TrimPrefix(string(row.Word), tagMark))
	}
	return tags, err
}
