package runner

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"belfry/internal/expression"
	"belfry/internal/step"
)

const sealLabel = "step output"

var errSecrets = errors.New("the flow's secrets could not be read")

// loadSecrets reads the secrets that the flow names, once each time the run is picked up. Every step
// waits for them, since one that uses none may still be handed one by a server or a file.
func (r *run) loadSecrets() error {
	if r.secrets != nil || len(r.program.secrets) == 0 || r.config.Secrets == nil {
		return nil
	}
	found, err := r.config.Secrets(r.ctx, r.job.Version, r.program.secrets)
	if err != nil {
		return fmt.Errorf("%w: %w", errSecrets, err)
	}
	r.secrets, r.mask = make(map[string]any, len(found)), r.mask.With(slices.Collect(maps.Values(found))...)
	for name, value := range found {
		r.secrets[name] = value
	}
	return nil
}

// masked returns data as it may be stored.
func (r *run) masked(data step.Data) step.Data {
	masked, _ := r.guarded(data, false)
	return masked
}

// guarded is masked for data that the run may need again. If masking changes it, the original is
// also returned encrypted, with the secrets in it, which may be replaced before it is next read.
func (r *run) guarded(data step.Data, needed bool) (masked step.Data, sealed []byte) {
	if r.mask == nil {
		return data, nil
	}
	value := data.Value()
	hidden, changed := r.mask.Value(value)
	if changed && needed {
		sealed = r.config.Box.Seal(sealLabel, expression.AppendJSON(nil, []any{value, strings.Join(r.mask.Values(), "\x00")}))
	}
	return step.Plain{Is: hidden}, sealed
}

// unguarded returns what guarded was given.
func (r *run) unguarded(sealed []byte, encoded json.RawMessage, data step.Data) any {
	if len(sealed) == 0 {
		return shown(encoded, data)
	}
	opened, err := r.config.Box.Open(sealLabel, sealed)
	pair, _ := shown(opened, nil).([]any)
	if err != nil || len(pair) != 2 {
		r.end(Failed, "An earlier step's output holds a secret and was encrypted with another secret key")
		return nil
	}
	r.mask = r.mask.With(strings.Split(expression.Text(pair[1]), "\x00")...)
	return pair[0]
}
