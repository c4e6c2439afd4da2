package app

import (
	"context"

	"belfry/internal/flowstate"
)

// Runs read variables and state from the database each time, so a change holds on every replica at once.
// As with secrets, a cancel does not cut the read short, which would count as the step's failure.

func (a *App) readVariables(ctx context.Context, names []string) (map[string]string, error) {
	return a.store.Read(context.WithoutCancel(ctx)).VariableValues(names)
}

func (a *App) readState(ctx context.Context, flowID int64) (flowstate.State, error) {
	return a.store.Read(context.WithoutCancel(ctx)).FlowState(flowID)
}

func (a *App) readStateSize(ctx context.Context, flowID int64) (int, error) {
	return a.store.Read(context.WithoutCancel(ctx)).FlowStateSize(flowID)
}
