-- A bundle is the step records of many runs in one row, until each has rows of its own.
CREATE TABLE bundles (
  owner BIGINT NOT NULL,
  seq BIGINT NOT NULL,
  data {blob} NOT NULL,
  PRIMARY KEY (owner, seq)
);

-- The file in which a server marks the steps that it begins. The row outlasts the server's lease.
CREATE TABLE mark_files (
  owner BIGINT PRIMARY KEY,
  name TEXT NOT NULL,
  heir BIGINT NOT NULL
);
