-- How a draft came, if it came whole. That holds only while the flow is at this revision.
CREATE TABLE draft_origins (
  flow_id BIGINT PRIMARY KEY,
  revision BIGINT NOT NULL,
  source TEXT NOT NULL
);

CREATE TABLE replaced_drafts (
  id {id},
  flow_id BIGINT NOT NULL,
  source TEXT NOT NULL,
  saved_at BIGINT NOT NULL,
  saved_by TEXT NOT NULL,
  replaced_at BIGINT NOT NULL,
  replaced_by TEXT NOT NULL,
  document TEXT NOT NULL
);
CREATE INDEX replaced_drafts_by_flow ON replaced_drafts (flow_id, id);
