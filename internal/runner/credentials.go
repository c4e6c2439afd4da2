package runner

import (
	"regexp"
	"strings"

	"belfry/internal/expression"
	"belfry/internal/flow"
	"belfry/internal/secret"
	"belfry/internal/step"
)

const (
	learnedLabel = "run credentials"
	// maxLearned bounds the credentials that one run follows. Past it they are masked only where they are named.
	maxLearned = 20_000
)

// withheld stands for the input and the output of a sensitive step.
var withheld = step.Plain{Is: "… not shown, as the step is sensitive …"}

// confidentialPaths lists the paths within a step's output whose values are followed whatever their
// names: all that later steps read of a sensitive step, and of any other what they use as a credential.
func confidentialPaths(s *flow.Step, refs, credentialRefs []expression.Ref) (paths [][]string) {
	if !s.Sensitive {
		refs = credentialRefs
	}
	for _, ref := range refs {
		if ref.Touches("steps", s.ID) {
			paths = append(paths, ref.Path[min(len(ref.Path), 2):])
		}
	}
	return paths
}

// learn has the run mask values from now on. They go into the task's record, encrypted, so that it
// still does after a wait, a restart or a resume.
func (r *run) learn(t *task, values []string) {
	if len(values) == 0 {
		return
	}
	values = r.mask.Unknown(values)
	values = values[:min(len(values), max(maxLearned-r.learned, 0))]
	if len(values) == 0 {
		return
	}
	r.learned += len(values)
	r.mask = r.mask.With(values...)
	t.record.Learned = append(t.record.Learned, r.config.Box.Seal(learnedLabel, expression.AppendJSON(nil, values)))
}

// relearn learns again what the run's records had it learn. Under another secret key it cannot, and
// then no output that holds those values can be opened either.
func (r *run) relearn() {
	var values []string
	for _, record := range r.job.Records {
		for _, sealed := range record.Learned {
			opened, _ := r.config.Box.Open(learnedLabel, sealed)
			list, _ := plainValue(opened, nil).([]any)
			for _, value := range list {
				values = append(values, expression.Text(value))
			}
		}
	}
	r.learned = len(values)
	r.mask = r.mask.With(values...)
}

// learnResult learns what a result holds beside the credentials that forStorage finds in its output.
func (r *run) learnResult(t *task) {
	r.learn(t, secret.InText(t.result.Log))
	if t.result.Err != nil {
		r.learn(t, secret.InText(t.result.Err.Error()))
	}
	if t.result.Output == nil || len(t.confidential) == 0 {
		return
	}
	output := t.result.Output.Value()
	for _, path := range t.confidential {
		value := valueAt(output, path)
		if _, isText := value.(string); isText || t.sensitive {
			r.learn(t, secret.Tokens(value))
		}
	}
}

// valueAt follows a path as far as it leads through objects.
func valueAt(value any, path []string) any {
	for _, name := range path {
		fields, ok := value.(map[string]any)
		if !ok {
			break
		}
		value = fields[name]
	}
	return value
}

// forStorage returns a task's input or output as it may be stored, and learns the credentials in it.
// If the run needs it again and masking has changed it, the original is also returned encrypted,
// with the flow's secrets, which may be replaced before it is next read.
func (r *run) forStorage(t *task, data step.Data, needed bool) (masked step.Data, sealed []byte) {
	suspect := mayHoldCredentials(data)
	if !suspect && !t.sensitive && !mayHoldSecrets(data, r.mask) {
		return data, nil
	}
	value := data.Value()
	var findings secret.Findings
	if suspect {
		_, findings = secret.Conceal(value)
	}
	// A message is prose, which would be sent with holes in it if it only looked like a credential.
	if !t.Reports {
		r.learn(t, findings.Values)
	}
	masked = withheld
	changed := true
	if !t.sensitive {
		masked, changed = r.hide(value, findings.Any)
	}
	if changed && needed {
		sealed = r.seal(value)
	}
	return masked, sealed
}

func (r *run) seal(value any) []byte {
	return r.config.Box.Seal(sealLabel, expression.AppendJSON(nil, []any{value, strings.Join(r.secretMask.Values(), "\x00")}))
}

// mayHoldCredentials is a quick first look, which spares most requests and answers the making of their Value.
func mayHoldCredentials(data step.Data) bool {
	if screener, ok := data.(step.Screener); ok {
		return screener.MayHoldCredentials()
	}
	return true
}

// hide masks known values first, since a secret that is masked in part would no longer be recognised.
func (r *run) hide(value any, hasCredentials bool) (masked step.Data, changed bool) {
	if r.mask != nil {
		value, changed = r.mask.Value(value)
	}
	if hasCredentials {
		value, _ = secret.Conceal(value)
	}
	return step.Plain{Is: value}, changed || hasCredentials
}

// recordOutput puts a result's output and log in the task's record, as they may be stored.
func (r *run) recordOutput(t *task) {
	record := &t.record
	r.learnResult(t)
	if t.result.Output != nil {
		record.output, record.Sealed = r.forStorage(t, t.result.Output, t.outputRead)
	}
	if t.Remembers && t.record.Remembered != nil {
		r.showRemembered(t)
	}
	if t.sensitive {
		return
	}
	record.Log = r.mask.Hide(t.result.Log)
	// An answer may name as a credential what the request held without a name.
	if r.mask != t.call.Mask && record.input != nil {
		record.input, _ = r.hide(record.input.Value(), false)
	}
}

var quotedData = regexp.MustCompile(`"(?:[^"\\]|\\.)*"?|https?://[^\s;]+`)

// shownError leaves a sensitive step's error its first line, without the data that it quotes.
func (r *run) shownError(t *task) string {
	message := r.mask.Hide(t.result.Err.Error())
	if !t.sensitive {
		return message
	}
	message, _, _ = strings.Cut(message, "\n")
	return quotedData.ReplaceAllString(message, secret.Mask)
}
