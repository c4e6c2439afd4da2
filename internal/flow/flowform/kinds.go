package flowform

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"belfry/internal/flow"
)

func writeHTTP(form url.Values, step flow.Step) {
	request := step.HTTP
	form.Set("http.method", cmp.Or(request.Method, http.MethodGet))
	form.Set("http.url", request.URL)
	form.Set("http.body", request.Body)
	writePairs(form, "http.query", request.Query, verbatim)
	writePairs(form, "http.headers", request.Headers, verbatim)
	switch {
	case request.JSON != nil:
		form.Set("send", "json")
		form.Set("http.json", encodeJSON(request.JSON, "  "))
	case request.Body != "":
		form.Set("send", "text")
	default:
		form.Set("send", "none")
	}
}

func readHTTP(r *reader, step *flow.Step) {
	request := flow.HTTP{
		Method: step.HTTP.Method, URL: r.trimmed("http.url"),
		Query: readPairs(r, "http.query", verbatim), Headers: readPairs(r, "http.headers", verbatim),
	}
	if method := r.trimmed("http.method"); method != cmp.Or(request.Method, http.MethodGet) {
		request.Method = method
	}
	if r.form.Get("send") == "text" {
		request.Body = r.form.Get("http.body")
	} else if text := r.form.Get("http.json"); r.form.Get("send") == "json" && strings.TrimSpace(text) != "" {
		var err error
		if request.JSON, err = decodeJSON(text); err != nil {
			request.JSON = step.HTTP.JSON
			advice := ""
			if strings.Contains(text, "{{") {
				advice = `. Put each expression in quotes, as in "{{ $.item }}"; its value keeps its type`
			}
			r.unsaved.Add("http.json", "not valid JSON, %v%s", err, advice)
		}
	}
	step.HTTP = &request
}

func writeCommand(form url.Values, step flow.Step) {
	form.Set("command.run", step.Command.Run)
	form.Set("command.shell", step.Command.Shell)
	form.Set("command.dir", step.Command.Dir)
	form.Set("command.stdin", step.Command.Stdin)
	form.Set("command.user", step.Command.User)
	if step.Command.LeaveRunning {
		form.Set("command.leave_running", "on")
	}
	writePairs(form, "command.env", step.Command.Env, verbatim)
}

func readCommand(r *reader, step *flow.Step) {
	step.Command = &flow.Command{
		Run: r.form.Get("command.run"), Shell: r.trimmed("command.shell"), Dir: r.trimmed("command.dir"),
		Env: readPairs(r, "command.env", verbatim), Stdin: r.form.Get("command.stdin"),
		User: r.trimmed("command.user"), LeaveRunning: r.form.Has("command.leave_running"),
	}
}

func writeCondition(form url.Values, step flow.Step) {
	for _, c := range step.Condition.Cases {
		form.Add("if", c.If)
	}
}

func readCondition(r *reader, step *flow.Step) {
	cases := make([]flow.Case, len(r.form["if"]))
	copy(cases, step.Condition.Cases)
	for i, test := range r.form["if"] {
		cases[i].If = test
	}
	if r.action == "add-case" {
		cases = append(cases, flow.Case{})
	} else if i, pressed := r.pressed("remove-case", len(cases)); pressed {
		cases = slices.Delete(cases, i, i+1)
	} else if i, pressed := r.pressed("raise-case", len(cases)); pressed && i > 0 {
		cases[i-1], cases[i] = cases[i], cases[i-1]
	}
	step.Condition = &flow.Condition{Cases: cases, Else: step.Condition.Else}
	r.form.Del("if")
	writeCondition(r.form, *step)
}

func writeSet(form url.Values, step flow.Step) { writePairs(form, "set", step.Set, showValue) }

func readSet(r *reader, step *flow.Step) { step.Set = readPairs(r, "set", readValue) }

func writeWait(form url.Values, step flow.Step) {
	form.Set("wait.for", step.Wait.For)
	form.Set("wait.until", step.Wait.Until)
	form.Set("hold", "for")
	if step.Wait.Until != "" {
		form.Set("hold", "until")
	}
}

func readWait(r *reader, step *flow.Step) {
	step.Wait = &flow.Wait{For: r.trimmed("wait.for")}
	if r.form.Get("hold") == "until" {
		step.Wait = &flow.Wait{Until: r.trimmed("wait.until")}
	}
}

func writeNotify(form url.Values, step flow.Step) {
	form.Set("notify.channel", step.Notify.Channel)
	form.Set("notify.subject", step.Notify.Subject)
	form.Set("notify.message", step.Notify.Message)
}

func readNotify(r *reader, step *flow.Step) {
	step.Notify = &flow.Notify{
		Channel: r.trimmed("notify.channel"), Subject: r.form.Get("notify.subject"), Message: r.form.Get("notify.message"),
	}
}
