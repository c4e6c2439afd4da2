package main

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"belfry/internal/auth"
)

const payroll = `name: Payroll
triggers:
  - id: friday
    timezone: Europe/London
    rules:
      - {kind: weeks, every: 2, weekdays: [fri], time: "09:00"}
steps:
  - id: note
    set: {big: 12345678901234567890, text: "<a & b>"}
`

func TestCheckNamesFileAndLine(t *testing.T) {
	u := &terminalUser{t: t}
	folder := folderOf(t, "good.yaml", payroll, "team/Bad Time.YML", strings.Replace(payroll, "09:00", "25:00", 1),
		".git/ignored.yaml", "{", "notes.txt", "{", "typo.json", `{"nam": "x"}`)
	u.fails("check", folder).says("Bad Time.YML:6: triggers[0].rules[0].time: ", "typo.json:1: nam: ", "errors in 2 of 3 files")
	u.runs("check", filepath.Join(folder, "good.yaml"), "--json").says(`"slug": "good"`)
	u.fails("check", filepath.Join(folder, "absent.yaml")).says("absent.yaml", "no such file")
	u.fails("check", t.TempDir()).says("has no .yaml")
	u.fails("check", folderOf(t, "a/same.yaml", payroll, "b/same.json", payroll)).says("rename one")
}

func TestApplyingTwiceChangesNothing(t *testing.T) {
	u := connect(t)
	folder := folderOf(t, "payroll.yaml", payroll)
	u.runs("apply", folder, "--dry-run").says("payroll: draft created", "3 added: Fri 12 Mar 09:00:00; Fri 26 Mar", "nothing was stored")
	u.runs("apply", folder).says("1 created", "add --publish")
	u.runs("apply", folder, "--publish", "--note", "First").says("payroll: draft unchanged, published as version 1")
	admin := u.site.As(auth.Admin)
	before := admin.Get("/api/v1/audit").Body + admin.Get("/api/v1/flows/payroll").Body
	u.runs("apply", folder, "--publish").says("0 created, 0 changed, 1 unchanged, 0 published.")
	if after := admin.Get("/api/v1/audit").Body + admin.Get("/api/v1/flows/payroll").Body; after != before {
		t.Errorf("before: %s\nafter: %s", before, after)
	}
	u.stdin = strings.Replace(payroll, "09:00", "09:30", 1)
	u.runs("apply", "-", "--dry-run", "--publish").says("take over from version 1", "09:00", "3 moved: Fri 12 Mar 09:00:00 → Fri 12 Mar 09:30:00")
	u.runs("apply", "-", "--json", "--publish").says(`"draft": "changed"`, `"version": 2`)
}

func TestAMistakeInTheLastFileStopsTheFirst(t *testing.T) {
	u := connect(t)
	files := []string{"z.yaml", payroll + "  - {id: lost, notify: {channel: absent, message: Hello}}\n"}
	for i := range 260 {
		files = append(files, fmt.Sprintf("f%d.yaml", i), payroll)
	}
	folder := folderOf(t, files...)
	u.fails("apply", folder, "--publish").says("Checked 261 of 261", "z.yaml:10: ", "nothing was applied")
	u.site.As(auth.Viewer).Get("/api/v1/flows").Want(http.StatusOK, `"flows":[]`)
	u.runs("apply", folder).says("z.yaml:10: ", "261 created")
}

func TestAnExportRoundTripsAndStaysInPhase(t *testing.T) {
	first := connect(t)
	first.runs("apply", "--publish", folderOf(t, "payroll.yaml", payroll))
	first.clock.Advance(7 * 24 * time.Hour)
	exported := first.runs("export", "payroll").says("from: ", "12345678901234567890").out
	folder := filepath.Join(t.TempDir(), "flows")
	first.runs("export", "--dir", folder).says("Wrote 1 flow")
	first.runs("apply", "--publish", folder).says("1 unchanged, 0 published")
	first.fails("export").says("--dir")

	second := connect(t)
	second.clock.Advance(7 * 24 * time.Hour)
	second.runs("apply", "--publish", folder)
	second.site.As(auth.Viewer).Get("/api/v1/flows/payroll").Want(http.StatusOK, `"next_at":"2027-03-26T09:00:00Z"`)
	if again := second.runs("export", "payroll", "--live").out; again != exported {
		t.Errorf("exported\n%s\nand then\n%s", exported, again)
	}
}

// BenchmarkApply times "belfry apply --publish" on a folder of new flows, through HTTP to an empty server.
func BenchmarkApply(b *testing.B) {
	for _, flows := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(flows), func(b *testing.B) {
			var files []string
			for i := range flows {
				files = append(files, fmt.Sprintf("f%d.yaml", i), strings.Replace(payroll, "09:00", fmt.Sprintf("%02d:%02d", i%24, i%60), 1))
			}
			benchmarkCommand(b, flows, "apply", "--publish", folderOf(b, files...))
		})
	}
}

func benchmarkCommand(b *testing.B, flows int, args ...string) {
	for b.Loop() {
		b.StopTimer()
		u := connect(b)
		b.StartTimer()
		u.runs(args...)
	}
	b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*flows), "µs/flow")
}
