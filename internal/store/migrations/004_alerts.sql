CREATE TABLE watches (
  flow_id BIGINT PRIMARY KEY,
  alerts TEXT NOT NULL,
  quiet_for BIGINT NOT NULL,
  runs_for BIGINT NOT NULL,
  quiet_since BIGINT NOT NULL
);
CREATE INDEX watches_quiet ON watches (flow_id) WHERE quiet_for > 0;
CREATE INDEX watches_running ON watches (runs_for) WHERE runs_for > 0;

CREATE TABLE incidents (
  flow_id BIGINT NOT NULL,
  trigger_name TEXT NOT NULL,
  kind TEXT NOT NULL,
  since BIGINT NOT NULL,
  count BIGINT NOT NULL,
  run_id BIGINT NOT NULL,
  reason TEXT NOT NULL,
  due_at BIGINT NOT NULL,
  told TEXT NOT NULL,
  PRIMARY KEY (flow_id, trigger_name, kind)
);
CREATE INDEX incidents_due ON incidents (due_at) WHERE due_at > 0;
CREATE INDEX incidents_running ON incidents (flow_id) WHERE kind = 'running_over';

CREATE TABLE notices (
  id {id},
  channel TEXT NOT NULL,
  at BIGINT NOT NULL,
  recovery BOOLEAN NOT NULL,
  flow TEXT NOT NULL,
  run_id BIGINT NOT NULL,
  subject TEXT NOT NULL,
  detail TEXT NOT NULL
);
CREATE INDEX notices_by_channel ON notices (channel, id);
