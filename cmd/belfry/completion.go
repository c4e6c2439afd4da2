package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// The scripts ask the binary for candidates, so they never go stale, and fall back to file names.
var completionScripts = map[string]string{
	"bash": `_belfry() {
  local IFS=$'\n'
  COMPREPLY=($(belfry complete -- "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null))
}
complete -o default -F _belfry belfry
`,
	"zsh": `#compdef belfry
_belfry() {
  local -a found
  found=(${(f)"$(belfry complete -- "${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#found )); then compadd -a found; else _files; fi
}
compdef _belfry belfry
`,
	"fish": `function __belfry
  set -l current (commandline -ct)
  set -l found (belfry complete -- (commandline -opc)[2..] "$current" 2>/dev/null)
  if set -q found[1]; printf '%s\n' $found; else; __fish_complete_path "$current"; end
end
complete -c belfry -f -a '(__belfry)'
`,
}

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

func (completionCommand) Help() string {
	return `To switch it on, add the line for your shell to its start-up file:

    source <(belfry completion bash)
    source <(belfry completion zsh)
    belfry completion fish | source`
}

func (c completionCommand) Run(terminal *console) error {
	_, err := io.WriteString(terminal.out, completionScripts[c.Shell])
	return err
}

// completeCommand prints what the last of its words could become.
type completeCommand struct {
	Words []string `arg:"" optional:""`
}

func (c completeCommand) Run(parsed *kong.Context, terminal *console) error {
	if len(c.Words) == 0 {
		return nil
	}
	before := c.Words[:len(c.Words)-1]
	partial := c.Words[len(c.Words)-1]
	for _, word := range candidates(parsed.Model.Node, before, strings.HasPrefix(partial, "-")) {
		if word != "" && strings.HasPrefix(word, partial) {
			fmt.Fprintln(terminal.out, word)
		}
	}
	return nil
}

func candidates(node *kong.Node, before []string, wantsFlag bool) []string {
	for _, word := range before {
		if i := slices.IndexFunc(node.Children, func(child *kong.Node) bool { return child.Name == word }); i >= 0 {
			node = node.Children[i]
		}
	}
	var words []string
	for _, flag := range slices.Concat(node.AllFlags(true)...) {
		if len(before) > 0 && before[len(before)-1] == "--"+flag.Name && !flag.IsBool() {
			return flag.EnumSlice()
		}
		if wantsFlag {
			words = append(words, "--"+flag.Name)
		}
	}
	for _, child := range node.Children {
		if !child.Hidden {
			words = append(words, child.Name)
		}
	}
	for _, argument := range node.Positional {
		words = append(words, argument.EnumSlice()...)
	}
	return words
}
