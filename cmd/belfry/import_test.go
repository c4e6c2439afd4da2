package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"belfry/internal/auth"
	"belfry/internal/flow"
	"belfry/internal/importer"
	commandstep "belfry/internal/step/command"
)

func TestImportWithoutAServer(t *testing.T) {
	t.Setenv("BELFRY_TOKEN", "")
	u := &terminalUser{t: t, stdin: "# Tidy\n30 2 * * * deploy tidy\n@reboot deploy warm\n"}
	u.fails("import", "-").says("--system or --no-system")
	u.fails("import", "-", "--system", "--tz", "Mars").says("--tz: ")
	u.runs("import", "-", "--no-system", "--tz", "Asia/Tokyo").says("Tidy", "At 02:30", "Next: ", "line 3: ", "Nothing was stored")
	var converted struct {
		Flows []flow.Document
		Notes []string
	}
	if err := json.Unmarshal([]byte(u.runs("import", "-", "--system", "--json").out), &converted); err != nil {
		t.Fatal(err)
	}
	if len(converted.Flows) != 1 || converted.Flows[0].Steps[0].Spec.(*commandstep.Command).Run != "tidy" || converted.Flows[0].Steps[0].Spec.(*commandstep.Command).User != "deploy" || len(converted.Notes) != 2 {
		t.Errorf("got %+v", converted)
	}
	folder := t.TempDir()
	u.runs("import", "-", "--system", "--tz", "UTC", "--dir", folder)
	u.runs("check", folder).says("No errors in 1 file")
	u.fails("import", "-", "--system", "--tz", "UTC", "--dir", folder).says("tidy.yaml exists")
}

func TestAnImportedJobGetsWhatCronGaveIt(t *testing.T) {
	u := connect(t)
	home := t.TempDir()
	u.stdin = "HOME=" + home + "\nBRACES={{ x }}\nAPI_TOKEN=not-a-real-token\n# Job\n@daily { echo \"$BRACES $API_TOKEN 100\\%\"; cat; } > seen%one%{{ two\n"
	u.runs("import", "-", "--dry-run").says("1 token as plain text")
	u.runs("import", "-", "--tz", "UTC", "--move-tokens").says("job: draft created", "secret API_TOKEN")
	u.runs("run", "job", "--draft", "--wait")
	if seen, err := os.ReadFile(filepath.Join(home, "seen")); string(seen) != "{{ x }} not-a-real-token 100%\none\n{{ two\n" {
		t.Errorf("the command saw %q, %v", seen, err)
	}
}

func TestAnImportedWorkflowDoesWhatItDidInN8N(t *testing.T) {
	requests := make(chan string, 2)
	shop := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		requests <- strings.TrimSpace(fmt.Sprint(r.Method, " ", r.URL, " ", r.Header.Get("Authorization"), string(body)))
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"shop": "\"North\"", "orders": [{"id": 7}, {"id": 8}, {"id": 9}]}`)
	}))
	defer shop.Close()
	workflow, err := os.ReadFile("../../internal/importer/testdata/orders.n8n.json")
	if err != nil {
		t.Fatal(err)
	}
	u := connect(t)
	u.stdin = strings.ReplaceAll(string(workflow), "http://shop.example", shop.URL)
	u.runs("import", "-", "--move-tokens")
	u.site.As(auth.Admin).Post("/api/v1/flows/order-check/publish").Want(http.StatusOK).Lacks("not-a-real-token")
	u.runs("run", "order-check", "--wait")
	close(requests)
	for _, want := range []string{
		"GET /orders?year=2027 Bearer not-a-real-token",
		`POST /report {"big":12345678901234567,"first":7,"text":"from \"North\""}`,
	} {
		if got := <-requests; got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

// BenchmarkImport times "belfry import" on a crontab, with its preview, through HTTP to an empty server.
func BenchmarkImport(b *testing.B) {
	for _, jobs := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(jobs), func(b *testing.B) {
			var crontab strings.Builder
			for i := range jobs {
				fmt.Fprintf(&crontab, "# The same name\n%d %d * * * /bin/job %d\n", i%60, i%24, i)
			}
			benchmarkCommand(b, jobs, "import", "--tz", "UTC", filepath.Join(folderOf(b, "crontab", crontab.String()), "crontab"))
		})
	}
}

func TestImportKeepsNothingUntilItsQuestionsAreAnswered(t *testing.T) {
	t.Setenv("TZ", "Asia/Tokyo")
	u := connect(t)
	u.stdin = "A_TOKEN=first-one\nB_TOKEN=second-one\n@daily /bin/one\nCRON_TZ=UTC\n@daily /bin/two\n"
	u.runs("import", "-", "--dry-run").says("(Asia/Tokyo)", "Shown on a guess", "2  B_TOKEN in bin-one and 1 more")
	u.fails("import", "-", "--yes").says("give --tz Asia/Tokyo", "--no-cron-tz")
	u.fails("import", "-", "--dir", t.TempDir()).says("give --tz Asia/Tokyo")
	answered := []string{"import", "-", "--tz", "Europe/Berlin", "--no-cron-tz", "--move-token", "2"}
	u.runs(answered...).says("bin-two: draft created", "secret B_TOKEN", "/import/")
	u.site.As(auth.Admin).Get("/api/v1/flows/bin-two").Want(http.StatusOK, "Europe/Berlin", "first-one").Lacks("second-one")
	u.runs(answered...).says("bin-two: imported before", "Nothing was stored")
}

func TestImportAsksAPersonAtATerminal(t *testing.T) {
	var shown strings.Builder
	person := interview{bufio.NewReader(strings.NewReader("y\nMars\n\nperhaps\nn\nn\n\n")), &shown}
	options := importer.Options{SuggestedZone: "Asia/Tokyo"}
	result, err := person.settle([]byte("A_TOKEN=first-one\nB_TOKEN=second-one\n@daily deploy one\nCRON_TZ=UTC\n@daily deploy two"), &options)
	if err != nil {
		t.Fatal(err, shown.String())
	}
	numbers, err := person.chooseTokens(result)
	want := importer.Options{Zone: "Asia/Tokyo", SuggestedZone: "Asia/Tokyo", CronTZ: importer.CronTZIgnored, Format: importer.SystemCrontab}
	if options != want || fmt.Sprint(numbers) != "[2]" || err != nil {
		t.Errorf("got %+v and %v, %v, after %s", options, numbers, err, shown.String())
	}
}
