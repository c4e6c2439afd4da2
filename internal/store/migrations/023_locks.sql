-- The lock that a flow's live version names. Most flows have no row.
CREATE TABLE flow_locks (
  flow_id {ref},
  name TEXT NOT NULL,
  most BIGINT NOT NULL
);
CREATE INDEX flow_locks_by_name ON flow_locks (name);

-- A row counts only while its run is unfinished, so ending a run writes nothing here.
CREATE TABLE lock_holders (
  run_id BIGINT NOT NULL,
  name TEXT NOT NULL,
  flow_id BIGINT NOT NULL,
  most BIGINT NOT NULL,
  PRIMARY KEY (run_id, name)
);
CREATE INDEX lock_holders_by_name ON lock_holders (name, run_id);
