package store

import (
	"fmt"
	"testing"
)

func TestAKeptStatementRunsAfreshEvenWithinItself(t *testing.T) {
	s, err := Open(t.Context(), Options{Dir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = s.Close() }()
	const query = "SELECT value FROM json_each(?)"
	err = s.Write(t.Context(), func(tx *Tx) error {
		for i := range 3 * keptStatements {
			tx.Fail(tx.db.Exec(fmt.Sprint("SELECT ", i)).Error)
			outer, err := tx.db.Raw(query, fmt.Sprintf("[%d, 7]", i)).Rows()
			if err != nil {
				return err
			}
			var got []int
			for outer.Next() {
				var value, inner int
				tx.Fail(outer.Scan(&value))
				tx.Fail(tx.db.Raw(query, fmt.Sprintf("[%d]", -value)).Row().Scan(&inner))
				got = append(got, value, inner)
			}
			tx.Fail(outer.Close())
			if fmt.Sprint(got) != fmt.Sprint([]int{i, -i, 7, -7}) {
				return fmt.Errorf("round %d gave %v", i, got)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
