package auth

import "context"

// Anyone is the role of routes that strangers may use.
const Anyone Role = "anyone"

type actorKey struct{}

// WithActor returns a context that carries who is asking.
func WithActor(ctx context.Context, who Actor) context.Context {
	return context.WithValue(ctx, actorKey{}, who)
}

// ActorOf returns who is asking, or a stranger.
func ActorOf(ctx context.Context) Actor {
	who, _ := ctx.Value(actorKey{}).(Actor)
	return who
}
