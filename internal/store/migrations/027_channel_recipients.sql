-- Whether the channel lists whom steps may send to, so that editors may name recipients.
ALTER TABLE channels ADD COLUMN lists_recipients BOOLEAN NOT NULL DEFAULT FALSE;
