CREATE TABLE watches (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    account_id INTEGER NOT NULL REFERENCES accounts ON DELETE CASCADE,
    url TEXT NOT NULL,
    host TEXT NOT NULL,
    -- Host and port: requests are paced by it.
    authority TEXT NOT NULL,
    title TEXT,
    page_title TEXT,
    -- The address and titles in lower case, which SQLite cannot work out beyond ASCII.
    search_text TEXT NOT NULL,
    -- JSON, without the fields that are at their default. `settings` includes those of the tags.
    own_settings TEXT NOT NULL,
    settings TEXT NOT NULL,
    -- The rules that the latest text was read with, until a check has applied newer ones.
    previous_rules TEXT,
    -- Narrows the account's reach, as when the page was first found at a public address.
    confinement TEXT,
    -- Equal for watches that send the same request, which fall due and are claimed together.
    request_hash INTEGER NOT NULL,
    interval_ms INTEGER NOT NULL,
    place TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    -- Made or last changed.
    active_at INTEGER NOT NULL,
    changed_at INTEGER,
    checked_at INTEGER,
    -- Null while paused.
    next_check_at INTEGER,
    leased_until INTEGER NOT NULL DEFAULT 0,
    -- Grows with each edit and each recorded result. A check that began before one is discarded.
    revision INTEGER NOT NULL DEFAULT 0,
    -- JSON: what lets the next check stop early.
    memo TEXT NOT NULL DEFAULT '{}',
    failures INTEGER NOT NULL DEFAULT 0,
    error TEXT,
    unread INTEGER NOT NULL DEFAULT 0,
    offer TEXT
);
CREATE INDEX watches_due ON watches (next_check_at, authority) WHERE next_check_at IS NOT NULL;
CREATE INDEX watches_by_request ON watches (request_hash);
CREATE INDEX watches_by_account ON watches (account_id, id);
CREATE INDEX watches_by_host ON watches (account_id, host);
CREATE INDEX watches_by_activity ON watches (account_id, active_at);
CREATE INDEX watches_unread ON watches (account_id, unread) WHERE unread > 0;
CREATE INDEX watches_failing ON watches (account_id, id) WHERE failures > 0;

-- Only the latest text is stored whole. Each version holds the way back to the one before it.
CREATE TABLE watch_texts (
    watch_id INTEGER PRIMARY KEY REFERENCES watches ON DELETE CASCADE,
    version_id INTEGER NOT NULL,
    version_count INTEGER NOT NULL,
    packed BLOB NOT NULL
);

CREATE TABLE watch_versions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    watch_id INTEGER NOT NULL REFERENCES watches ON DELETE CASCADE,
    account_id INTEGER NOT NULL,
    at INTEGER NOT NULL,
    kind TEXT NOT NULL,
    unread BOOLEAN NOT NULL,
    offer TEXT,
    -- Of a change: its excerpt and its changed lines.
    summary BLOB,
    -- Whether `undo` unpacks without this version's text, which bounds the walk to an old one.
    stands_alone BOOLEAN NOT NULL,
    undo BLOB
);
CREATE INDEX watch_versions_by_watch ON watch_versions (watch_id, id);
CREATE INDEX watch_versions_inbox ON watch_versions (account_id, id) WHERE kind = 'change';
CREATE INDEX watch_versions_unread ON watch_versions (account_id, id) WHERE unread;

CREATE TABLE tags (
    account_id INTEGER NOT NULL REFERENCES accounts ON DELETE CASCADE,
    name TEXT NOT NULL,
    settings TEXT NOT NULL,
    PRIMARY KEY (account_id, name)
);

CREATE TABLE watch_tags (
    watch_id INTEGER NOT NULL REFERENCES watches ON DELETE CASCADE,
    account_id INTEGER NOT NULL,
    tag TEXT NOT NULL,
    PRIMARY KEY (watch_id, tag)
) WITHOUT ROWID;
CREATE INDEX watch_tags_by_tag ON watch_tags (account_id, tag, watch_id);

CREATE TABLE watch_screenshots (
    version_id INTEGER PRIMARY KEY REFERENCES watch_versions ON DELETE CASCADE,
    jpeg BLOB NOT NULL
);
