package editor

import (
	"net/http"
	"slices"
	"strings"

	"belfry/internal/app/authoring"
	"belfry/internal/flow"
	"belfry/internal/flow/edit"
	"belfry/internal/format"
	"belfry/templates"
	"belfry/web/site"
)

// longestToast fits in the cookie that carries it.
const longestToast = 700

func (r *flowRequest) askCurl() error {
	r.dialog = templates.CurlDialog(r.typed(nil, "node"), nil)
	return r.answer()
}

// pasteCurl fills a request in from a command. If that holds credentials, it first asks where they go.
func (r *flowRequest) pasteCurl() error {
	if r.target().Step(&r.flow.Draft) < 0 {
		return edit.ErrGone
	}
	command, err := r.App.Flows.ReadCurl(r.ctx, r.who, r.argument("command"))
	if err != nil {
		return r.reopenCurl(nil, err)
	}
	choice := authoring.CurlChoice{Place: r.argument("place"), Name: r.argument("name")}
	if command.Places != nil && choice.Place == "" {
		input := r.typed(nil, "node", "command")
		input.Values.Set("place", command.Places[0])
		input.Values.Set("name", command.Name)
		r.dialog = templates.CurlDialog(input, command)
		return r.answer()
	}
	fill, notes, err := r.App.Flows.PlaceCurl(r.ctx, r.who, command, choice)
	if err != nil {
		return r.reopenCurl(command, err)
	}
	return r.answerChange(func(doc *flow.Document) error {
		i := r.target().Step(doc)
		if i < 0 {
			return edit.ErrGone
		}
		told := slices.Concat([]string{"Filled in the request."}, notes, command.Losses(&doc.Steps[i]))
		site.Toast(r.c, "%s", format.Excerpt(strings.Join(told, " "), longestToast))
		return fill(&doc.Steps[i])
	})
}

func (r *flowRequest) reopenCurl(command *authoring.Curl, err error) error {
	problems, ok := site.ProblemsIn(err)
	if !ok {
		return err
	}
	r.status = http.StatusUnprocessableEntity
	r.dialog = templates.CurlDialog(r.typed(problems, "node", "command", "place", "name"), command)
	return r.answer()
}
