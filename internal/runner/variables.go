package runner

import (
	"errors"
	"fmt"

	"belfry/internal/expression"
)

var errVariables = errors.New("the flow's variables could not be read")

// loadVariables reads the variables that the flow names, once each time the run is picked up.
// So a run that failed for a wrong one can be resumed once that is put right.
func (r *run) loadVariables(root map[string]any) error {
	if len(r.program.variables) == 0 {
		return nil
	}
	values := map[string]any{}
	root["vars"] = values
	if r.config.Variables == nil {
		return nil
	}
	stored, err := r.config.Variables(r.ctx, r.program.variables)
	if err != nil {
		return fmt.Errorf("%w: %w", errVariables, err)
	}
	for name, encoded := range stored {
		values[name], err = expression.FromExactJSON([]byte(encoded))
		if err != nil {
			return fmt.Errorf("%w: %s is %w", errVariables, name, err)
		}
	}
	return nil
}

// isUnreadSetting reports whether an attempt failed for something that the whole run needs from the database.
func isUnreadSetting(err error) bool {
	return errors.Is(err, errSecrets) || errors.Is(err, errVariables) || errors.Is(err, errState)
}
