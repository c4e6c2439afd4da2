-- A flow remembers the job that it was imported from, and the import that brought it.
ALTER TABLE flows ADD COLUMN import_source TEXT NOT NULL DEFAULT '';
ALTER TABLE flows ADD COLUMN import_id TEXT NOT NULL DEFAULT '';
CREATE UNIQUE INDEX flows_by_import_source ON flows (import_source) WHERE import_source <> '' AND deleted_at = 0;
CREATE INDEX flows_by_import ON flows (import_id, id) WHERE import_id <> '' AND deleted_at = 0;
