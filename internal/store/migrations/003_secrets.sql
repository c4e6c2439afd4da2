CREATE TABLE secrets (
  name TEXT PRIMARY KEY,
  sealed {blob} NOT NULL,
  saved_at BIGINT NOT NULL,
  saved_by TEXT NOT NULL
);

CREATE TABLE channels (
  name TEXT PRIMARY KEY,
  sealed {blob} NOT NULL,
  retry_at BIGINT NOT NULL,
  failures BIGINT NOT NULL,
  last_error TEXT NOT NULL,
  busy_until BIGINT NOT NULL
);
