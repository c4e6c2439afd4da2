-- The flows that each live trigger follows. They are named by slug, so one that is deleted and made again is followed still.
CREATE TABLE follows (
  flow_id BIGINT NOT NULL,
  trigger_name TEXT NOT NULL,
  followed TEXT NOT NULL,
  PRIMARY KEY (flow_id, trigger_name, followed)
);
CREATE INDEX follows_by_followed ON follows (followed);

-- What became of a followed flow's run or planned times, written with that outcome and deleted when the trigger has acted on it.
CREATE TABLE handoffs (
  run_id BIGINT NOT NULL,
  flow_id BIGINT NOT NULL,
  trigger_name TEXT NOT NULL,
  followed TEXT NOT NULL,
  status TEXT NOT NULL,
  scheduled_at BIGINT NOT NULL,
  spacing TEXT NOT NULL,
  ended_at BIGINT NOT NULL,
  wake_at BIGINT NOT NULL,
  PRIMARY KEY (run_id, flow_id, trigger_name, scheduled_at)
);
CREATE INDEX handoffs_by_wake ON handoffs (wake_at, run_id);

-- A day or an hour of a trigger that follows other flows. It outlasts its run, so that no later success starts another.
-- A closed row stands for all the periods from first_name to name.
CREATE TABLE periods (
  flow_id BIGINT NOT NULL,
  trigger_name TEXT NOT NULL,
  name TEXT NOT NULL,
  per TEXT NOT NULL,
  words TEXT NOT NULL,
  starts_at BIGINT NOT NULL,
  ends_at BIGINT NOT NULL,
  planned_at BIGINT NOT NULL,
  since BIGINT NOT NULL,
  successes TEXT NOT NULL,
  excuse TEXT NOT NULL,
  excuse_words TEXT NOT NULL,
  wake_at BIGINT NOT NULL,
  missed_id BIGINT NOT NULL,
  closed BOOLEAN NOT NULL,
  first_name TEXT NOT NULL,
  PRIMARY KEY (flow_id, trigger_name, name)
);
CREATE INDEX periods_by_wake ON periods (wake_at) WHERE wake_at > 0;
CREATE INDEX periods_unclosed ON periods (starts_at) WHERE starts_at > 0;
CREATE INDEX periods_missed ON periods (missed_id) WHERE missed_id > 0;
CREATE INDEX periods_waiting ON periods (flow_id, starts_at) WHERE wake_at > 0;

-- The successes for which a row of the ledger was made.
CREATE TABLE run_causes (
  run_id BIGINT NOT NULL,
  cause_id BIGINT NOT NULL,
  followed TEXT NOT NULL,
  PRIMARY KEY (run_id, cause_id)
);
CREATE INDEX run_causes_by_cause ON run_causes (cause_id);
