-- Instants are Unix milliseconds, and 0 stands for none. {id}, {key} and {blob} differ by database.

CREATE TABLE settings (
  name TEXT PRIMARY KEY,
  value TEXT NOT NULL
);

CREATE TABLE counters (
  name TEXT PRIMARY KEY,
  value BIGINT NOT NULL
);
INSERT INTO counters (name, value) VALUES ('runs', 0);

CREATE TABLE flows (
  id {id},
  slug TEXT NOT NULL,
  name TEXT NOT NULL,
  tags TEXT NOT NULL,
  revision BIGINT NOT NULL,
  live_version_id BIGINT NOT NULL,
  live_number BIGINT NOT NULL,
  differs BOOLEAN NOT NULL,
  trial_until BIGINT NOT NULL,
  paused_at BIGINT NOT NULL,
  paused_until BIGINT NOT NULL,
  paused_note TEXT NOT NULL,
  paused_by TEXT NOT NULL,
  saved_at BIGINT NOT NULL,
  saved_by TEXT NOT NULL,
  deleted_at BIGINT NOT NULL
);
CREATE UNIQUE INDEX flows_by_slug ON flows (slug) WHERE deleted_at = 0;

CREATE TABLE drafts (
  flow_id BIGINT PRIMARY KEY,
  document TEXT NOT NULL
);

CREATE TABLE versions (
  id {id},
  flow_id BIGINT NOT NULL,
  number BIGINT NOT NULL,
  note TEXT NOT NULL,
  author TEXT NOT NULL,
  published_at BIGINT NOT NULL,
  document TEXT NOT NULL
);
CREATE INDEX versions_by_flow ON versions (flow_id, number);

CREATE TABLE triggers (
  id {id},
  flow_id BIGINT NOT NULL,
  name TEXT NOT NULL,
  trial BOOLEAN NOT NULL,
  version_id BIGINT NOT NULL,
  revision BIGINT NOT NULL,
  calendar TEXT NOT NULL,
  states TEXT NOT NULL,
  expires_at BIGINT NOT NULL,
  paused_at BIGINT NOT NULL,
  paused_until BIGINT NOT NULL,
  paused_note TEXT NOT NULL,
  paused_by TEXT NOT NULL,
  flow_paused_at BIGINT NOT NULL,
  flow_paused_until BIGINT NOT NULL,
  fault TEXT NOT NULL,
  wake_at BIGINT NOT NULL,
  next_at BIGINT NOT NULL,
  through BIGINT NOT NULL,
  last_fire_at BIGINT NOT NULL,
  last_success_at BIGINT NOT NULL,
  started BIGINT NOT NULL,
  overlap_skips BIGINT NOT NULL,
  open_id BIGINT NOT NULL,
  open_through BIGINT NOT NULL,
  hold_id BIGINT NOT NULL,
  held_through BIGINT NOT NULL,
  held_last_fire_at BIGINT NOT NULL
);
CREATE UNIQUE INDEX triggers_by_flow ON triggers (flow_id, name, trial);
CREATE INDEX triggers_by_wake ON triggers (wake_at, id) WHERE wake_at > 0;
CREATE INDEX triggers_by_calendar ON triggers (calendar) WHERE calendar <> '';
CREATE INDEX triggers_at_fault ON triggers (flow_id) WHERE fault <> '';

CREATE TABLE runs (
  id {key},
  flow_id BIGINT NOT NULL,
  version_id BIGINT NOT NULL,
  version BIGINT NOT NULL,
  trigger_id BIGINT NOT NULL,
  trigger_name TEXT NOT NULL,
  slot BIGINT NOT NULL,
  source TEXT NOT NULL,
  status TEXT NOT NULL,
  cause TEXT NOT NULL,
  reason TEXT NOT NULL,
  related_id BIGINT NOT NULL,
  count BIGINT NOT NULL,
  at_least BOOLEAN NOT NULL,
  planned_at BIGINT NOT NULL,
  last_planned_at BIGINT NOT NULL,
  due_at BIGINT NOT NULL,
  started_at BIGINT NOT NULL,
  finished_at BIGINT NOT NULL,
  scheduled_at BIGINT NOT NULL,
  previous_at BIGINT NOT NULL,
  last_success_at BIGINT NOT NULL,
  actor TEXT NOT NULL,
  ran_on TEXT NOT NULL,
  commands BOOLEAN NOT NULL,
  lane BIGINT NOT NULL,
  blocked BIGINT NOT NULL,
  wake_at BIGINT NOT NULL,
  owner BIGINT NOT NULL,
  hold_id BIGINT NOT NULL,
  entry BIGINT NOT NULL,
  cancel TEXT NOT NULL
);
CREATE UNIQUE INDEX runs_once ON runs (flow_id, planned_at, slot);
CREATE INDEX runs_by_time ON runs (planned_at, id);
CREATE INDEX runs_by_status ON runs (status, planned_at, id) WHERE finished_at > 0 AND status <> 'succeeded';
CREATE INDEX runs_by_source ON runs (source, planned_at, id) WHERE source <> 'schedule';
CREATE INDEX runs_unfinished ON runs (lane, blocked, id) WHERE finished_at = 0;
CREATE INDEX runs_by_wake ON runs (commands, wake_at, id) WHERE wake_at > 0;
CREATE INDEX runs_to_cancel ON runs (owner) WHERE cancel <> '';

CREATE TABLE step_records (
  run_id BIGINT NOT NULL,
  seq BIGINT NOT NULL,
  data {blob} NOT NULL,
  PRIMARY KEY (run_id, seq)
);

CREATE TABLE holds (
  id {id},
  owner BIGINT NOT NULL,
  due_at BIGINT NOT NULL,
  changed BOOLEAN NOT NULL
);

CREATE TABLE pauses (
  id {id},
  paused_at BIGINT NOT NULL,
  paused_until BIGINT NOT NULL,
  paused_note TEXT NOT NULL,
  paused_by TEXT NOT NULL
);

CREATE TABLE replicas (
  id {id},
  name TEXT NOT NULL,
  role TEXT NOT NULL,
  version TEXT NOT NULL,
  zone_data TEXT NOT NULL,
  started_at BIGINT NOT NULL,
  seen_at BIGINT NOT NULL,
  running BIGINT NOT NULL,
  capacity BIGINT NOT NULL
);

CREATE TABLE calendars (
  name TEXT PRIMARY KEY,
  definition TEXT NOT NULL
);

CREATE TABLE audit_entries (
  id {id},
  at BIGINT NOT NULL,
  actor TEXT NOT NULL,
  action TEXT NOT NULL,
  subject TEXT NOT NULL,
  detail TEXT NOT NULL
);
