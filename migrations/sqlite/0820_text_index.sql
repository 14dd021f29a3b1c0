-- What keyword search can find. An entry goes with the account, version or job that it came from.
CREATE TABLE text_entries (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL,
    key TEXT NOT NULL,
    -- Null if every member may see it.
    account_id INTEGER REFERENCES accounts ON DELETE CASCADE,
    for_peers BOOLEAN NOT NULL,
    version_id INTEGER REFERENCES watch_versions ON DELETE CASCADE,
    job_id INTEGER REFERENCES jobs ON DELETE CASCADE,
    title TEXT NOT NULL,
    url TEXT NOT NULL,
    link TEXT NOT NULL,
    place TEXT,
    packed BLOB NOT NULL,
    UNIQUE (kind, key)
);
CREATE INDEX text_entries_by_account ON text_entries (account_id, url);
CREATE INDEX text_entries_by_version ON text_entries (version_id) WHERE version_id IS NOT NULL;
CREATE INDEX text_entries_by_job ON text_entries (job_id) WHERE job_id IS NOT NULL;

-- Versions are indexed when their owner searches, so that checks do not pay for it.
ALTER TABLE watch_versions ADD COLUMN indexed BOOLEAN NOT NULL DEFAULT FALSE;
CREATE INDEX watch_versions_unindexed ON watch_versions (account_id, id) WHERE NOT indexed;

CREATE VIRTUAL TABLE text_index USING fts5(
    title, body, content = '', contentless_delete = 1, tokenize = 'unicode61 remove_diacritics 2'
);
CREATE TRIGGER text_entries_removed AFTER DELETE ON text_entries BEGIN
    DELETE FROM text_index WHERE rowid = old.id;
END;
