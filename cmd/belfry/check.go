package main

import (
	"fmt"
	"time"

	"belfry/internal/flow"
	"belfry/internal/format"
)

type checkCommand struct {
	Paths []string `arg:"" name:"file" help:"Flow files in YAML or JSON, folders of them, or - for standard input."`
	JSON  bool     `help:"Print each file and its problems as JSON."`
}

func (checkCommand) Help() string {
	return `It needs no server, so it cannot know which secrets, channels and stored calendars exist;
"belfry apply --dry-run" checks those too.`
}

func (c checkCommand) Run(terminal *console) error {
	files, err := readFlowFiles(c.Paths, terminal.in)
	if err != nil {
		return err
	}
	env := flow.Env{Now: time.Now()}
	for _, file := range files {
		if file.Problems == nil {
			file.blame(flow.Validate(file.document, env))
		}
	}
	faulty := printProblems(terminal.err, files)
	if c.JSON {
		err = writeJSON(terminal.out, map[string]any{"files": files}, "  ")
	} else if faulty == 0 {
		_, err = fmt.Fprintf(terminal.out, "No errors in %s.\n", format.Plural(len(files), "file"))
	}
	if faulty > 0 {
		return fmt.Errorf("errors in %s of %s", format.Count(faulty), format.Plural(len(files), "file"))
	}
	return err
}
