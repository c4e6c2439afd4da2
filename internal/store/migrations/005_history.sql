-- No scheduled run that succeeds enters these indexes, so they cost a burst no writes.
CREATE INDEX runs_by_flow_status ON runs (flow_id, status, planned_at, id) WHERE finished_at > 0 AND status <> 'succeeded';
CREATE INDEX runs_by_flow_source ON runs (flow_id, source, planned_at, id) WHERE source <> 'schedule';
CREATE INDEX runs_by_source_status ON runs (source, status, planned_at, id)
  WHERE source <> 'schedule' AND finished_at > 0 AND status <> 'succeeded';

CREATE INDEX flows_paused ON flows (slug) WHERE deleted_at = 0 AND paused_until > 0;
CREATE INDEX flows_unpublished ON flows (slug) WHERE deleted_at = 0 AND live_version_id = 0;

-- Words are bytes so that a prefix is a range under any collation.
CREATE TABLE flow_words (
  word {blob} NOT NULL,
  slug TEXT NOT NULL,
  flow_id BIGINT NOT NULL,
  PRIMARY KEY (word, slug, flow_id)
);
CREATE INDEX flow_words_by_flow ON flow_words (flow_id, word);

CREATE TABLE troubles (
  flow_id BIGINT PRIMARY KEY
);

CREATE TABLE outcome_batches (
  id {id},
  at BIGINT NOT NULL,
  size BIGINT NOT NULL,
  data {blob} NOT NULL
);

-- Time leads the key so that the rows of one burst share pages.
CREATE TABLE rollups (
  width BIGINT NOT NULL,
  bucket BIGINT NOT NULL,
  flow_id BIGINT NOT NULL,
  source TEXT NOT NULL,
  data {blob} NOT NULL,
  PRIMARY KEY (width, bucket, flow_id, source)
);
