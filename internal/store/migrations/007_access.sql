-- Secrets that exist are closed to editors, and versions that exist keep the secrets that they name.
ALTER TABLE secrets ADD COLUMN editors BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE secrets ADD COLUMN value_opened BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE versions ADD COLUMN by_editor BOOLEAN NOT NULL DEFAULT FALSE;

ALTER TABLE invitations ADD COLUMN token_id BIGINT NOT NULL DEFAULT 0;

-- The audit log names the token that made another. Where two tokens have that name, neither is taken for the maker.
ALTER TABLE tokens ADD COLUMN maker_id BIGINT NOT NULL DEFAULT 0;
UPDATE tokens SET maker_id = (
  SELECT CASE WHEN COUNT(DISTINCT maker.id) = 1 THEN MAX(maker.id) ELSE 0 END
  FROM tokens AS maker
  LEFT JOIN users ON users.id = maker.user_id
  JOIN audit_entries AS entry
    ON entry.actor = COALESCE(users.email || ' (token ' || maker.name || ')', 'token ' || maker.name)
  WHERE maker.user_id = tokens.user_id
    AND maker.id < tokens.id
    AND entry.action = 'created token'
    AND entry.subject = tokens.name
    AND entry.at BETWEEN tokens.added_at AND tokens.added_at + 1000
);
