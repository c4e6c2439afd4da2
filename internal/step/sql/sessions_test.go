package sqlstep_test

import (
	"strings"
	"testing"

	"belfry/internal/connection"
	"belfry/internal/runner"
	"belfry/internal/store/storetest"
)

func TestTheServerIsGivenTheTimeoutToo(t *testing.T) {
	eachServer(t, func(r *rig) {
		minutes := r.pick("select round(extract(epoch from current_setting('statement_timeout')::interval) / 600) n", "select round(@@max_statement_time / 600) n")
		for timeout, want := range map[string]string{"5h": `[{"n":30}]`, "": `[{"n":1}]`} {
			if end := r.run(sqlStep(minutes, "", "timeout: '"+timeout+"'")); end.field("rows") != want {
				r.Errorf("with the timeout %q: %s %s", timeout, end.field("rows"), end.Reason)
			}
		}
	})
}

func TestAShorterTimeoutOfTheConnectionStands(t *testing.T) {
	r := newRig(t, postgres(t))
	r.connections.Put("db", r.kind, connection.Values{"url": r.url + "?statement_timeout=90000"})
	r.expectRows("select current_setting('statement_timeout') t", `[{"t":"90s"}]`)
}

func TestLimitsHoldBehindAPoolerAndDoNotStayInItsSessions(t *testing.T) {
	r := newRig(t, postgres(t))
	r.connections.Put("db", r.kind, connection.Values{"url": storetest.PgBouncerURL(t)})
	r.expectRows("select current_setting('client_connection_check_interval') c, current_setting('statement_timeout') <> '0' t", `[{"c":"1s","t":true}]`)
	outsideATransaction := r.query("do $$ begin raise notice '% %', current_setting('client_connection_check_interval'), current_setting('statement_timeout'); end $$")
	if log := outsideATransaction.last().Log; log != "NOTICE: 0 0\n" {
		t.Errorf("the log is %q", log)
	}
}

func TestATimeWithAnOffsetMeansItsInstant(t *testing.T) {
	const (
		eightInUTC = `"2027-07-01T13:00:00.5+05:00"`
		nineInUTC  = `"2027-07-01T09:00:00Z"`
	)
	check := func(r *rig) {
		r.query(r.pick("create table t (n int, at timestamptz, note text)", "create table t (n int, at timestamp(6), note text)"))
		insert := r.pick("insert into t values ($1, $2, $3)", "insert into t values (?, ?, ?)")
		r.query(insert, "8", eightInUTC, nineInUTC)
		r.query(insert, "9", nineInUTC, "null")
		between := `"2027-07-01T23:30:00+15:00"`
		before := r.pick(" from t where at < $1", " from t where at < ?")
		r.expectRows("select n, note"+before, `[{"n":8,"note":`+nineInUTC+`}]`, between)
		if got := r.query("delete"+before, between).field("affected"); got != "1" {
			r.Errorf("it deleted %s", got)
		}
		r.expectRows("select n from t", `[{"n":9}]`)
	}
	eachServer(t, check)
	r := newRig(t, mariaDB(t))
	r.connections.Put("db", r.kind, connection.Values{"url": r.url + "?time_zone=SYSTEM"})
	check(r)
}

func TestAWriteThatCannotBeUndoneIsNotRunAgainForAnOffset(t *testing.T) {
	r := newRig(t, mariaDB(t))
	r.query("create table t (at datetime) engine MyISAM")
	r.query("insert into t values ('2027-07-01 08:00'), ('2027-07-01 10:00')")
	end := r.run(sqlStep("delete from t where at < ?", `params: ["2027-07-01T09:00:00Z"]`, ""))
	if end.Status != runner.Failed || !strings.Contains(end.Reason, "offset") {
		t.Errorf("the run ended %s (%s)", end.Status, end.Reason)
	}
	r.expectRows("select count(*) n from t", `[{"n":1}]`)
}

func TestAListAfterInIsRefusedAndTheAdviceWorks(t *testing.T) {
	eachServer(t, func(r *rig) {
		from := "select n from (" + r.series(3) + ") s where '?' <> 'in (?)' and "
		for _, test := range []string{r.pick("n > $1 and n::text in ($2)", "n > ? and n in (?)"), r.pick("n > $1 and n NOT IN( $2 )", "n > ? and n NOT IN( ? )")} {
			r.expectFailure(r.run(sqlStep(from+test, "params: [0, [1, 3]]", "")), "was given a list")
		}
		advised := r.pick("n in ($1) or n = ANY($2)", "n in (?) or n IN (SELECT v FROM JSON_TABLE(?, '$[*]' COLUMNS (v BIGINT PATH '$')) AS list)")
		r.expectRows(from+advised, `[{"n":1},{"n":3}]`, "1", "[3, 4]")
	})
}

func TestAQueryIsTakenAsAnEditorSavesIt(t *testing.T) {
	eachServer(t, func(r *rig) {
		r.expectRows("\ufeff-- weekly\r\nselect 1 as n;\r\n\r\n", `[{"n":1}]`)
	})
}
