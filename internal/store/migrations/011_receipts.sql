-- A receipt says that a request has been taken up, so that a repeat of it gets the same reply and does nothing.

CREATE TABLE receipts (
  hash TEXT PRIMARY KEY,
  reply {blob},
  expires_at BIGINT NOT NULL
);
CREATE INDEX receipts_by_expiry ON receipts (expires_at);
