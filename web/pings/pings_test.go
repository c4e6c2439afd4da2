package pings_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"belfry/internal/app/history"
	"belfry/internal/apptest"
	"belfry/internal/auth"
	"belfry/internal/ledger"
	"belfry/internal/ping"
	"belfry/web/webtest"
)

const backup = "name: Backup\ntriggers: [{id: m, monitor: true, rules: [{kind: hours}]}]\n"

// A scene is a published monitor that expects a ping each hour, a minute before ten.
type scene struct {
	*webtest.Site
	t           *testing.T
	clock       *apptest.Clock
	admin, cron *webtest.Client
	url         string
}

func newScene(t *testing.T) *scene {
	clock := apptest.NewClock(t, "2027-03-01T09:59:00Z")
	s := &scene{Site: webtest.New(t, clock.Use), t: t, clock: clock}
	s.admin = s.As(auth.Admin)
	s.cron = s.Stranger()
	apptest.Publish(t, s.App, "backup", backup)
	s.url = s.addressOf("backup")
	return s
}

func (s *scene) addressOf(slug string) string {
	var trigger struct{ URL string }
	answer := s.admin.Get("/api/v1/flows/"+slug+"/triggers/m").Want(200, `"kind":"monitor"`)
	if err := json.Unmarshal([]byte(answer.Body), &trigger); err != nil {
		s.t.Fatal(err)
	}
	return trigger.URL
}

func (s *scene) post(ending, body string) *webtest.Response {
	// This is what curl calls a body, which must not be read as a form.
	return s.cron.Do(http.MethodPost, s.url+ending, "application/x-www-form-urlencoded", strings.NewReader(body))
}

func (s *scene) sendJSON(method, path, body string) *webtest.Response {
	return s.admin.Do(method, "/api/v1"+path, "application/json", strings.NewReader(body))
}

func (s *scene) run(id int64) history.Run {
	run, err := s.App.History.Run(s.t.Context(), apptest.Admin, id)
	if err != nil {
		s.t.Fatal(err)
	}
	return run
}

func TestAJobShowsWithItsTimesExitCodeAndLog(t *testing.T) {
	s := newScene(t)
	s.clock.Advance(62 * time.Second)
	apptest.Await(t, s.App, 1, ledger.Waiting)
	s.admin.Get("/api/v1/flows/backup/why?at=2027-03-01T10:00:00Z").Want(200, "waiting for its ping", `"planned":true`)
	s.cron.Do(http.MethodHead, s.url+"/start", "", nil).Want(200)
	s.post("/log", "a=%zz <b>copying</b>").Want(200, "OK")
	s.clock.Advance(90 * time.Second)
	answer := s.post("/23/", "no space \xff\x00 for "+s.url).Want(200)
	if answer.Body != "OK" || answer.Header.Get("Ping-Body-Limit") != "100000" || answer.Header.Get("Access-Control-Allow-Origin") != "*" {
		t.Errorf("the answer is %q with %v", answer.Body, answer.Header)
	}
	secret := regexp.MustCompile(`/ping/([-0-9a-f]{36})$`).FindStringSubmatch(s.url)[1]
	viewer := s.As(auth.Viewer)
	viewer.Get("/runs/1").Want(200, "Failed", "Exit code 23", "+2", "1 min 30 s", "a=%zz <b>copying</b>\nno space").Lacks("<b>copying", secret)
	viewer.Get("/api/v1/runs/1").Want(200, `"source":"monitor"`, `"exit_code":23`, `"started_at":"2027-03-01T10:00:02`, "copying").Lacks(secret)
	viewer.Get("/flows/backup?node=trigger:m").Want(200, "Monitor trigger").Lacks(secret)
	viewer.Get("/runs?source=monitor").Want(200, "exit code 23")
	viewer.Get("/api/v1/timeline").Want(200, "failed", "planned")
	s.admin.Get("/flows/backup?node=trigger:m").Want(200, s.url).Lacks("Run now", "Run draft", "first step")
}

func TestBadPingsAreRefusedAndStoreNothing(t *testing.T) {
	s := newScene(t)
	s.cron.Get(s.URL + "/ping/123e4567-e89b-12d3-a456-426614174000").Want(404)
	s.cron.Get(s.url+"/256").Want(400, "0 to 255")
	s.cron.Get(s.url+"/done").Want(404, "/start")
	s.cron.Get(s.url+"?rid=7").Want(400, "UUID")
	apptest.Save(t, s.App, "draft", backup)
	s.cron.Get(s.addressOf("draft")).Want(404, "not published")
	s.admin.Get("/api/v1/runs").Want(200, `"runs":[]`)
}

