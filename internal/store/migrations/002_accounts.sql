-- Sessions, tokens and invitations are stored as SHA-256 hashes of their secrets.

CREATE TABLE users (
  id {id},
  email TEXT NOT NULL UNIQUE,
  role TEXT NOT NULL,
  password_hash TEXT NOT NULL,
  identity TEXT NOT NULL,
  added_at BIGINT NOT NULL,
  signed_in_at BIGINT NOT NULL
);
CREATE UNIQUE INDEX users_by_identity ON users (identity) WHERE identity <> '';

CREATE TABLE sessions (
  hash TEXT PRIMARY KEY,
  user_id BIGINT NOT NULL,
  expires_at BIGINT NOT NULL
);

CREATE TABLE tokens (
  id {id},
  hash TEXT NOT NULL UNIQUE,
  name TEXT NOT NULL,
  user_id BIGINT NOT NULL,
  role TEXT NOT NULL,
  added_at BIGINT NOT NULL,
  expires_at BIGINT NOT NULL,
  used_at BIGINT NOT NULL
);

CREATE TABLE invitations (
  id {id},
  hash TEXT NOT NULL UNIQUE,
  email TEXT NOT NULL,
  role TEXT NOT NULL,
  inviter_id BIGINT NOT NULL,
  expires_at BIGINT NOT NULL
);

CREATE TABLE sign_in_attempts (
  source TEXT PRIMARY KEY,
  attempts BIGINT NOT NULL,
  expires_at BIGINT NOT NULL
);
CREATE INDEX sign_in_attempts_by_expiry ON sign_in_attempts (expires_at);

CREATE INDEX audit_by_actor ON audit_entries (actor, id);
CREATE INDEX audit_by_subject ON audit_entries (subject, id);
