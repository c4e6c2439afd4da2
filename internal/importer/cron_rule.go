package importer

import (
	"fmt"
	"strconv"
	"strings"

	"belfry/internal/cron"
	"belfry/internal/schedule"
)

// cronFields describes the six fields, seconds first. once is what "*" with too wide a step comes
// to; the day fields keep their star, because it decides whether the two mean "and" or "or".
var cronFields = [...]struct {
	size int
	once string
}{{60, "0"}, {60, "0"}, {24, "0"}, {31, "*/31"}, {12, "1"}, {7, "*/7"}}

// cronRule makes a rule that fires when expr did, with remarks where that may surprise. The rule is
// returned even with an error, for a draft in which someone can correct it.
func cronRule(expr string) (rule schedule.Rule, remarks []string, err error) {
	fields := strings.Fields(canonicalCase(expr))
	if skipped := len(cronFields) - len(fields); skipped == 0 || skipped == 1 {
		for i, field := range fields {
			kind := cronFields[skipped+i]
			terms := strings.Split(field, ",")
			for j, term := range terms {
				terms[j] = narrowStep(term, kind.size, kind.once)
				if terms[j] != term && len(remarks) < len(fields) {
					remarks = append(remarks, fmt.Sprintf("The step in %s is wider than its field, so it only ever "+
						"matched the first value. It is written %s, which fires at the same times.", term, terms[j]))
				}
				if wraps(term) && len(remarks) < len(fields) {
					remarks = append(remarks, fmt.Sprintf("The range %s wraps around here. Some crons never ran it.", term))
				}
			}
			fields[i] = strings.Join(terms, ",")
		}
	}
	rule = schedule.Rule{Kind: "cron", Expr: strings.Join(fields, " ")}
	if _, err := cron.Parse(rule.Expr); err != nil {
		return rule, nil, err
	}
	return rule, remarks, nil
}

func canonicalCase(expr string) string {
	if strings.HasPrefix(strings.TrimSpace(expr), "@") {
		return strings.ToLower(expr)
	}
	return strings.ToUpper(expr)
}

func narrowStep(term string, size int, once string) string {
	span, stepText, _ := strings.Cut(term, "/")
	if step, err := strconv.Atoi(stepText); err != nil || step <= size {
		return term
	}
	if span == "*" {
		return once
	}
	first, _, _ := strings.Cut(span, "-")
	return first
}

// wraps reports whether term is a range that ends before it starts.
func wraps(term string) bool {
	first, last, _ := strings.Cut(term, "-")
	from := ordinal(first)
	to := ordinal(last)
	return to >= 0 && from > to
}

func ordinal(value string) int {
	if n, err := strconv.Atoi(value); err == nil {
		return n
	}
	for _, cycle := range []string{"SUN MON TUE WED THU FRI SAT", "- JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC"} {
		for i, name := range strings.Fields(cycle) {
			if strings.HasPrefix(value, name) {
				return i
			}
		}
	}
	return -1
}
