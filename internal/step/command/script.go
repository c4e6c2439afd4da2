package commandstep

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// fileInterpreters do not run what follows -c. Most only check its syntax, and then succeed.
var fileInterpreters = []string{"perl", "ruby", "node", "nodejs", "php", "lua", "Rscript", "bun"}

// interpreterOf returns the words that start a command's interpreter, and whether it reads the script
// from a file. Standard input is no way to hand it over, as that is the step's.
func interpreterOf(c *Command) (words []string, fromFile bool) {
	shell := strings.Fields(c.Shell)
	if info, err := os.Stat(c.Shell); err == nil && !info.IsDir() && !c.isRemote() {
		shell = []string{c.Shell}
	}
	shellName, _ := programOf(shell)
	shebang := c.shebang()
	shebangName, options := programOf(shebang)
	switch {
	case shebang != nil && len(shell) == 0 && c.isRemote():
		return shebang, true
	case shebang != nil && len(shell) == 0:
		return startable(shebang), true
	case shebang != nil && shebangName == shellName:
		return append(shell, options...), true
	}
	return shell, slices.Contains(fileInterpreters, strings.TrimRight(shellName, "0123456789."))
}

// shellWords is the command that gives a script to a shell on Unix.
func shellWords(shell []string, script string) []string {
	if len(shell) == 0 {
		shell = []string{"/bin/sh"}
	}
	return slices.Concat(shell, []string{"-c", script})
}

// writeScript puts a script in a file that only the account can read. The caller removes it.
func writeScript(script string, as account) (path string, err error) {
	folder := os.TempDir()
	if as.other {
		// The server's own temporary folder may be closed to others.
		folder = "/tmp"
	}
	file, err := os.CreateTemp(folder, "belfry-script-")
	if err != nil {
		return "", fmt.Errorf("the script could not be written to a temporary file: %w", err)
	}
	_, err = file.WriteString(script + "\n")
	if err == nil && as.other {
		err = file.Chown(int(as.uid), int(as.gid))
	}
	err = errors.Join(err, file.Close())
	if err != nil {
		_ = os.Remove(file.Name())
		return "", fmt.Errorf("the script could not be written to a temporary file: %w", err)
	}
	return file.Name(), nil
}

// interpret returns the process that runs the step's script, and the file that it made for that, if any.
func (p *process) interpret(as account) (cmd *exec.Cmd, file string, err error) {
	words, fromFile := interpreterOf(p.Command)
	if !fromFile {
		return shellCommand(words, p.script()), "", nil
	}
	if filepath.IsAbs(words[0]) {
		if _, err := os.Stat(words[0]); err != nil {
			return nil, "", fmt.Errorf("the interpreter %s does not exist on the server", words[0])
		}
	}
	file, err = writeScript(p.script(), as)
	if err != nil {
		return nil, "", err
	}
	return exec.Command(words[0], append(words[1:], file)...), file, nil
}
