package step

import (
	"context"
	"errors"
	"fmt"

	"belfry/internal/connection"
)

// Connected does an attempt's work with the connection of that name, whose Live must be a T.
// It keeps the connection's credentials out of the error. A kind whose server may echo them masks its own output.
func Connected[T any](ctx context.Context, call *Call, name string, work func(T) Result) Result {
	if call.Connections == nil {
		return Result{Err: fmt.Errorf("there is no connection named %q", name)}
	}
	use, err := call.Connections(ctx, call.Version, name)
	if err != nil {
		return Result{Err: err, Retryable: errors.Is(err, connection.ErrUnread)}
	}
	defer use.Release()
	live, ok := use.Live.(T)
	if !ok {
		return Result{Err: fmt.Errorf("the connection %q is of the kind %s, which this step cannot use", name, use.Kind)}
	}
	result := work(live)
	if result.Err != nil {
		result.Err = maskedError{message: use.Mask.Text(result.Err.Error()), cause: result.Err}
	}
	return result
}

type maskedError struct {
	message string
	cause   error
}

func (e maskedError) Error() string { return e.message }
func (e maskedError) Unwrap() error { return e.cause }
