-- What an imported watch was in its file, so that it is recognised again even after an edit.
ALTER TABLE watches ADD COLUMN import_key BIGINT;
CREATE UNIQUE INDEX watches_by_import_key ON watches (account_id, import_key) WHERE import_key IS NOT NULL;
