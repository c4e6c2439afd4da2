ALTER TABLE runs ADD COLUMN queue TEXT NOT NULL DEFAULT '';
UPDATE runs SET queue = 'commands' WHERE commands;
DROP INDEX runs_by_wake;
ALTER TABLE runs DROP COLUMN commands;
CREATE INDEX runs_by_wake ON runs (queue, wake_at, id) WHERE wake_at > 0;

-- Apart from runs, so that a burst writes nothing here and a list of runs reads no input.
CREATE TABLE run_inputs (
  run_id BIGINT PRIMARY KEY,
  flow_id BIGINT NOT NULL,
  trigger_name TEXT NOT NULL,
  key_hash TEXT NOT NULL,
  input TEXT NOT NULL
);
CREATE UNIQUE INDEX run_inputs_by_key ON run_inputs (flow_id, trigger_name, key_hash) WHERE key_hash <> '';
