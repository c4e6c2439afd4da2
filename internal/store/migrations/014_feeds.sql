-- A calendar feed's address is stored as the SHA-256 hash of its secret.
CREATE TABLE feeds (
  id {id},
  hash TEXT NOT NULL UNIQUE,
  flow_slug TEXT NOT NULL,
  tag TEXT NOT NULL,
  user_id BIGINT NOT NULL,
  token_id BIGINT NOT NULL,
  added_at BIGINT NOT NULL,
  used_at BIGINT NOT NULL
);
