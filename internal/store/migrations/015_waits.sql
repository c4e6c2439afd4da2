ALTER TABLE runs ADD COLUMN queued_for TEXT NOT NULL DEFAULT '';
ALTER TABLE runs ADD COLUMN queued_at BIGINT NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN crashes BIGINT NOT NULL DEFAULT 0;
CREATE INDEX runs_held_up ON runs (flow_id, queued_at) WHERE queued_at > 0;
ALTER TABLE watches ADD COLUMN queued_for BIGINT NOT NULL DEFAULT 0;
CREATE INDEX incidents_queued ON incidents (flow_id) WHERE kind = 'queued_over';
