package sqlstep_test

import (
	"context"
	"errors"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"belfry/internal/connection"
	"belfry/internal/connection/database"
	"belfry/internal/expression"
	"belfry/internal/flow"
	"belfry/internal/outbound"
	"belfry/internal/runner"
	"belfry/internal/store/storetest"
)

func TestValuesStayExactInLaterStepsAlsoAfterARestart(t *testing.T) {
	eachServer(t, func(r *rig) {
		r.query(r.pick(
			"create table t (z bigint, huge numeric, price numeric(9,2), nothing text, at timestamptz, wall timestamp, day date, data bytea, note text, f float8)",
			"create table t (z bigint, huge decimal(40,10), price decimal(9,2), nothing text, at timestamp(6), wall datetime(3), day date, data blob, note text, f double) charset utf8mb4",
		))
		insert := r.pick("insert into t values ($1, $2, $3, $4, $5, $6, $7, decode($8, 'base64'), $9, $10)", "insert into t values (?, ?, ?, ?, ?, ?, ?, from_base64(?), ?, ?)")
		inserted := r.query(insert, "9007199254740993", "123456789012345678901234567890.0123456780", "-19.9", "null", `"2027-07-01 10:00:00.123456"`,
			`"2027-07-01 10:00:00.125"`, `"2027-07-01"`, `"AP8="`, `"=é😀'); drop table t; --"`, `"{{ 1 / 3 }}"`)
		if got := inserted.field("affected"); got != "1" {
			r.Errorf("it affected %s", got)
		}
		steps := sqlStep("select * from t", "", "") + `
- {id: kept, set: {rows: "{{ filter($.steps.q.rows, .price < 0) }}"}}
- {id: out, set: {csv: "{{ toCSV($.steps.kept.rows) }}", direct: "{{ toCSV($.steps.q.rows) }}", double: "{{ $.steps.q.rows[0].huge * 2 }}"}}`
		const csv = `"z,huge,price,nothing,at,wall,day,data,note,f\n9007199254740993,123456789012345678901234567890.0123456780,-19.90,,` +
			`2027-07-01T10:00:00.123456+02:00,2027-07-01T10:00:00.125,2027-07-01,AP8=,\"'=é😀'); drop table t; --\",0.3333333333333333\n"`
		whole := r.run(steps)
		for done := range 3 {
			end := r.runJob(r.Context(), steps, runner.Job{Records: whole.records[:done]})
			if end.field("csv") != csv || end.field("direct") != csv || end.field("double") != "246913578024691357802469135780.024691356" {
				r.Errorf("after %d steps: %s %s", done, end.Reason, end.last().Output)
			}
		}
	})
}

func TestPostgresTypes(t *testing.T) {
	r := newRig(t, postgres(t))
	r.expectRows(`select '{"b": 1.50, "a": [12345678901234567890]}'::json j, true b, 'NaN'::numeric n, '-infinity'::float8 i, 0.1::float4 f, 'infinity'::timestamptz t`,
		`[{"j":{"b":1.50,"a":[12345678901234567890]},"b":true,"n":"NaN","i":"-Infinity","f":0.1,"t":"infinity"}]`)
	r.expectRows(`select '{{1.0,2},{3,NULL}}'::numeric[] a, array['a"', 'NULL'] s, '{}'::int[] e, interval '90 min' d, ''::bytea y, 1 a`,
		`[{"a":[[1.0,2],[3,null]],"s":["a\"","NULL"],"e":[],"d":"01:30:00","y":"","a_2":1}]`)
	r.expectRows(`select 2 = any($1) found, $2::jsonb j, $3::text[] t, $4::text e`, `[{"found":true,"j":[{"a":1}],"t":["x\\\",",null],"e":""}]`,
		"[1, 2]", "[{a: 1}]", `['x\",', null]`, `""`)
	r.query("vacuum")
	if log := r.query("do $$ begin raise notice 'hello'; end $$").last().Log; log != "NOTICE: hello\n" {
		t.Errorf("the log is %q", log)
	}
	r.expectFailure(r.run(sqlStep("copy (select 1) to stdout", "", "")), "use SELECT or INSERT")
}

func TestAQueryGoesThroughPgBouncer(t *testing.T) {
	r := newRig(t, postgres(t))
	r.connections.Put("db", r.kind, connection.Values{"url": storetest.PgBouncerURL(t)})
	r.query("create table t (n int)")
	r.query("insert into t values ($1)", "7")
	r.expectRows("select n from t where n = $1", `[{"n":7}]`, "7")
}

