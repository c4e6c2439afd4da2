-- What a monitor remembers between pings. The id is its trigger's.
CREATE TABLE monitors (
  id {ref},
  flow_id BIGINT NOT NULL,
  deadline BIGINT NOT NULL,
  jobs TEXT NOT NULL
);
CREATE INDEX monitors_by_deadline ON monitors (deadline) WHERE deadline > 0;

-- When servers were known to be taking pings.
CREATE TABLE listenings (
  from_at BIGINT NOT NULL PRIMARY KEY,
  until_at BIGINT NOT NULL
);
