package importer

import (
	"strings"

	"belfry/internal/cron"
)

// n8nDays rewrites the two day fields of an expression to mean here what they did in n8n. There, a field
// that holds every value restricts nothing, and two that restrict match either way. Here, as in cron,
// that goes by whether a field starts with a star.
func n8nDays(expr string) string {
	fields := strings.Fields(expr)
	if len(fields) != 5 && len(fields) != 6 {
		return expr
	}
	date := &fields[len(fields)-3]
	weekday := &fields[len(fields)-1]
	switch {
	case *date == "*" || *weekday == "*" || *date == "?" || *weekday == "?":
	case isDaily("0 0 " + *date + " * *"):
		*date = "*"
	case isDaily("0 0 * * " + *weekday):
		*weekday = "*"
	default:
		*date = strings.ReplaceAll(*date, "*", "1-31")
		*weekday = strings.ReplaceAll(*weekday, "*", "0-6")
	}
	return strings.Join(fields, " ")
}

func isDaily(expr string) bool {
	daily, _ := cron.Parse("0 0 * * *")
	parsed, err := cron.Parse(expr)
	return err == nil && parsed.Key() == daily.Key()
}
