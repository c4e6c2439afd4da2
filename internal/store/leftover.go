package store

// A Bundle is the step records of many runs in one row, which is far cheaper to write than a row for each.
// It is read only if its server dies before those rows are written.
type Bundle struct {
	Owner int64 `gorm:"primaryKey;autoIncrement:false"`
	Seq   int64 `gorm:"primaryKey;autoIncrement:false"`
	Data  []byte
}

// SaveBundle stores a bundle, in place of any with its Owner and Seq.
func (tx *EngineTx) SaveBundle(bundle *Bundle) error {
	_, err := insertAll(tx.Tx, []*Bundle{bundle}, "ON CONFLICT (owner, seq) DO UPDATE SET data = excluded.data")
	return err
}

// DeleteBundles removes those of a server that come before a Seq.
func (tx *EngineTx) DeleteBundles(owner, before int64) error {
	return tx.db.Where("owner = ? AND seq < ?", owner, before).Delete(&Bundle{}).Error
}

// Bundles returns those of a server, oldest first.
func (r *Reader) Bundles(owner int64) (bundles []*Bundle, err error) {
	err = r.db.Where("owner = ?", owner).Order("seq").Find(&bundles).Error
	return bundles, err
}

// A MarkFile ties a file in some server's data folder to the lease that it was written under.
type MarkFile struct {
	Owner int64 `gorm:"primaryKey;autoIncrement:false"`
	Name  string
	// Heir is the server that found the file after its own had died, and so should recover the runs. It is 0 before that.
	Heir int64
}

// MarkFiles returns them all.
func (r *Reader) MarkFiles() (files []*MarkFile, err error) {
	err = r.db.Find(&files).Error
	return files, err
}

// SaveMarkFile stores a row, in place of any with its Owner.
func (tx *EngineTx) SaveMarkFile(file *MarkFile) error { return tx.db.Save(file).Error }

// ForgetMarkFiles leaves the database tied to no file.
func (tx *EngineTx) ForgetMarkFiles() error { return tx.db.Where("TRUE").Delete(&MarkFile{}).Error }

// DeleteLeftovers removes the bundles and the MarkFile of each server that is gone and has no run left to recover.
func (tx *EngineTx) DeleteLeftovers() error {
	const unneeded = "owner NOT IN (SELECT id FROM replicas) AND owner NOT IN (SELECT owner FROM runs WHERE finished_at = 0)"
	if err := tx.db.Where(unneeded).Delete(&Bundle{}).Error; err != nil {
		return err
	}
	return tx.db.Where(unneeded).Delete(&MarkFile{}).Error
}
