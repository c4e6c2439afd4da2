-- Finds the drafts that may use a calendar without reading every flow. Firing never writes flows.
CREATE INDEX flows_differing ON flows (id) WHERE differs AND deleted_at = 0;
