// Package importer turns crontabs, systemd timers, Kubernetes CronJobs, GitHub Actions workflows and n8n exports
// into flow documents. It stores and runs nothing.
package importer

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
	"unique"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"belfry/internal/flow"
	"belfry/internal/problem"
	"belfry/internal/zone"
)

// MaxBytes is the size of the largest file that is read.
const MaxBytes = 10 << 20

// A Format is a kind of file.
type Format string

// The formats. A system crontab has a user name between each job's times and its command.
const (
	UserCrontab   Format = "user"
	SystemCrontab Format = "system"
	N8N           Format = "n8n"
	Kubernetes    Format = "kubernetes"
	Systemd       Format = "systemd"
	GitHubActions Format = "github"
)

// IsCrontab reports whether it is one of the two kinds that Options.Format chooses between.
func (f Format) IsCrontab() bool { return f == UserCrontab || f == SystemCrontab }

// The answers to whether a cron followed CRON_TZ, as cronie does, or ignored it, as Debian's does.
const (
	CronTZFollowed = "followed"
	CronTZIgnored  = "ignored"
)

// Options answer what a file may leave open.
type Options struct {
	// Zone is that of the host, the cluster or the n8n instance. Where a flow needs it, empty leaves a question open.
	Zone string
	// SuggestedZone stands in for an empty Zone, so that there is something to show. Empty means UTC.
	SuggestedZone string
	// CronTZ is CronTZFollowed or CronTZIgnored. Where that makes a difference, empty leaves a question open.
	CronTZ string
	// User is the account that a user's crontab or systemd service belongs to. Empty means the server's own.
	User string
	// Format says which kind a crontab is. Empty means that the file must show it.
	Format Format
	// From is the date of one run of the rules that fire every N days, weeks or months.
	From string
	// Host is the ssh connection on which commands are to run. Empty means the server.
	Host string
	// Monitor leaves the jobs of a crontab where they are, and gives a monitor for each.
	Monitor bool
	Now     time.Time
}

// A Result is what a file became.
type Result struct {
	Format Format
	Flows  []Flow
	// Notes say what was not carried over, or not exactly.
	Notes []Note
	// Tokens are the passwords and keys that the flows hold as plain text.
	Tokens []Token
	// NeedsZone, NeedsCronTZ and NeedsFrom report that the flows depend on that option.
	NeedsZone, NeedsCronTZ, NeedsFrom bool
	// NeedsUser reports a systemd service that does not show its account.
	NeedsUser bool
	// HasCommands reports that Options.Host makes a difference.
	HasCommands bool
	// HasCronTZ reports that the file sets CRON_TZ. Even if that is the suggested zone, the host's may have been another.
	HasCronTZ bool
	// Questions are at "timezone" or "cron_tz". While there are any, the flows rest on a guess, and are only to be shown.
	Questions problem.List

	// With Options.Monitor, crontab is the file, and pinged goes with Flows.
	crontab string
	pinged  []pingedLine
}

// A Flow is one converted job or workflow. Its slug is unique in its Result.
type Flow struct {
	Slug string
	// Source is a digest of what the job does and when, which is the same whenever it is imported and
	// whichever tokens move. It is unique in its Result. Passwords go into it, so it is not for showing or storing.
	Source [sha256.Size]byte

	// Its Document is at this position on the shelf.
	shelf    *shelf
	position int
}

// A Note is one difference between the file and the flows.
type Note struct {
	// Where is a line, a unit, a CronJob, a workflow or an n8n node, or empty for the whole file.
	Where   string
	Message string
}

func (n Note) String() string {
	if n.Where == "" {
		return n.Message
	}
	return n.Where + ": " + n.Message
}

// Read converts a file. Its error is a problem.List whose paths are "file" or the option to set:
// "timezone", "cron_tz", "format", "host" or "from".
func Read(file []byte, opts Options) (*Result, error) {
	return ReadString(string(file), opts)
}

// ReadString is Read for a caller that keeps the file as a string. It makes no copy of a clean one.
func ReadString(file string, opts Options) (*Result, error) {
	c, err := newConversion(opts)
	if err != nil {
		return nil, err
	}
	text, err := textOf(file)
	if err != nil {
		return nil, err
	}
	if err := c.read(text); err != nil {
		return nil, err
	}
	if c.monitor {
		if err := c.checkMonitored(text); err != nil {
			return nil, err
		}
		c.crontab = text
	}
	if c.NeedsZone && !c.zoneGiven {
		c.Questions.Add("timezone", "the file does not say which time zone it ran in; this machine's is %s", c.zone)
	}
	return c.finish(), nil
}

// finish names the flows, and returns the Result apart from all that went into it.
func (c *conversion) finish() *Result {
	result := c.Result
	result.Tokens = c.scan.tokens
	hide := newHider(result.Tokens)
	hide.inReport(&result)
	slugs := names{}
	result.rewrite(func(i int, doc *flow.Document) {
		hide.inDocument(doc)
		// Names are cut short only now, when no part of a credential can be left in them.
		doc.Name = title(doc.Name)
		result.Flows[i].Slug = slugs.claim(flow.Slug(doc.Name), "-")
		if c.monitor {
			doc.Steps = nil
		}
	})
	if c.monitor {
		result.Tokens = nil
	}
	return &result
}

