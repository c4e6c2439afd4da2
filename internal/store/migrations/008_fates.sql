ALTER TABLE runs ADD COLUMN spacing TEXT NOT NULL DEFAULT '';
ALTER TABLE runs ADD COLUMN stands_for BIGINT NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN resumed_by TEXT NOT NULL DEFAULT '';

-- No scheduled run enters these indexes, so they cost a burst no writes.
CREATE INDEX runs_standing_in ON runs (stands_for, scheduled_at) WHERE stands_for > 0;
CREATE INDEX runs_stretches ON runs (last_planned_at, planned_at) WHERE (count > 1 OR at_least);
CREATE INDEX runs_flow_stretches ON runs (flow_id, last_planned_at, planned_at) WHERE (count > 1 OR at_least);

CREATE TABLE made_good (
  row_id BIGINT NOT NULL,
  run_id BIGINT NOT NULL,
  flow_id BIGINT NOT NULL,
  planned_at BIGINT NOT NULL,
  status TEXT NOT NULL,
  source TEXT NOT NULL,
  stand_in BOOLEAN NOT NULL,
  run_source TEXT NOT NULL,
  actor TEXT NOT NULL,
  PRIMARY KEY (row_id, run_id)
);
CREATE INDEX made_good_by_time ON made_good (planned_at);
CREATE INDEX made_good_by_flow ON made_good (flow_id, planned_at, status, stand_in);

CREATE TABLE activations (
  id {id},
  flow_id BIGINT NOT NULL,
  version_id BIGINT NOT NULL,
  at BIGINT NOT NULL
);
CREATE INDEX activations_by_flow ON activations (flow_id, at, id);
INSERT INTO activations (flow_id, version_id, at)
  SELECT flow_id, id, published_at FROM versions WHERE number > 0 ORDER BY id;
-- Until now only the audit log knew when an old version became live again.
INSERT INTO activations (flow_id, version_id, at)
  SELECT v.flow_id, v.id, a.at FROM flows f
  JOIN audit_entries a ON a.subject = f.slug AND a.action = 'activated version'
  JOIN versions v ON v.flow_id = f.id AND a.detail = 'v' || v.number AND a.at >= v.published_at
  WHERE f.deleted_at = 0 ORDER BY a.id;

CREATE TABLE expiries (
  flow_id BIGINT PRIMARY KEY,
  through BIGINT NOT NULL
);
-- Successes expire first, so whatever has expired so far precedes the oldest scheduled one that is left.
INSERT INTO expiries (flow_id, through)
  SELECT id, COALESCE(
    (SELECT planned_at - 1 FROM runs WHERE flow_id = f.id AND status = 'succeeded' AND slot > 0 AND version > 0
      ORDER BY flow_id, planned_at LIMIT 1),
    (SELECT MAX(through) FROM triggers WHERE flow_id = f.id), 0)
  FROM flows f WHERE live_version_id > 0;
