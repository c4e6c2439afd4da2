//go:build unix

package commandstep

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

func namedAccount(name string) (account, error) {
	found, groups := lookUpUser(name)
	if found == nil {
		return account{}, fmt.Errorf("there is no user %q on the server", name)
	}
	a := account{name: found.Username, home: found.HomeDir}
	if found.Uid == strconv.Itoa(os.Geteuid()) {
		return a, nil
	}
	if os.Geteuid() != 0 {
		//nolint:staticcheck // It begins with a name.
		return account{}, fmt.Errorf("Belfry cannot become %s, as it does not run as root; leave user empty to use Belfry's own account, or use sudo in the command", name)
	}
	var ids []uint32
	for _, text := range append([]string{found.Uid, found.Gid}, groups...) {
		id, err := strconv.ParseUint(text, 10, 32)
		if err != nil {
			return account{}, fmt.Errorf("the user %s has the id %q, which Belfry cannot take on", name, text)
		}
		ids = append(ids, uint32(id))
	}
	a.other = true
	a.uid = ids[0]
	a.gid = ids[1]
	a.groups = ids[2:]
	return a, a.try()
}

// lookUpUser returns a user, by name or number, and the ids of its groups. It asks the system's own
// programs first, because a static binary reads only the files in /etc, and so misses LDAP and its kin.
func lookUpUser(name string) (*user.User, []string) {
	var found *user.User
	if fields := strings.Split(ask("getent", "passwd", "--", name), ":"); len(fields) == 7 {
		found = &user.User{Username: fields[0], Uid: fields[2], Gid: fields[3], HomeDir: fields[5]}
	}
	if found == nil {
		found, _ = user.Lookup(name)
	}
	if found == nil {
		found, _ = user.LookupId(name)
	}
	if found == nil {
		return nil, nil
	}
	groups := strings.Fields(ask("id", "-G", "--", found.Username))
	if len(groups) == 0 {
		groups, _ = found.GroupIds()
	}
	return found, groups
}

// ask returns what a program prints, which is nothing if it is not installed.
func ask(program string, arguments ...string) string {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	answer, _ := exec.CommandContext(ctx, program, arguments...).Output()
	return strings.TrimSpace(string(answer))
}

// assumable holds the ids of the users that try has become.
var assumable sync.Map

// try becomes the account once, since a container or a service manager may have taken that right from root.
func (a account) try() error {
	if _, known := assumable.Load(a.uid); known {
		return nil
	}
	cmd := shellCommand(nil, ":")
	cmd.Env = []string{}
	a.assume(cmd)
	if err := cmd.Run(); err != nil {
		//nolint:staticcheck // It begins with a name.
		return fmt.Errorf("Belfry cannot become %s, although it runs as root: %w", a.name, err)
	}
	assumable.Store(a.uid, true)
	return nil
}

func (a account) assume(cmd *exec.Cmd) {
	if a.other {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: a.uid, Gid: a.gid, Groups: a.groups}}
	}
}
