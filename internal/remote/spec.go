package remote

import (
	"cmp"
	_ "embed"
	"fmt"
	"iter"
	"math"
	"path"
	"regexp"
	"strings"
	"time"
)

var (
	//go:embed agent.sh
	agentScript string
	//go:embed supervisor.sh
	supervisorScript string
	//go:embed launch.sh
	launchScript string

	// definitions has the shell keep the two scripts that every job needs.
	definitions = "supervisor=" + escape(supervisorScript) + " launch=" + escape(launchScript)
)

// stagedAtOnce bounds a request, so that a large input does not hold up the host's other jobs.
const stagedAtOnce = 32 << 10

// A Spec is what a job does.
type Spec struct {
	// Command is a program and its arguments. Script, if set, goes into a file whose path is one more argument.
	Command []string
	Script  string
	// User, if it is not the account that signs in, needs that to be root.
	User string
	// Dir is read from the user's home folder.
	Dir   string
	Env   []Variable
	Stdin string
	// Timeout is 0 for none. Grace is the time between SIGTERM and SIGKILL. Both are rounded up to seconds.
	Timeout, Grace time.Duration
	// LeaveRunning spares what the command leaves in the background.
	LeaveRunning bool
	// Past these sizes, and never below two edges, the host keeps only the ends of a stream.
	StdoutLimit, StderrLimit int
}

// A Variable is one of a job's environment.
type Variable struct{ Name, Value string }

var variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// CheckName says why a shell cannot pass on a variable of that name, if so.
func CheckName(name string) error {
	if variableName.MatchString(name) {
		return nil
	}
	return refusef("%q is not a variable name on another host; use letters, digits and _, and no digit first", name)
}

func (s Spec) check() error {
	for _, v := range s.Env {
		if err := CheckName(v.Name); err != nil {
			return err
		}
		if strings.ContainsRune(v.Value, 0) {
			return refusef("the variable %s holds a NUL character; pass such data through stdin", v.Name)
		}
	}
	if strings.ContainsRune(strings.Join(s.Command, "")+s.User+s.Dir, 0) {
		return refusef("the command holds a NUL character")
	}
	return nil
}

// staging yields the commands that make the job's folder and files. For most jobs there is one.
func (s Spec) staging(job Job) iter.Seq[string] {
	file := func(name string) string { return quote(path.Join(job.Dir, name+"."+job.Stage)) }
	// A part is text, or the shell's variable that holds it.
	parts := []struct{ file, text, variable string }{
		{file: file("run"), text: s.settings(job), variable: "supervisor"},
		{file: file("launch"), text: s.beforeLaunch(job), variable: "launch"},
		{file: file("launch"), text: s.afterLaunch()},
		{file: file("script"), text: s.Script},
		{file: file("in"), text: s.Stdin},
	}
	return func(yield func(string) bool) {
		command := "stage " + quote(job.Dir)
		for _, part := range parts {
			for rest := part.text; ; {
				piece := rest[:min(len(rest), stagedAtOnce)]
				rest = rest[len(piece):]
				command += " && put " + escape(piece) + " >>" + part.file
				if rest == "" {
					break
				}
				if !yield(command) {
					return
				}
				command = "mine " + quote(job.Dir)
			}
			if part.variable != "" {
				command += ` && put "$` + part.variable + `" >>` + part.file
			}
		}
		yield(command)
	}
}

func (s Spec) settings(job Job) string {
	leave := ""
	if s.LeaveRunning {
		leave = "1"
	}
	return fmt.Sprintf("stage=%s timeout=%d grace=%d leave=%s edge=%d out_limit=%d err_limit=%d\n",
		job.Stage, cmp.Or(seconds(s.Timeout), math.MaxInt32), seconds(s.Grace), leave, edge, max(s.StdoutLimit, block), max(s.StderrLimit, block))
}

func seconds(d time.Duration) int { return int(min(math.Ceil(d.Seconds()), math.MaxInt32)) }

func (s Spec) beforeLaunch(job Job) string {
	script := ""
	if s.Script != "" {
		script = "script." + job.Stage
	}
	words := make([]string, len(s.Command))
	for i, word := range s.Command {
		words[i] = quote(word)
	}
	return fmt.Sprintf("stage=%s user=%s dir=%s script=%s\nset -- %s\n", job.Stage, quote(s.User), quote(s.Dir), script, strings.Join(words, " "))
}

// afterLaunch sets the variables last, so that none of them changes how the command is launched.
func (s Spec) afterLaunch() string {
	var text strings.Builder
	for _, v := range s.Env {
		text.WriteString("export " + v.Name + "=" + quote(v.Value) + "\n")
	}
	return text.String() + `exec "$@"` + "\n"
}

// quote makes text one word for sh.
func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// escape makes any bytes one word of plain ASCII, which put turns back into them. No shell can hold a NUL, nor misread this in its locale.
func escape(text string) string {
	word := append(make([]byte, 0, len(text)+len(text)/8+2), '\'')
	for _, b := range []byte(text) {
		if b < ' ' || b > '~' || b == '\'' || b == '\\' {
			word = append(word, '\\', '0', '0'+b>>6, '0'+b>>3&7, '0'+b&7)
		} else {
			word = append(word, b)
		}
	}
	return string(append(word, '\''))
}
