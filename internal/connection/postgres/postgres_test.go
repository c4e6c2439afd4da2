package postgresconn

import (
	"os"
	"path/filepath"
	"testing"

	"belfry/internal/connection/database"
)

func TestNothingIsTakenFromTheServersOwnSettings(t *testing.T) {
	passwords := filepath.Join(t.TempDir(), "pgpass")
	if err := os.WriteFile(passwords, []byte("*:*:*:*:own\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PGPASSFILE", passwords)
	for _, name := range []string{
		"PGHOST", "PGPORT", "PGDATABASE", "PGUSER", "PGPASSWORD", "PGAPPNAME", "PGCONNECT_TIMEOUT", "PGSSLMODE", "PGSSLKEY", "PGSSLCERT", "PGSSLCERTMODE",
		"PGSSLROOTCERT", "PGSSLNEGOTIATION", "PGTARGETSESSIONATTRS", "PGSERVICE", "PGTZ", "PGOPTIONS", "PGMINPROTOCOLVERSION", "PGCHANNELBINDING", "PGREQUIREAUTH",
	} {
		t.Setenv(name, "own")
	}
	config, err := configFor(database.Target{Address: database.Address{User: "ann", Host: "db", Port: 5432}})
	if err != nil {
		t.Fatal(err)
	}
	if config.Password+config.Database+config.RequireAuth != "" || len(config.RuntimeParams) != 3 || config.RuntimeParams["application_name"] != "Belfry" || len(config.Fallbacks) > 0 {
		t.Errorf("got %+v", config)
	}
}