func TestMySQLTypes(t *testing.T) {
	r := newRig(t, mariaDB(t))
	r.query("create table t (u bigint unsigned, z decimal(6,2) zerofill, b bit(9), f float, t time, y year, e enum('a'), ok boolean)")
	r.query("insert into t values (?, 5, 257, 0.1, '-100:00:00', 2027, 'a', ?)", "18446744073709551615", "true")
	r.expectRows("select * from t", `[{"u":18446744073709551615,"z":5.00,"b":257,"f":0.1,"t":"-100:00:00","y":2027,"e":"a","ok":1}]`)
	if got := r.query("update t set ok = 1").field("affected"); got != "1" {
		t.Errorf("it affected %s", got)
	}
	if log := r.query("select cast('x' as signed)").last().Log; !strings.Contains(log, "Truncated incorrect") {
		t.Errorf("the log is %q", log)
	}
	r.connections.Put("db", r.kind, connection.Values{"url": r.url + "?time_zone=+05:30"})
	r.expectRows("select @@time_zone z", `[{"z":"+05:30"}]`)
	r.query("create procedure p() begin select 1 a; select 2 b; end")
	if end := r.query("call p()"); end.field("rows") != `[{"a":1}]` || !strings.Contains(end.last().Log, "more than one result") {
		t.Errorf("got %+v", end.last())
	}
}

func TestTheServerIsNeverGivenAFileOfBelfrys(t *testing.T) {
	r := newRig(t, mariaDB(t))
	file := filepath.Join(t.TempDir(), "private")
	must(t, os.WriteFile(file, []byte("private\n"), 0o600))
	r.query("create table t (line text)")
	r.expectFailure(r.run(sqlStep("load data local infile '"+file+"' into table t", "", "")), "LOAD DATA LOCAL")
	r.expectFailure(r.run(sqlStep("load data local/**/infile '"+file+"' into table t", "", "")), "")
	r.expectRows("select * from t", "[]")
}

func TestMistakesInAQueryAreNamed(t *testing.T) {
	eachServer(t, func(r *rig) {
		r.expectFailure(r.run(sqlStep("select 1; select 2", "", "")), "one statement")
		r.expectFailure(r.run(sqlStep(r.pick("select $1", "select ?"), "", "")), "takes 1 parameter")
		if r.isPostgres() {
			empty := r.run(sqlStep("select $1::text, $2::int", "params: [a, '']", ""))
			r.expectFailure(empty, "in the parameter $2")
			if !strings.Contains(empty.last().Error, "Empty text is not NULL") {
				r.Errorf("got %q", empty.last().Error)
			}
		}
		end := r.run(sqlStep("select * from missing", "", "retry: {attempts: 3}"))
		r.expectFailure(end, "missing")
		if len(end.records) != 1 {
			r.Errorf("it was tried %d times", len(end.records))
		}
		quoted := r.query("select '{{ $.fire.source }}' as a;")
		if quoted.field("rows") != `[{"a":"{{ $.fire.source }}"}]` || !strings.Contains(quoted.last().Log, "never templated") {
			r.Errorf("got %+v", quoted.last())
		}
	})
	doc, err := flow.Parse([]byte("steps:\n" + sqlStep("select {{ $.fire.source }}", "", "")))
	must(t, err)
	if problems := flow.ValidateSteps(doc, flow.Env{}); !strings.Contains(problems.At("steps[0].sql.query"), "never templated") {
		t.Errorf("got %v", problems)
	}
}

func TestTooManyRowsFailTheStepAndUndoItsWrite(t *testing.T) {
	eachServer(t, func(r *rig) {
		if end := r.run(sqlStep(r.series(3), "max_rows: 3", "")); end.Status != runner.Succeeded {
			r.Error(end.Reason)
		}
		endless := r.pick("select generate_series(1, 9000000000)", r.series(9_000_000_000))
		r.expectFailure(r.run(sqlStep(endless, "max_rows: 3", "")), "more rows than the limit of 3")
		eventually(r.T, "the query stops", func() bool { return r.running(r.T, "9000000000") == 0 })
		r.query("create table t (n int)")
		r.expectFailure(r.run(sqlStep("insert into t values (1), (2) returning n", "max_rows: 1", "")), "limit of 1")
		r.expectRows("select * from t", "[]")
		r.expectFailure(r.run(sqlStep("select repeat('x', 4000000) from ("+r.series(9)+") s", "", "")), "32 MiB")
	})
}

func TestALargeResultCountsAgainstTheBudgetUntilItIsRead(t *testing.T) {
	r := newRig(t, postgres(t))
	steps := sqlStep(r.series(50_000), "", "") + "- {id: hold, sql: {connection: db, query: 'select pg_sleep(600), 71'}}\n- {id: out, set: {n: '{{ len($.steps.q.rows) }}'}}"
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan ending)
	go func() { ended <- r.runJob(ctx, steps, runner.Job{}) }()
	eventually(t, "the second step runs", func() bool { return r.running(t, "71") == 1 })
	held := r.runner.MemoryUsed()
	cancel()
	rows, _ := expression.FromJSON((<-ended).records[0].Output)
	if count := len(rows.(map[string]any)["rows"].([]any)); count != 50_000 || held < 10<<20 {
		t.Errorf("%d rows counted as %d bytes", count, held)
	}
	eventually(t, "the memory is free", func() bool { return r.runner.MemoryUsed() == 0 })
}

