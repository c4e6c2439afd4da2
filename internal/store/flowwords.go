package store

import (
	"slices"
	"strings"
	"unicode"

	"gorm.io/gorm/clause"
)

const (
	tagMark = "#"
	// Longer words are cut, so that none is too wide for an index.
	longestWord = 200
)

type flowWord struct {
	Word   []byte
	Slug   string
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
		rows = append(rows, &flowWord{wordKey(word), flow.Slug, flow.ID})
	}
	for _, tag := range tags {
		rows = append(rows, &flowWord{tagKey(tag), flow.Slug, flow.ID})
	}
	_, err := insertAll(tx, rows, "ON CONFLICT DO NOTHING")
	return err
}

// A wordRange includes both its ends.
type wordRange struct{ first, last []byte }

func beginningWith(prefix string) wordRange {
	return wordRange{wordKey(prefix), append(wordKey(prefix), 0xff)}
}

// distinct selects up to limit of the words in use. Each step leaps to the next word,
// so the cost is not that of the flows which have it.
func (w wordRange) distinct(limit int) clause.NamedExpr {
	const next = " AND word <= @last ORDER BY word LIMIT 1)"
	return clause.NamedExpr{SQL: `WITH RECURSIVE leaps (found) AS (SELECT (SELECT word FROM flow_words WHERE word >= @first` + next + `
		UNION ALL SELECT (SELECT word FROM flow_words WHERE word > found` + next + ` FROM leaps WHERE found IS NOT NULL)
		SELECT found AS word FROM leaps WHERE found IS NOT NULL LIMIT @limit`,
		Vars: []any{map[string]any{"first": w.first, "last": w.last, "limit": limit}}}
}

// slugsWith returns the first and last slugs of the flows with these words, or "" if the words are too many to ask.
func (r *Reader) slugsWith(words wordRange) (first, last string, err error) {
	const tooMany = 50
	const end = "(SELECT slug FROM flow_words WHERE word = w.word ORDER BY slug "
	var count int
	err = r.db.Raw("SELECT COUNT(*), COALESCE(MIN("+end+"LIMIT 1)), ''), COALESCE(MAX("+end+"DESC LIMIT 1)), '') FROM (?) w",
		words.distinct(tooMany)).Row().Scan(&count, &first, &last)
	if count == tooMany {
		return "", "", err
	}
	return first, last, err
}

// Tags returns up to limit of the tags in use, in lower case and in order.
func (r *Reader) Tags(limit int) ([]string, error) {
	rows, err := scanAll[flowWord](r.db.Raw("?", beginningWith(tagMark).distinct(limit)))
	tags := make([]string, len(rows))
	for i, row := range rows {
		tags[i] = Text(strings.TrimPrefix(string(row.Word), tagMark))
	}
	return tags, err
}
