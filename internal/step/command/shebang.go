package commandstep

import (
	"path"
	"slices"
	"strings"
)

// script is Run as its interpreter should get it. One saved on Windows may begin with a byte order
// mark, and would give each line's last word a carriage return.
func (c *Command) script() string {
	script := strings.ReplaceAll(strings.TrimPrefix(c.Run, "\ufeff"), "\r\n", "\n")
	if trimmed := strings.TrimLeft(script, " \t\n"); strings.HasPrefix(trimmed, "#!") {
		return trimmed
	}
	return script
}

// shebang returns the program and the arguments that a first line such as "#!/bin/bash -e" names, or nil.
func (c *Command) shebang() []string {
	line, _, _ := strings.Cut(c.script(), "\n")
	line, found := strings.CutPrefix(line, "#!")
	words := strings.Fields(line)
	if !found || len(words) == 0 {
		return nil
	}
	// env -S splits the rest itself, and knows quotes.
	if len(words) > 2 && path.Base(words[0]) == "env" && words[1] == "-S" {
		_, rest, _ := strings.Cut(line, "-S")
		return []string{words[0], "-S", strings.TrimSpace(rest)}
	}
	return words
}

// namesProgram reports whether any word of a shell is that program, as bash is in "sudo bash -e".
func namesProgram(shell, program string) bool {
	return slices.ContainsFunc(strings.Fields(shell), func(word string) bool {
		name, _ := programOf([]string{word})
		return name == program
	})
}

// programOf returns the name of the program that a shell or a shebang ends up in, and its options.
func programOf(words []string) (name string, options []string) {
	if len(words) > 1 && path.Base(words[0]) == "env" {
		words = strings.Fields(strings.Join(words[1:], " "))
		for len(words) > 1 && (words[0] == "-S" || strings.Contains(words[0], "=")) {
			words = words[1:]
		}
	}
	if len(words) == 0 {
		return "", nil
	}
	return strings.TrimSuffix(path.Base(strings.ReplaceAll(words[0], `\`, "/")), ".exe"), words[1:]
}