func TestATimeoutOrACancelStopsTheQueryOnTheServer(t *testing.T) {
	eachServer(t, func(r *rig) {
		busy := r.pick("select pg_sleep(4321)", "select benchmark(43210000000, md5('x'))")
		r.expectFailure(r.run(sqlStep(busy, "", "timeout: 1s")), "timed out")
		eventually(r.T, "the query stops", func() bool { return r.running(r.T, "4321") == 0 })

		ctx, cancel := context.WithCancel(r.Context())
		ended := make(chan ending)
		go func() { ended <- r.runJob(ctx, sqlStep(busy, "", ""), runner.Job{}) }()
		eventually(r.T, "the query runs", func() bool { return r.running(r.T, "4321") == 1 })
		cancel()
		if end := <-ended; end.Status != runner.Canceled {
			r.Errorf("the run ended %s", end.Status)
		}
		eventually(r.T, "the query stops", func() bool { return r.running(r.T, "4321") == 0 })
	})
}

func TestWaitingForAConnectionUsesNoneOfTheTimeout(t *testing.T) {
	r := newRig(t, postgres(t))
	ctx, cancel := context.WithCancel(t.Context())
	held := make(chan ending)
	go func() { held <- r.runJob(ctx, sqlStep("select pg_sleep(765)", "", ""), runner.Job{}) }()
	eventually(t, "the one connection is taken", func() bool { return r.running(t, "765") == 1 })
	time.AfterFunc(4*time.Second, cancel)
	end := r.run(sqlStep("select 1", "", "timeout: 3s"))
	<-held
	if end.Status != runner.Succeeded || end.last().QueuedFor != "a connection to db" {
		t.Errorf("the run ended %s (%s), queued for %q", end.Status, end.Reason, end.last().QueuedFor)
	}
}

func TestNothingOfASessionReachesTheNext(t *testing.T) {
	eachServer(t, func(r *rig) {
		r.query("create table kept (n int)")
		r.query("create temporary table t (n int)")
		r.expectFailure(r.run(sqlStep("select * from t", "", "")), "exist")
		r.query(r.pick("set search_path = nowhere", "set sql_select_limit = 0"))
		r.query("begin")
		r.query("insert into kept values (1)")
		r.query("rollback")
		r.expectRows("select n from kept", `[{"n":1}]`)
		r.query(r.pick("select pg_advisory_lock(1)", "select get_lock('a', 0)"))
		free := r.pick("select count(*) = 0 as free from pg_locks where locktype = 'advisory'", "select get_lock('a', 60) as free")
		r.expectRows(free, r.pick(`[{"free":true}]`, `[{"free":1}]`))
	})
}

func TestALostConnectionRepeatsNoWrite(t *testing.T) {
	r := newRig(t, postgres(t))
	const endSessions = "select pg_terminate_backend(pid, 5000) from pg_stat_activity where usename = 'ann'"
	r.query("create table t (n int)")
	must(t, r.do(endSessions))
	r.query("select 'on a new session'")

	ended := make(chan ending)
	go func() {
		ended <- r.run(sqlStep("do 'begin insert into t select 1 from pg_sleep(987); end'", "", "retry: {attempts: 3}"))
	}()
	eventually(t, "the write runs", func() bool { return r.running(t, "987") == 1 })
	must(t, r.do(endSessions))
	r.expectFailure(<-ended, "may have been carried out")
}

func TestSecretsAndCredentialsInRowsAreMaskedAndStillReachLaterSteps(t *testing.T) {
	r := newRig(t, postgres(t))
	for _, column := range []string{"'a-stored-' || 'secret-value' as a", "'a-stored-' || 'other-values' as password", "'x://u:a-stored-' || 'value@h' as a"} {
		end := r.run(sqlStep("select "+column, "", "") + `- {id: out, set: {n: "{{ len(values(values($.steps.q)[2][0])[0]) }}"}}`)
		if !strings.Contains(string(end.records[0].Output), "***") || len(end.field("n")) != 2 {
			t.Errorf("%s: %s, then %s %s", column, end.records[0].Output, end.last().Output, end.Reason)
		}
	}
}