func TestALongLogIsCutAndItsPingCounts(t *testing.T) {
	s := newScene(t)
	s.post("", strings.Repeat("é", 1<<20)).Want(200)
	log := s.run(1).JobLog()
	if !strings.HasSuffix(log, "limited to 100,000 bytes]\n") || len(log) > ping.BodyLimit+100 {
		t.Errorf("the log has %d bytes, and ends in %q", len(log), log[len(log)-50:])
	}
	for range 4 {
		s.post("/log", strings.Repeat("x", ping.BodyLimit)).Want(200)
	}
	if run := s.run(1); run.Status != ledger.Succeeded || !strings.HasPrefix(run.JobLog(), "[the start") || len(run.JobLog()) > 3*ping.BodyLimit+100 {
		t.Errorf("the run is %s, and its log has %d bytes", run.Status, len(run.JobLog()))
	}
}

func TestALogIsMaskedAsACommandsIs(t *testing.T) {
	s := newScene(t)
	const stored = "correct-horse-battery-staple"
	s.sendJSON("PUT", "/secrets/DUMP", fmt.Sprintf(`{"value":%q}`, stored)).Want(204)
	s.post("/1", "key correct-\x1b[31mhorse-battery-staple\n+ PGPASSWORD=hunter2hunter2 psql postgres://app:s3cretpass@db/x\nwrong: hunter2hunter2").Want(200)
	if log := s.run(1).JobLog(); log != "key ***\n+ PGPASSWORD=*** psql postgres://app:***@db/x\nwrong: ***" {
		t.Errorf("the log is %q", log)
	}
	s.post("/2", strings.Repeat(" ", ping.BodyLimit-20)+stored).Want(200)
	s.admin.Get("/api/v1/runs/2").Want(200, "cut here").Lacks("correct")
}

func TestALogShowsNoMonitorsAddress(t *testing.T) {
	s := newScene(t)
	apptest.Publish(t, s.App, "other", backup)
	other := s.addressOf("other")
	s.post("", "url='"+other+"';\n"+other+"/start\n"+other[:len(other)-3]+"\n/ping/status").Want(200)
	hidden := s.URL + "/ping/[address]"
	if log := s.run(1).JobLog(); log != "url='"+hidden+"';\n"+hidden+"/start\n"+hidden+"\n/ping/status" {
		t.Errorf("the log is %q", log)
	}
}

func TestASlugMayFollowTheSecret(t *testing.T) {
	s := newScene(t)
	s.post("/other", "").Want(404)
	s.post("/other/0", "").Want(404)
	s.post("/start/0", "").Want(404)
	s.post("/backup/done", "").Want(404)
	s.post("/backup/256", "").Want(400)
	s.post("/backup/start?create=1", "").Want(200)
	s.post("/backup/3", "").Want(200)
	s.post("/backup", "").Want(200)
	if first := s.run(1); *first.ExitCode() != 3 || first.OnlyEndKnown || s.run(2).Status != ledger.Succeeded {
		t.Errorf("the runs are %+v and %+v", first.Row, s.run(2).Row)
	}
}

func TestMonitorsStayOutOfTheFiguresOfBelfrysPunctuality(t *testing.T) {
	s := newScene(t)
	apptest.Publish(t, s.App, "own", "name: Own\ntriggers: [{id: t, rules: [{kind: days, time: '10:00'}]}]\nsteps: [{id: s, set: {a: b}}]")
	apptest.Publish(t, s.App, "silent", backup)
	s.clock.Advance(time.Minute)
	apptest.Eventually(t, "the flow has run", func() bool { return strings.Contains(s.admin.Get("/api/v1/runs?flow=own").Body, "succeeded") })
	s.clock.Advance(4 * time.Minute)
	s.post("", "").Want(200)
	s.clock.Advance(time.Minute)
	apptest.Eventually(t, "a time is missed", func() bool { return strings.Contains(s.admin.Get("/api/v1/runs?flow=silent").Body, "no ping came") })
	s.admin.Get("/api/v1/stats").Want(200, `"missed":1`, `"succeeded":2`).Lacks(`"delay_max_ms":240`)
	s.admin.Get("/runs").Want(200, "100%").Lacks("33.3%", "50.0%")
}

