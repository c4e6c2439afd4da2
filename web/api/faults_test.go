package api_test

import (
	"database/sql"
	"net/http"
	"path/filepath"
	"testing"

	"github.com/libtnb/sqlite"

	"belfry/internal/app"
	"belfry/internal/auth"
	"belfry/internal/store"
	"belfry/web/webtest"
)

// newDamager returns a caller, and a way to change its database behind the server's back.
func newDamager(t *testing.T) (caller, func(statement string)) {
	dir := t.TempDir()
	site := webtest.New(t, func(c *app.Config) { c.DataDir = dir })
	db, err := sql.Open(sqlite.DriverName, filepath.Join(dir, store.FileName)+"?_pragma=busy_timeout(60000)")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	return caller{Client: site.As(auth.Admin), site: site}, func(statement string) {
		if _, err := db.ExecContext(t.Context(), statement); err != nil {
			t.Fatal(err)
		}
	}
}

func TestAMissingInternalRowIsAFaultAndNotAMissingFlow(t *testing.T) {
	for _, table := range []string{"drafts", "versions"} {
		c, damage := newDamager(t)
		c.publish("hourly", hourly)
		damage("DELETE FROM " + table)
		c.call("GET /flows/hourly", "").Want(http.StatusInternalServerError, "log")
		c.call("POST /flows/hourly/review", hourly).Want(http.StatusInternalServerError)
	}
}

func TestACalendarThatCannotBeReadIsNotAMissingOne(t *testing.T) {
	c, damage := newDamager(t)
	// A built-in calendar has this name too, and must not stand in.
	const trigger = `{"id": "t", "calendar": "us", "rules": [{"kind": "days"}]}`
	c.call("PUT /flows/a", "name: A\nsteps: [{id: a, set: {x: 1}}]\ntriggers: ["+trigger+"]").Want(http.StatusOK)
	damage(`INSERT INTO calendars (name, definition) VALUES ('us', 'not JSON')`)
	c.call("POST /flows/a/publish", "").Want(http.StatusUnprocessableEntity, "cannot be read")
	damage("DROP TABLE calendars")
	c.call("POST /flows/a/publish", "").Want(http.StatusInternalServerError)
	c.call("POST /preview", `{"trigger": `+trigger+`}`).Want(http.StatusInternalServerError)
}