func TestAPreviewGivesTheFirstRowsAndChangesNothing(t *testing.T) {
	eachServer(t, func(r *rig) {
		r.query("create table t (n int)")
		r.query(r.pick(
			"create function f() returns int language sql as 'insert into t values (1) returning n'",
			"create function f() returns int modifies sql data begin insert into t values (1); return 1; end",
		))
		result, err := r.pool().Query(r.Context(), 0, database.Query{Text: r.series(1000), MaxRows: 2, Preview: true})
		if err != nil || !result.More || expression.Text(result.Table.List()) != `[{"n":1},{"n":2}]` {
			r.Errorf("got %+v, %v", result, err)
		}
		for _, write := range []string{
			"insert into t values (1)", "drop table t", "select f()",
			r.pick("with w as (insert into t values (1) returning n) select * from w", "set statement tx_read_only = 0 for insert into t values (1)"),
			r.pick("select 1 into other", "select 1 into outfile '"+r.TempDir()+"/x'"),
		} {
			if _, err := r.pool().Query(r.Context(), 0, database.Query{Text: write, MaxRows: 2, Preview: true}); !errors.Is(err, database.ErrNotReadOnly) {
				r.Errorf("%s: %v", write, err)
			}
		}
		r.expectRows("select * from t", "[]")
	})
}

func (r *rig) test(values connection.Values, guard outbound.Guard) string {
	r.Helper()
	live, err := r.connections.Put("tried", r.kind, values).Open(connection.Env{Name: "tried", Guard: guard})
	must(r.T, err)
	defer live.Close()
	found, err := live.Test(r.Context())
	if err != nil {
		return err.Error()
	}
	return found
}

func TestTestSaysWhatItFound(t *testing.T) {
	eachServer(t, func(r *rig) {
		edited := func(old, replacement string) string { return strings.Replace(r.url, old, replacement, 1) }
		for want, values := range map[string]connection.Values{
			"as ann. It is encrypted, but":    {"url": r.url},
			"It is not encrypted":             {"url": r.url + "?sslmode=disable"},
			"certificate was checked":         {"url": r.url, "ca": r.authority},
			"was checked.":                    {"url": edited("127.0.0.1", "localhost") + "?sslmode=verify-ca", "ca": r.authority},
			"certificate for another name":    {"url": edited("127.0.0.1", "localhost"), "ca": r.authority},
			"unknown authority":               {"url": r.url + "?sslmode=verify-full"},
			"shopless":                        {"url": r.url[:strings.LastIndex(r.url, "/")] + "/shopless"},
			"refused the connection":          {"url": edited(r.address, freeAddress(r.T))},
			r.pick("password auth", "denied"): {"url": edited(password, "mistaken")},
		} {
			if got := r.test(values, outbound.Guard{}); !strings.Contains(got, want) {
				r.Errorf("got %q, want %q", got, want)
			}
		}
		if got := r.test(connection.Values{"url": r.url}, outbound.Guard{Deny: []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8")}}); !strings.Contains(got, "--deny-net") {
			r.Errorf("got %q", got)
		}
	})
}

func TestTestNamesAServerOfAnotherKindOrWithoutTLS(t *testing.T) {
	r := newRig(t, postgres(t))
	if got := r.test(connection.Values{"url": "postgres://ann@" + mariaDB(t).address + "?sslmode=disable"}, outbound.Guard{}); !strings.Contains(got, "did not answer as PostgreSQL does") {
		t.Errorf("got %q", got)
	}
	plain := strings.Replace(storetest.PostgresURL(t), "=disable", "=require", 1)
	if got := r.test(connection.Values{"url": plain}, outbound.Guard{}); !strings.Contains(got, "does not offer TLS") {
		t.Errorf("got %q", got)
	}
}

func TestParallelItemsShareTheConnectionsAndAResumeRepeatsOnlyThoseThatFailed(t *testing.T) {
	eachServer(t, func(r *rig) {
		r.connections.Put("db", r.kind, connection.Values{"url": r.url, "max_connections": "3"})
		r.query("create table items (id int primary key)")
		r.query("insert into items values (7), (21)")
		insert := sqlStep("insert into items values ("+r.pick("$1", "?")+")", `params: ["{{ $.item }}"]`, `for_each: "1..40", parallel: 10, on_item_error: fail_at_end`)
		end := r.run(insert)
		if end.Status != runner.Failed || !strings.Contains(end.Reason, "item 7 of 40") || !strings.Contains(end.Reason, "2 of 40 items failed") {
			r.Fatalf("the run ended %s: %s", end.Status, end.Reason)
		}
		r.query("delete from items where id in (7, 21)")
		if end = r.runJob(r.Context(), insert, runner.Job{Entry: runner.Resumed, Records: end.records}); end.Status != runner.Succeeded {
			r.Errorf("the resumed run ended %s: %s", end.Status, end.Reason)
		}
		r.expectRows("select count(*) as n from items", `[{"n":40}]`)
	})
}