var tidy = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x00", "\ufffd")

// Text returns a file as Read sees it: with LF line ends, and U+FFFD for whatever is not text.
func Text(file []byte) (string, error) { return textOf(string(file)) }

func textOf(file string) (string, error) {
	if len(file) > MaxBytes {
		return "", problem.New("file", "the file is larger than the limit of 10 MiB; import it in parts")
	}
	if utf8.ValidString(file) {
		return tidied(strings.TrimPrefix(file, "\ufeff")), nil
	}
	text, _, err := transform.String(unicode.BOMOverride(unicode.UTF8.NewDecoder()), file)
	if err != nil {
		return "", problem.New("file", "the file is not text: %v", err)
	}
	return tidied(text), nil
}

// tidied spares a clean text the copying.
func tidied(text string) string {
	if !strings.ContainsAny(text, "\r\x00") {
		return text
	}
	return tidy.Replace(text)
}

// A conversion is a Result in the making.
type conversion struct {
	connectionNames
	Result
	format       Format
	zone         *time.Location
	zoneGiven    bool
	host         string
	monitor      bool
	cronTZ, user string
	from         time.Time
	now          time.Time
	// repeats counts the jobs with each digest.
	repeats map[[sha256.Size]byte]int
	shelf   *shelf
	scan    *tokenScan
}

func newConversion(opts Options) (*conversion, error) {
	given := strings.TrimSpace(opts.Zone)
	c := &conversion{
		format: opts.Format, zoneGiven: given != "", cronTZ: opts.CronTZ, user: strings.TrimSpace(opts.User),
		host: strings.TrimSpace(opts.Host), monitor: opts.Monitor, now: opts.Now, repeats: map[[sha256.Size]byte]int{}, shelf: &shelf{}, scan: newTokenScan(nil),
	}
	var problems problem.List
	var err error
	if c.zone, err = zone.Load(cmp.Or(given, opts.SuggestedZone)); err != nil {
		problems.Add("timezone", "%v", err)
	}
	if c.cronTZ != "" && c.cronTZ != CronTZFollowed && c.cronTZ != CronTZIgnored {
		problems.Add("cron_tz", "%q is not an answer; use followed or ignored", c.cronTZ)
	}
	if from := strings.TrimSpace(opts.From); from != "" {
		if c.from, err = time.Parse(time.DateOnly, from); err != nil {
			problems.Add("from", "%q is not a date; write it as 2027-03-01", from)
		}
	}
	if c.format != "" && !c.format.IsCrontab() {
		problems.Add("format", "%q is not a kind of crontab; use user or system", c.format)
	}
	if c.host != "" && c.monitor {
		problems.Add("host", "a monitor runs nothing, so it needs no host; choose one of the two")
	}
	return c, problems.Err()
}

func (c *conversion) note(where, format string, args ...any) {
	// The same remark may be made of every line.
	message := unique.Make(fmt.Sprintf(format, args...)).Value()
	c.Notes = append(c.Notes, Note{Where: where, Message: message})
}

// add keeps a flow. Source is all in the file that makes it this job and no other.
func (c *conversion) add(where string, doc flow.Document, source ...any) {
	// The same job on another host is another job.
	if c.placeCommands(doc) {
		source = append(source, c.host)
	}
	// What could not be read back from a file must not be stored either.
	_, err := flow.Parse(doc.JSON())
	if refused, ok := errors.AsType[problem.List](err); ok {
		c.note(where, "Not imported: %s.", refused[0].Message)
		return
	}
	encoded, _ := json.Marshal(source) // It is text, or was decoded from JSON.
	digest := sha256.Sum256(encoded)
	// A job that is written twice ran twice.
	c.repeats[digest]++
	c.scan.document(len(c.Flows), &doc)
	c.Flows = append(c.Flows, Flow{Source: sha256.Sum256(fmt.Append(digest[:], c.repeats[digest])), shelf: c.shelf, position: c.shelf.add(doc)})
}

// defaultZone is the zone of a schedule whose file names none.
func (c *conversion) defaultZone() *time.Location {
	c.NeedsZone = true
	return c.zone
}

// names hands out unique names. It remembers the last number given to each, so that ten thousand
// jobs of one name cost no more than ten thousand different ones.
type names map[string]int

func (n names) claim(name, separator string) string {
	free := name
	for n[free] > 0 {
		n[name]++
		free = name + separator + strconv.Itoa(n[name])
	}
	n[free] = 1
	return free
}

// title makes one short line of text.
func title(text string) string {
	const longest = 80
	runes := []rune(strings.Join(strings.Fields(text), " "))
	if len(runes) > longest {
		return strings.TrimSpace(string(runes[:longest-1])) + "…"
	}
	return string(runes)
}

// literal makes text that a templated field reproduces unchanged.
func literal(text string) string {
	return strings.ReplaceAll(text, "{{", `{{ "{{" }}`)
}
