-- The values of a flow's declared inputs, as JSON, for a run that was given its own.
ALTER TABLE run_inputs ADD COLUMN inputs TEXT NOT NULL DEFAULT '';

-- Whether the live version lets operators run it.
ALTER TABLE flows ADD COLUMN operators BOOLEAN NOT NULL DEFAULT FALSE;

-- A JSON list of the only flows that a token reaches, or '' for all.
ALTER TABLE tokens ADD COLUMN flow_ids TEXT NOT NULL DEFAULT '';

-- Whether the trouble includes a run that was not started by hand.
ALTER TABLE incidents ADD COLUMN of_trigger BOOLEAN NOT NULL DEFAULT FALSE;
