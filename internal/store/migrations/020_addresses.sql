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
