package importer

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"belfry/internal/flow"
	"belfry/internal/schedule"
	commandstep "belfry/internal/step/command"
	"belfry/internal/zone"
)

// A manifest is any object of Kubernetes, or a list of them.
type manifest struct {
	Kind     string
	Metadata struct{ Name, Namespace string }
	Items    []yaml.Node
	Spec     yaml.Node
}

type cronJobSpec struct {
	Schedule    string
	TimeZone    string `yaml:"timeZone"`
	Concurrency string `yaml:"concurrencyPolicy"`
	StartWithin *int32 `yaml:"startingDeadlineSeconds"`
	Suspend     bool
	JobTemplate struct {
		Spec struct {
			Deadline int32  `yaml:"activeDeadlineSeconds"`
			KeptFor  *int32 `yaml:"ttlSecondsAfterFinished"`
		}
	} `yaml:"jobTemplate"`
}

func (c *conversion) readCronJobs(text string) error {
	c.Format = Kubernetes
	others := map[string]bool{}
	if err := eachDocument(text, func(node *yaml.Node) { c.readManifest(node, "", others) }); err != nil {
		return err
	}
	if len(others) > 0 {
		c.note("", "Only CronJobs are imported. Left out: %s.", listOf(others))
	}
	if len(c.Flows) == 0 {
		return c.nothingFound("the file holds no Kubernetes CronJob that can be imported.")
	}
	c.note("", "Each flow starts a Job from its CronJob with kubectl, waits for it, and deletes it if the run is canceled. "+
		"The containers, with their variables, user and retries, stay in the cluster. "+
		"So keep the CronJobs, and set suspend: true on them when you publish.")
	return nil
}

// readManifest takes the kind of the list that holds it, as the items of a CronJobList may not name their own.
func (c *conversion) readManifest(node *yaml.Node, listKind string, others map[string]bool) {
	where := fmt.Sprintf("line %d", node.Line)
	var m manifest
	if err := node.Decode(&m); err != nil {
		c.note(where, "Not imported: %s.", yamlFault(err))
		return
	}
	kind := cmp.Or(m.Kind, strings.TrimSuffix(listKind, "List"), "one without a kind")
	switch {
	case strings.HasSuffix(kind, "List") && listKind == "":
		for _, item := range m.Items {
			c.readManifest(&item, kind, others)
		}
	case kind != "CronJob":
		others[title(kind)] = true
	default:
		where = cmp.Or(title(m.fullName()), where)
		if err := c.addCronJob(where, m); err != nil {
			c.note(where, "Not imported: %s.", strings.TrimSuffix(err.Error(), "."))
		}
	}
}

func (m manifest) fullName() string {
	return strings.TrimPrefix(m.Metadata.Namespace+"/"+m.Metadata.Name, "/")
}

// objectName matches what Kubernetes allows. A shell gives none of it a meaning.
var objectName = regexp.MustCompile(`^[a-z\d]([a-z\d.-]*[a-z\d])?$`)

var overlaps = map[string]schedule.OverlapPolicy{
	"": schedule.OverlapAllow, "allow": schedule.OverlapAllow, "forbid": schedule.OverlapSkip, "replace": schedule.OverlapReplace,
}

func (c *conversion) addCronJob(where string, m manifest) error {
	var spec cronJobSpec
	if err := m.Spec.Decode(&spec); err != nil {
		return errors.New(yamlFault(err))
	}
	name := m.Metadata.Name
	namespace := m.Metadata.Namespace
	if !objectName.MatchString(name) || namespace != "" && !objectName.MatchString(namespace) {
		return errors.New("Kubernetes allows only small letters, digits, - and . in a name or a namespace") //nolint:staticcheck // It is a name.
	}
	overlap, known := overlaps[strings.ToLower(spec.Concurrency)]
	if !known {
		return fmt.Errorf("concurrencyPolicy is Allow, Forbid or Replace, and not %.20q", spec.Concurrency)
	}
	trigger, remarks, err := c.cronJobTrigger(spec)
	if err != nil {
		return err
	}
	trigger.Overlap = string(overlap)
	if overlap == schedule.OverlapSkip {
		remarks = append(remarks, "Forbid skips a time that comes during a run. Kubernetes may start it late once that run ends; for that, set overlap to wait.")
	}
	if namespace == "" {
		remarks = append(remarks, "It names no namespace, so kubectl uses that of its current context.")
	}
	job := spec.JobTemplate.Spec
	if job.KeptFor != nil && *job.KeptFor < 3*pollSeconds {
		remarks = append(remarks, "Its Jobs are deleted as soon as they end, so a run may fail for not finding the result. Raise ttlSecondsAfterFinished.")
	}
	for _, remark := range remarks {
		c.note(where, "%s", remark)
	}
	step := flow.Step{ID: "job", Spec: &commandstep.Command{Run: jobScript(name, namespace)}, Timeout: timeoutOf(time.Duration(job.Deadline) * time.Second)}
	doc := flow.Document{
		Name: name, Description: "Starts the Kubernetes CronJob " + m.fullName() + ".", Triggers: flow.Schedules(trigger), Steps: []flow.Step{step},
	}
	// Suspending it is part of moving in, and does not make it another job.
	c.add(where, doc, Kubernetes, namespace, name, trigger.Timezone, trigger.Rules[0].Expr, trigger.Rules[0].Period)
	return nil
}

