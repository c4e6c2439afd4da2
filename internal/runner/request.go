package runner

import (
	"encoding/base64"
	"errors"
	"maps"

	"belfry/internal/expression"
	"belfry/internal/secret"
)

const (
	requestLabel = "run request"
	// sealedField holds a stored request as it was sent, if the other fields have credentials masked.
	sealedField = "sealed"
)

// StoredRequest returns $.request as Fire.Request holds it. Its credentials can then be read only by the run.
func StoredRequest(box *secret.Box, request map[string]any) string {
	concealed, findings := secret.Conceal(request)
	if !findings.Any {
		return string(expression.AppendJSON(nil, request))
	}
	stored := maps.Clone(concealed.(map[string]any))
	stored[sealedField] = base64.StdEncoding.EncodeToString(box.Seal(requestLabel, expression.AppendJSON(nil, request)))
	return string(expression.AppendJSON(nil, stored))
}

// shownRequest is $.request with its credentials masked, and the original if there were any. A run without one gets an empty one.
func (f Fire) shownRequest() (request map[string]any, sealed string) {
	request, found := plainValue([]byte(f.Request), nil).(map[string]any)
	if !found {
		return map[string]any{"headers": map[string]any{}, "query": map[string]any{}}, ""
	}
	sealed, _ = request[sealedField].(string)
	delete(request, sealedField)
	return request, sealed
}

// Shown returns what the run was given from outside as $.trigger and $.request, with the credentials in them masked.
func (f Fire) Shown() (input any, request map[string]any) {
	input, _ = secret.Conceal(plainValue([]byte(f.Input), nil))
	request, _ = f.shownRequest()
	return input, request
}

// openRequest returns $.request as it was sent.
func (r *run) openRequest() (any, error) {
	request, sealed := r.job.Fire.shownRequest()
	if sealed == "" {
		return request, nil
	}
	// Text that is not base64 then fails to open.
	decoded, _ := base64.StdEncoding.DecodeString(sealed)
	opened, err := r.config.Box.Open(requestLabel, decoded)
	if err != nil {
		return nil, errors.New("its request holds a credential, and was encrypted with another secret key")
	}
	return expression.FromJSON(opened)
}

// maskRequest has the run mask the credentials of its request wherever they turn up, if its steps can read them.
func (r *run) maskRequest() {
	if r.job.Fire.Request == "" || !r.program.reads("request") {
		return
	}
	request, _ := r.openRequest() // the first step that reads it reports an error
	_, findings := secret.Conceal(request)
	r.mask = r.mask.With(findings.Values...)
}
