package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"

	"github.com/mattn/go-isatty"

	"belfry/internal/format"
)

// plain keeps other people's text from moving the cursor or breaking a table.
func plain(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && isatty.IsTerminal(file.Fd())
}

// A progress counts long work on standard error: in place on a terminal, and a line for each tenth in a log.
type progress struct {
	w           io.Writer
	doing       string
	done, total int
}

func (p *progress) add(n int) {
	const worthShowing = 250
	before := p.done
	p.done += n
	line := fmt.Sprintf("%s %s of %s", p.doing, format.Count(p.done), format.Count(p.total))
	switch {
	case p.total <= worthShowing:
	case !isTerminal(p.w):
		if p.done*10/p.total > before*10/p.total {
			fmt.Fprintln(p.w, line)
		}
	case p.done < p.total:
		fmt.Fprint(p.w, "\r", line)
	default:
		fmt.Fprint(p.w, "\r\x1b[K")
	}
}
