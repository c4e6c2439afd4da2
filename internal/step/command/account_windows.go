package commandstep

import (
	"errors"
	"os/exec"
)

func namedAccount(string) (account, error) {
	return account{}, errors.New("on Windows, commands run only as the server's own account; leave user empty")
}

func (a account) assume(*exec.Cmd) {}
