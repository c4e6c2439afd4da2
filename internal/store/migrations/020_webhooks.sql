-- A trigger's secret address is found by the SHA-256 hash of its secret, and shown again from the encrypted copy.
CREATE TABLE trigger_addresses (
  hash TEXT PRIMARY KEY,
  flow_id BIGINT NOT NULL,
  trigger_name TEXT NOT NULL,
  root TEXT NOT NULL,
  sealed {blob} NOT NULL,
  made_at BIGINT NOT NULL,
  UNIQUE (flow_id, trigger_name, root)
);

ALTER TABLE run_inputs ADD COLUMN request TEXT NOT NULL DEFAULT '';

CREATE TABLE webhook_samples (
  flow_id BIGINT NOT NULL,
  trigger_name TEXT NOT NULL,
  listening_until BIGINT NOT NULL,
  by_editor BOOLEAN NOT NULL,
  caught_at BIGINT NOT NULL,
  input TEXT NOT NULL,
  request TEXT NOT NULL,
  PRIMARY KEY (flow_id, trigger_name)
);

-- One row for each of a few causes, however many deliveries are refused.
CREATE TABLE webhook_refusals (
  flow_id BIGINT NOT NULL,
  trigger_name TEXT NOT NULL,
  cause TEXT NOT NULL,
  count BIGINT NOT NULL,
  last_at BIGINT NOT NULL,
  status BIGINT NOT NULL,
  reason TEXT NOT NULL,
  PRIMARY KEY (flow_id, trigger_name, cause)
);
