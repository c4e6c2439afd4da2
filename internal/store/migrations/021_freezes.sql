-- A freeze that is edited or deleted keeps its row, with a replaced_at, until every trigger has recorded its times.
CREATE TABLE freezes (
  id {id},
  name TEXT NOT NULL,
  from_at BIGINT NOT NULL,
  until_at BIGINT NOT NULL,
  timezone TEXT NOT NULL,
  tags TEXT NOT NULL,
  note TEXT NOT NULL,
  saved_by TEXT NOT NULL,
  saved_at BIGINT NOT NULL,
  replaced_at BIGINT NOT NULL
);
CREATE UNIQUE INDEX freezes_by_name ON freezes (name) WHERE replaced_at = 0;
