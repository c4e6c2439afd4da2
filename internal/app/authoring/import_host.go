package authoring

import (
	"context"
	"maps"
	"slices"
	"strings"

	"belfry/internal/auth"
	sshconn "belfry/internal/connection/ssh"
	"belfry/internal/problem"
	"belfry/internal/store"
)

// Hosts lists the ssh connections on which someone may have commands run.
func (s *Service) Hosts(ctx context.Context, who auth.Actor) ([]string, error) {
	rights := s.Rights(ctx, who)
	kinds, err := rights.connectionKinds()
	unusable := func(name string) bool { return kinds[name] != sshconn.Kind.Name || !rights.UseConnection(name) }
	return slices.DeleteFunc(slices.Sorted(maps.Keys(kinds)), unusable), err
}

// checkHost keeps a mistyped name from making a draft of every job that then has to be mended.
func checkHost(r *store.Reader, name string) error {
	name = strings.TrimSpace(name)
	if name == "" {
		return nil
	}
	kinds, err := r.ConnectionKinds()
	if err == nil && kinds[name] != sshconn.Kind.Name {
		return problem.New("host", "there is no ssh connection named %q; an admin can add it under Settings, Connections", name)
	}
	return err
}