func TestBelfryNeitherStartsNorStopsAMonitoredJob(t *testing.T) {
	s := newScene(t)
	s.post("/start", "").Want(200)
	s.sendJSON("POST", "/runs/1/cancel", "").Want(409, "runs elsewhere")
	s.post("/fail", "").Want(200)
	s.sendJSON("POST", "/runs/1/rerun", "").Want(409, "runs elsewhere")
	s.sendJSON("POST", "/runs/1/resume", "").Want(409, "runs elsewhere")
	s.sendJSON("POST", "/flows/backup/run", "{}").Want(409, "no steps")
	s.sendJSON("POST", "/flows/backup/backfill", `{"from":"2027-02-01T00:00:00Z","to":"2027-03-01T00:00:00Z"}`).Want(422, "is a monitor")
	s.admin.Get("/runs/1").Want(200, "Off schedule").Lacks(`id="rerun"`, `id="resume"`)

	apptest.Publish(t, s.App, "backup", backup+"steps: [{id: repair, set: {a: b}}]")
	s.sendJSON("POST", "/flows/backup/run", "{}").Want(200)
	if run := apptest.Await(t, s.App, 2); run.Status != ledger.Succeeded || len(run.Records) != 1 {
		t.Errorf("Run now gave %+v", run)
	}
}

func TestAPingOffScheduleIsNoPlannedTime(t *testing.T) {
	s := newScene(t)
	s.post("", "").Want(200)
	s.clock.Advance(time.Minute)
	s.admin.Get("/api/v1/flows/backup/why?at=2027-03-01T09:59:00Z").Want(200, "off schedule", `"planned":false`)
}

func TestAnotherFlowCanFollowAMonitoredJob(t *testing.T) {
	s := newScene(t)
	apptest.Publish(t, s.App, "verify", "name: Verify\ntriggers: [{id: a, after: {flows: [backup]}}]\nsteps: [{id: s, set: {a: b}}]")
	s.clock.Advance(time.Minute)
	s.post("", "").Want(200)
	if run := apptest.Await(t, s.App, 2); run.Flow.Slug != "verify" || run.ScheduledAt != s.run(1).PlannedAt {
		t.Errorf("the next run is %+v", run.Row)
	}
}

func TestAnEditorImportsMonitors(t *testing.T) {
	s := newScene(t)
	post := func(query string) *webtest.Response {
		return s.As(auth.Editor).Do("POST", "/api/v1/import?timezone=UTC&monitor=true"+query, "text/plain", strings.NewReader("@daily /bin/job\n"))
	}
	post("&host=web-1").Want(422, "needs no host")
	post("&dry_run=true").Want(200).Lacks("/ping/")
	post("").Want(200, `"crontab":"@daily belfry_url='`+s.URL+"/ping/")
}

func TestSettingsThatStartRunsAreRefusedOnAMonitor(t *testing.T) {
	s := newScene(t)
	apptest.Save(t, s.App, "backup", strings.Replace(backup, "monitor: true", "monitor: true, overlap: allow, jitter: 1m", 1))
	s.sendJSON("POST", "/flows/backup/publish", "{}").Want(422, "triggers[0].overlap", "lengthen its grace")
}

func TestAMonitorNeedsSomeGrace(t *testing.T) {
	s := newScene(t)
	apptest.Save(t, s.App, "backup", strings.Replace(backup, "monitor: true", "monitor: true, grace: 0s", 1))
	s.sendJSON("POST", "/flows/backup/publish", "{}").Want(422, "triggers[0].grace", "no time for a ping")
}

func TestAlertsTellOfSilenceAndFailureAndOfRecovery(t *testing.T) {
	var mu sync.Mutex
	var heard string
	channel := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mu.Lock()
		defer mu.Unlock()
		heard += string(body)
	}))
	defer channel.Close()
	s := newScene(t)
	s.sendJSON("PUT", "/channels/ops", fmt.Sprintf(`{"kind":"webhook","url":%q}`, channel.URL)).Want(204)
	await := func(text string) {
		t.Helper()
		s.clock.Advance(10 * time.Second)
		apptest.Eventually(t, "the channel hears "+text, func() bool {
			mu.Lock()
			defer mu.Unlock()
			return strings.Contains(heard, text)
		})
	}
	s.clock.Advance(6 * time.Minute)
	apptest.Await(t, s.App, 1, ledger.Missed)
	await("Backup missed 1 planned time")
	s.post("", "").Want(200)
	await("Backup has recovered")
	s.post("/1", "tar: disk full").Want(200)
	await("tar: disk full")

	// The late ping has taken the miss back from the figures.
	var stats struct {
		Total struct{ Counts map[string]int }
	}
	answer := s.admin.Get("/api/v1/stats?flow=backup").Want(200)
	if err := json.Unmarshal([]byte(answer.Body), &stats); err != nil || stats.Total.Counts["missed"] != 0 || stats.Total.Counts["succeeded"] != 1 {
		t.Errorf("the figures are %s (%v)", answer.Body, err)
	}
}
