package editor

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"belfry/internal/app/control"
	"belfry/templates"
)

// askRunAnyway offers the operation that a freeze has refused again, with all its arguments.
func (r *flowRequest) askRunAnyway(frozen control.Frozen) error {
	form := r.c.Request().Form
	var arguments []string
	for _, field := range slices.Sorted(maps.Keys(form)) {
		if name, isArgument := strings.CutPrefix(field, "op."); isArgument {
			arguments = append(arguments, name, form.Get(field))
		}
	}
	r.status = http.StatusConflict
	r.dialog = templates.RunAnywayDialog(frozen.Freeze, form.Get("op"), arguments)
	return r.answer()
}