var zonePrefix = regexp.MustCompile(`^(?:CRON_)?TZ=(\S+) +(.*)$`)

func (c *conversion) cronJobTrigger(spec cronJobSpec) (trigger schedule.Trigger, remarks []string, err error) {
	times := strings.TrimSpace(spec.Schedule)
	zoneName := spec.TimeZone
	if prefixed := zonePrefix.FindStringSubmatch(times); prefixed != nil {
		zoneName = prefixed[1]
		times = prefixed[2]
	}
	rule, remarks, err := cronJobRule(times)
	if err != nil {
		return trigger, nil, err
	}
	loc, err := zone.Load(zoneName)
	if err != nil {
		return trigger, nil, err
	}
	if zoneName == "" {
		loc = c.defaultZone()
	}
	if spec.Suspend {
		rule.Disabled = true
		remarks = append(remarks, "It is suspended, so its rule is switched off. Switch that on for it to run.")
	}
	trigger = schedule.Trigger{ID: "schedule", Timezone: loc.String(), Rules: []schedule.Rule{rule}, Missed: string(schedule.MissedLatest)}
	if spec.StartWithin == nil {
		return trigger, remarks, nil
	}
	deadline := time.Duration(max(*spec.StartWithin, 1)) * time.Second
	if deadline > time.Minute {
		trigger.CatchUp = lengthText(deadline)
	} else {
		trigger.Missed = ""
		trigger.Grace = lengthText(deadline)
	}
	return trigger, remarks, nil
}

var (
	everyDayTerm = regexp.MustCompile(`(^|,)\*(/1)?(,|$)`)
	openWeekStep = regexp.MustCompile(`(^|,)(\w+)/`)
)

// cronJobRule reads a schedule as robfig/cron does, which Kubernetes uses.
func cronJobRule(times string) (schedule.Rule, []string, error) {
	if length, isEvery := strings.CutPrefix(times, "@every "); isEvery {
		period, err := time.ParseDuration(strings.TrimSpace(length))
		if err != nil {
			return schedule.Rule{}, nil, fmt.Errorf("%.30q is not a length of time, such as 1h30m", length)
		}
		return schedule.Rule{Kind: "interval", Period: lengthText(max(period, time.Second))}, []string{"@every counts from publishing."}, nil
	}
	if strings.HasPrefix(times, "@") {
		return cronRule(times)
	}
	written := strings.Fields(strings.ReplaceAll(times, "?", "*"))
	if len(written) != 5 {
		return schedule.Rule{}, nil, fmt.Errorf("the schedule %.40q does not have five fields", times)
	}
	const day, weekday = 2, 4
	fields := slices.Clone(written)
	// Its week has no second Sunday for a step to reach.
	fields[weekday] = openWeekStep.ReplaceAllString(fields[weekday], "$1$2-6/")
	// Only a plain star leaves the choice to the other day field. In cron, anything that begins with one does.
	switch {
	case everyDayTerm.MatchString(fields[day]):
		fields[day] = "*"
	case everyDayTerm.MatchString(fields[weekday]):
		fields[weekday] = "*"
	default:
		fields[day] = strings.ReplaceAll(fields[day], "*", "1-31")
		fields[weekday] = strings.ReplaceAll(fields[weekday], "*", "0-6")
	}
	rule, remarks, err := cronRule(strings.Join(fields, " "))
	if !slices.Equal(fields, written) {
		remarks = append(remarks, fmt.Sprintf("Kubernetes reads the days of %s otherwise than cron. It is written %s, which fires at the same times.", times, rule.Expr))
	}
	return rule, remarks, err
}

const pollSeconds = 5

// jobScript lasts as long as the Job, so that the run has its result, and overlap and timeouts mean what they did.
// kubectl wait cannot be used, as it would not notice that a Job has failed.
func jobScript(name, namespace string) string {
	kubectl := "kubectl"
	if namespace != "" {
		kubectl += " --namespace=" + namespace
	}
	// A CronJob's name has at most 52 characters, and a Job's 63.
	return fmt.Sprintf(`job=%[2]s-$(od -An -N5 -tx1 /dev/urandom | tr -d ' ')
kubectl create job --from=cronjob/%[2]s "$job"%[3]s || exit
trap '%[1]s delete job "$job" --wait=false; exit 143' TERM
while state=$(%[1]s get job "$job" -o 'jsonpath={.status.conditions[?(@.status=="True")].type}'); do
  case $state in *Complete*|*Failed*) break ;; esac
  sleep %[4]d
done
%[1]s logs "job/$job" --all-containers
case $state in *Complete*) exit 0 ;; *) exit 1 ;; esac`, kubectl, name, strings.TrimPrefix(kubectl, "kubectl"), pollSeconds)
}
