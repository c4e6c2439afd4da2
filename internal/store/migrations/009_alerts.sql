ALTER TABLE incidents ADD COLUMN latest BIGINT NOT NULL DEFAULT 0;

-- Incidents now decide which flows are in trouble, so a flow whose alerts are off needs one too.
INSERT INTO incidents (flow_id, trigger_name, kind, since, count, run_id, reason, due_at, told)
SELECT r.flow_id, r.trigger_name, r.status, r.finished_at, r.count, r.id, r.reason, 0, ''
FROM troubles
JOIN flows ON flows.id = troubles.flow_id AND flows.deleted_at = 0
JOIN runs r ON r.id = (
  SELECT MAX(id) FROM runs WHERE flow_id = troubles.flow_id AND version > 0
  AND finished_at > 0 AND status <> 'succeeded' AND status IN ('failed', 'interrupted', 'missed'))
WHERE NOT EXISTS (SELECT 1 FROM incidents WHERE flow_id = r.flow_id AND kind IN ('failed', 'interrupted', 'missed'))
AND r.trigger_name IN (
  SELECT COALESCE(t.name, '') FROM flows f
  LEFT JOIN triggers t ON t.flow_id = f.id AND t.version_id > 0 AND NOT t.trial WHERE f.id = r.flow_id);

UPDATE incidents SET latest = COALESCE(
  (SELECT CASE WHEN source = 'manual' THEN scheduled_at ELSE last_planned_at END FROM runs WHERE id = incidents.run_id), since);

DELETE FROM troubles;
INSERT INTO troubles (flow_id)
SELECT DISTINCT flow_id FROM incidents WHERE kind IN ('failed', 'interrupted', 'missed') OR told <> '';

ALTER TABLE triggers ADD COLUMN flow_paused_note TEXT NOT NULL DEFAULT '';
UPDATE triggers SET (flow_paused_at, flow_paused_until, flow_paused_note) = (
  SELECT paused_at, paused_until, paused_note FROM flows WHERE id = triggers.flow_id)
WHERE (flow_paused_until > 0 OR trial) AND flow_id IN (SELECT id FROM flows WHERE paused_until > 0);
CREATE INDEX triggers_paused ON triggers (flow_id) WHERE paused_until > 0;

ALTER TABLE notices ADD COLUMN novel BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE notices ADD COLUMN recipient TEXT NOT NULL DEFAULT '';
ALTER TABLE notices ADD COLUMN retry_at BIGINT NOT NULL DEFAULT 0;

ALTER TABLE channels ADD COLUMN wave_since BIGINT NOT NULL DEFAULT 0;
ALTER TABLE channels ADD COLUMN wave_last BIGINT NOT NULL DEFAULT 0;

CREATE TABLE recent_alerts (
  flow_id BIGINT NOT NULL,
  kind TEXT NOT NULL,
  channel TEXT NOT NULL,
  at BIGINT NOT NULL,
  PRIMARY KEY (flow_id, kind, channel)
);

CREATE TABLE heartbeat_failures (
  server TEXT PRIMARY KEY,
  since BIGINT NOT NULL,
  at BIGINT NOT NULL,
  reason TEXT NOT NULL
);
