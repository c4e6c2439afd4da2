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
	r.maskSecrets(slices.Collect(maps.Values(found)))
	r.secrets = make(map[string]any, len(found))
	for name, value := range found {
		r.secrets[name] = value
	}
	return nil
}

func (r *run) maskSecrets(values []string) {
	r.secretMask = r.secretMask.With(values...)
	r.mask = r.mask.With(values...)
}

// fromStorage returns what forStorage was given.
func (r *run) fromStorage(sealed []byte, encoded json.RawMessage, data step.Data) any {
	if len(sealed) == 0 {
		return plainValue(encoded, data)
	}
	opened, err := r.config.Box.Open(sealLabel, sealed)
	pair, _ := plainValue(opened, nil).([]any)
	if err != nil || len(pair) != 2 {
		r.end(Failed, "An earlier step's output holds a secret and was encrypted with another secret key")
		return nil
	}
	r.maskSecrets(strings.Split(expression.Text(pair[1]), "\x00"))
	return pair[0]
}
