package commandstep

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// An account is who a command runs as.
type account struct {
	// name is empty where the step names none.
	name, home string
	// other is set if it is not the server's own account, and the ids are then its own.
	other    bool
	uid, gid uint32
	groups   []uint32
}

func findAccount(name string) (account, error) {
	name = strings.TrimSpace(name)
	if name != "" {
		return namedAccount(name)
	}
	home, _ := os.UserHomeDir()
	return account{home: home}, nil
}

// environment returns what the account's commands get of the server's variables. Those may hold
// the server's credentials, so another account gets only the path, the language and the zone.
func (a account) environment(server []string) []string {
	variables := slices.DeleteFunc(server, func(variable string) bool {
		name, _, _ := strings.Cut(strings.ToUpper(variable), "=")
		if a.other {
			return !strings.HasPrefix(name, "LC_") && !slices.Contains([]string{"PATH", "PWD", "LANG", "LANGUAGE", "TZ"}, name)
		}
		return strings.HasPrefix(name, "BELFRY_")
	})
	if a.name != "" {
		variables = append(variables, "HOME="+a.home, "USER="+a.name, "LOGNAME="+a.name)
	}
	return variables
}

// folder reads dir from the home folder, where cron starts its jobs, so that a flow does not depend
// on where the server was started. Without a home, the server's account falls back on that, and
// another account on the root folder.
func (a account) folder(dir string) (string, error) {
	base := a.home
	if !isFolder(base) && a.other {
		base = "/"
	}
	if !filepath.IsAbs(dir) && isFolder(base) {
		dir = filepath.Join(base, strings.TrimPrefix(dir+"/", "~/"))
	}
	if dir != "" && !isFolder(dir) {
		return "", fmt.Errorf("the folder %s does not exist on the server", dir)
	}
	return dir, nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
