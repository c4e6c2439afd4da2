CREATE TABLE connections (
  name TEXT PRIMARY KEY,
  kind TEXT NOT NULL,
  sealed {blob} NOT NULL,
  saved_at BIGINT NOT NULL,
  saved_by TEXT NOT NULL,
  editors BOOLEAN NOT NULL,
  opened BOOLEAN NOT NULL
);

CREATE TABLE removals (
  connection TEXT NOT NULL,
  dir TEXT NOT NULL,
  since BIGINT NOT NULL,
  PRIMARY KEY (connection, dir)
);
