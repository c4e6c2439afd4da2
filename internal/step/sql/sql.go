// Package sqlstep is the kind of step that runs a statement on a database.
package sqlstep

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"belfry/internal/format"
	"belfry/internal/step"
	"belfry/internal/stepform"
)

const (
	defaultRows = 100_000
	mostRows    = 1_000_000
)

var Kind = &step.Kind{
	Name:       "sql",
	Label:      "SQL query",
	Icon:       "database",
	About:      "Query PostgreSQL or MySQL",
	Doc:        "Run one SQL statement on a connection. Gives rows, columns and affected.",
	New:        func() step.Spec { return &SQL{} },
	Traits:     step.Traits{OpenToEditors: true, Timeout: "10m", CleansUp: true},
	MergeWhole: []string{"params"},
}

// SQL runs one statement.
type SQL struct {
	Connection string `json:"connection" doc:"The name of a postgres or mysql connection in Settings."`
	Query      string `json:"query" doc:"One statement, with $1, $2 (PostgreSQL) or ? (MySQL) for its parameters. It is never templated."`
	Params     []any  `json:"params,omitempty" doc:"The parameters' values, in order. One that is a single expression keeps its type."`
	MaxRows    int    `json:"max_rows,omitempty" doc:"More rows than this fail the step. By default 100,000, and at most 1,000,000."`
}

func (s *SQL) Summary() string {
	return format.Excerpt(strings.Join(strings.Fields(s.Query), " "), 200)
}

func (s *SQL) Form() []stepform.Control {
	params := stepform.List{
		Path: "sql.params", Label: "Parameters", Noun: "Parameter", Columns: []stepform.Column{{Placeholder: "Value"}},
		Hint: `In order. Text, JSON such as 5, null or "", or an expression such as {{ $.fire.scheduledAt }}.`,
		Store: func(rows [][]string) {
			s.Params = nil
			for _, row := range rows {
				s.Params = append(s.Params, stepform.ReadValue(row[0]))
			}
		},
	}
	for _, value := range s.Params {
		params.Rows = append(params.Rows, []string{cmp.Or(stepform.ShowValue(value), `""`)})
	}
	return []stepform.Control{
		stepform.Connection{Path: "sql.connection", Label: "Database", Kinds: []string{"postgres", "mysql"}, Value: &s.Connection},
		stepform.Text{
			Path: "sql.query", Label: "Query", Value: &s.Query, Rows: 6, Placeholder: "select id, total from orders where placed_at >= $1",
			Hint: cmp.Or(s.warning(), "One statement. Values go in as parameters: $1, $2 for PostgreSQL, and ? for MySQL."),
		},
		params,
		stepform.Preview{Label: "Show the first rows", Hint: "Only for a query that changes nothing."},
		stepform.Fold{Path: "sql.max_rows", Title: "Row limit", Summary: format.Count(s.maxRows()), Controls: []stepform.Control{
			stepform.Count{Path: "sql.max_rows", Label: "Most rows", Placeholder: strconv.Itoa(defaultRows), Hint: "More than this fail the step.", Value: &s.MaxRows},
		}},
	}
}

func (s *SQL) maxRows() int { return cmp.Or(s.MaxRows, defaultRows) }

func (s *SQL) Templates(visit step.Visitor) {
	var params any = s.Params
	visit.Structure("sql.params", &params)
}

func (s *SQL) Outputs() []string { return []string{"rows", "columns", "affected"} }

var (
	// templateStart does not match an array such as '{{1,2},{3,4}}'.
	templateStart = regexp.MustCompile(`\{\{[^}]*\$\.`)
	quotedText    = regexp.MustCompile(`'[^']*'|--.*`)
)

const neverTemplated = "a query is never templated, so that no value can become SQL; write $1 (PostgreSQL) or ? (MySQL), and give the value as a parameter"

// warning is for a template within quotes, which is valid SQL and hardly what is meant.
func (s *SQL) warning() string {
	if templateStart.MatchString(s.Query) {
		return "The {{ }} is sent as it stands: " + neverTemplated + ".\n"
	}
	return ""
}

func (s *SQL) Check(check *step.Checker) {
	if strings.TrimSpace(s.Query) == "" {
		check.Add("sql.query", "write the query")
	} else if templateStart.MatchString(quotedText.ReplaceAllString(s.Query, "")) {
		check.Add("sql.query", neverTemplated)
	}
	check.AddError("sql.max_rows", s.checkRows())
}

func (s *SQL) checkRows() error {
	if s.MaxRows < 0 || s.MaxRows > mostRows {
		return fmt.Errorf("give a number of rows from 1 to %s", format.Count(mostRows))
	}
	return nil
}
