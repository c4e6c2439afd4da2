-- A variable's value is JSON.
CREATE TABLE variables (
  name TEXT PRIMARY KEY,
  value TEXT NOT NULL,
  revision BIGINT NOT NULL,
  saved_at BIGINT NOT NULL,
  saved_by TEXT NOT NULL
);

-- What a flow remembers, as a flowstate.State.
CREATE TABLE flow_states (
  flow_id BIGINT PRIMARY KEY,
  data TEXT NOT NULL
);
