-- A run's details are its input, and its steps' inputs, outputs and logs. Only ended runs with 1 KiB or more have a row here.
CREATE TABLE run_details (
  run_id {ref},
  flow_id BIGINT NOT NULL,
  unmet BOOLEAN NOT NULL,
  finished_at BIGINT NOT NULL,
  bytes BIGINT NOT NULL,
  dropped_at BIGINT NOT NULL DEFAULT 0,
  dropped_for TEXT NOT NULL DEFAULT '',
  input_dropped BOOLEAN NOT NULL DEFAULT FALSE
);
CREATE INDEX run_details_to_drop ON run_details (unmet, finished_at, run_id) WHERE dropped_at = 0;

-- The sums of the rows above that have not been dropped.
CREATE TABLE flow_details (
  flow_id {ref},
  bytes BIGINT NOT NULL,
  runs BIGINT NOT NULL
);

INSERT INTO run_details (run_id, flow_id, unmet, finished_at, bytes)
SELECT id, flow_id, status <> 'succeeded', finished_at, bytes
FROM (SELECT run_id, SUM(octet_length(data)) AS bytes FROM step_records GROUP BY run_id) sizes JOIN runs ON id = run_id
WHERE bytes >= 1024 AND finished_at > 0;

INSERT INTO flow_details (flow_id, bytes, runs) SELECT flow_id, SUM(bytes), COUNT(*) FROM run_details GROUP BY flow_id;

-- An upgrade drops nothing: where much is stored already, the budget begins at twice that, and at least 2 GiB.
INSERT INTO settings (name, value)
SELECT 'details_budget', CAST(CASE WHEN total > 1073741824 THEN 2 * total ELSE 2147483648 END AS TEXT)
FROM (SELECT SUM(bytes) AS total FROM flow_details) stored WHERE total > 16777216;
