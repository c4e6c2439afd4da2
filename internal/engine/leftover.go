package engine

import (
	"cmp"
	"context"
	"errors"

	"belfry/internal/marks"
	"belfry/internal/store"
)

var errDamagedLeftover = errors.New("what its server stored of it before a crash cannot be read")

// A leftover is what a dead server knew of its runs beyond their rows.
type leftover struct {
	// marked is empty unless the server's marks are here and can be trusted.
	bundled, marked trails
	// damage says why some bundle is missing from bundled, so that any run may have got further than it seems.
	damage error
}

// leftovers are by lease.
type leftovers map[int64]leftover

// read adds those of the orphans' servers.
func (ls leftovers) read(reader *store.Reader, marksDir string, orphans []*store.Run) error {
	for _, run := range orphans {
		if _, known := ls[run.Owner]; known {
			continue
		}
		left, err := readLeftover(reader, marksDir, run.Owner)
		if err != nil {
			return err
		}
		ls[run.Owner] = left
	}
	return nil
}

func readLeftover(reader *store.Reader, marksDir string, owner int64) (leftover, error) {
	left := leftover{bundled: trails{}, marked: trails{}}
	bundles, err := reader.Bundles(owner)
	if err != nil {
		return left, err
	}
	for _, bundle := range bundles {
		left.damage = cmp.Or(left.damage, unpack(bundle, left.bundled))
	}
	files, err := reader.MarkFiles()
	for _, file := range files {
		if file.Owner != owner || marksDir == "" {
			continue
		}
		entries, _ := marks.Read(marksDir, file.Name)
		for _, entry := range entries {
			left.marked.add(entry)
		}
	}
	return left, err
}

// findPredecessors returns the leases whose marks lie in this server's folder and show that their servers are dead.
func (e *Engine) findPredecessors(ctx context.Context) ([]*store.MarkFile, error) {
	if e.config.MarksDir == "" || e.config.PagesOnly || !e.store.Shared() {
		return nil, nil
	}
	files, err := e.store.Read(ctx).MarkFiles()
	var found []*store.MarkFile
	for _, file := range files {
		if _, trusted := marks.Read(e.config.MarksDir, file.Name); trusted {
			found = append(found, file)
		}
	}
	return found, err
}

// inherit ties a new lease to its marker. The predecessors' leases end at once, and their runs are kept for this server
// to recover, as any other would have to do so without their marks.
func (c *Change) inherit(id int64, m *marker, predecessors []*store.MarkFile) error {
	for _, file := range predecessors {
		if err := c.tx.RemoveReplica(file.Owner); err != nil {
			return err
		}
		file.Heir = id
		if err := c.tx.SaveMarkFile(file); err != nil {
			return err
		}
	}
	if m == nil {
		return nil
	}
	return c.tx.SaveMarkFile(&store.MarkFile{Owner: id, Name: m.file.Name()})
}

// tidy removes the bundles and the marks that no run needs any more.
func (e *Engine) tidy(ctx context.Context) error {
	var files []*store.MarkFile
	err := e.write(ctx, func(tx *store.EngineTx) (err error) {
		if err := tx.DeleteLeftovers(); err != nil {
			return err
		}
		files, err = tx.MarkFiles()
		return err
	})
	if err != nil || e.config.MarksDir == "" {
		return err
	}
	names := make([]string, len(files))
	for i, file := range files {
		names[i] = file.Name
	}
	marks.Sweep(e.config.MarksDir, names)
	return nil
}
