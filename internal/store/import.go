package store

// LockImports makes imports take turns, so that two of one file cannot both find a job to be new.
func (tx *Tx) LockImports() error {
	return tx.onPostgres("SELECT pg_advisory_xact_lock(?)", importLock)
}

// FlowImportedFrom returns the flow with this ImportSource.
func (r *Reader) FlowImportedFrom(source string) (*Flow, error) {
	// A query has to repeat the condition of a partial index to use it.
	return scanOne[Flow](r.db.Where("import_source = ? AND import_source <> '' AND deleted_at = 0", source))
}

// ImportedFlows returns up to limit of the flows that one import created, in order, from after a flow's ID.
func (r *Reader) ImportedFlows(importID string, after int64, limit int) ([]*Flow, error) {
	return scanAll[Flow](r.db.
		Where("import_id = ? AND import_id <> '' AND deleted_at = 0 AND id > ?", Text(importID), after).
		Order("id").Limit(limit))
}
