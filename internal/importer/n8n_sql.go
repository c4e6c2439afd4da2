package importer

import (
	"regexp"
	"strings"

	"belfry/internal/flow"
	sqlstep "belfry/internal/step/sql"
)

var readsRows = regexp.MustCompile(`(?i)^select\b`)

// query takes a Postgres or MySQL node that runs one fixed statement. n8n writes values into a statement's text, which a step never does.
func (s *scope) query(step *flow.Step) {
	v := s.vertex
	p := v.Parameters
	var text strings.Builder
	// The node fills in {{ }} even where the query is not marked as an expression.
	s.split("="+strings.TrimPrefix(p.text("query", ""), "="), func(part string) { text.WriteString(part) }, func(string) {
		s.fail("its query has an expression in it, and here data reaches a query only through params")
	})
	query := strings.TrimRight(strings.TrimSpace(text.String()), "; \t\r\n")
	switch {
	case p.choice("operation", "") != "executeQuery":
		s.fail("it builds its own query, and an sql step needs one written out")
	case p.text("options.queryReplacement", "")+p.text("additionalFields.queryParams", "") != "":
		s.fail("n8n reads its parameters from one line of text, and an sql step takes a list")
	case s.runsOnce:
		s.fail("n8n ran it for each item of a list")
	case strings.Contains(query, ";"):
		s.fail("its query may be several statements, and an sql step runs one")
	}
	if s.fault != nil {
		return
	}
	kind := strings.ToLower(v.kind())
	credential := s.credentialName(v.kind())
	spec := &sqlstep.SQL{Connection: s.connectionFor(credential, kind), Query: query}
	step.Spec = spec
	s.noteOn(v.node, "The export does not hold the credential %q. Add a %s connection named %s.", credential, kind, spec.Connection)
	// What n8n passes on after any other statement depends on its version.
	v.item = noItem
	if readsRows.MatchString(query) {
		v.list = "$.steps." + step.ID + ".rows"
		v.item = itemAt("$.item")
	}
}
