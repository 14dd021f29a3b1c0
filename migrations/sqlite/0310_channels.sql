CREATE TABLE channels (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    account_id INTEGER NOT NULL REFERENCES accounts ON DELETE CASCADE,
    name TEXT NOT NULL,
    -- JSON, the address and its secrets included.
    settings TEXT NOT NULL,
    signing_secret TEXT NOT NULL,
    -- Once found at a public address, it is never followed to a private one.
    is_public BOOLEAN NOT NULL,
    -- It hears only of events later than this.
    after_seq INTEGER NOT NULL,
    -- Grows with each claim; a result under an older number is discarded.
    lease INTEGER NOT NULL DEFAULT 0,
    leased_until INTEGER NOT NULL DEFAULT 0,
    -- Set by rate limits and failures.
    resting_until INTEGER NOT NULL DEFAULT 0,
    failures INTEGER NOT NULL DEFAULT 0,
    error TEXT,
    UNIQUE (account_id, name)
);

CREATE TABLE deliveries (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    channel_id INTEGER NOT NULL REFERENCES channels ON DELETE CASCADE,
    account_id INTEGER NOT NULL,
    -- Null for a test.
    event_seq INTEGER,
    at INTEGER NOT NULL,
    title TEXT NOT NULL,
    -- JSON, emptied once it is sent.
    notice TEXT NOT NULL,
    state TEXT NOT NULL,
    due_at INTEGER NOT NULL,
    -- Held for a digest or by quiet hours, and so sent together with others.
    is_held BOOLEAN NOT NULL,
    -- Given before the first attempt.
    message_id TEXT,
    -- A bit for each recipient that has it already.
    reached INTEGER NOT NULL DEFAULT 0,
    attempts INTEGER NOT NULL DEFAULT 0,
    error TEXT,
    UNIQUE (channel_id, event_seq)
);
CREATE INDEX deliveries_waiting ON deliveries (channel_id, due_at) WHERE state = 'waiting';
CREATE INDEX deliveries_by_message ON deliveries (message_id);
CREATE INDEX deliveries_by_account ON deliveries (account_id, id);

CREATE TABLE feeds (
    account_id INTEGER PRIMARY KEY REFERENCES accounts ON DELETE CASCADE,
    secret_hash BLOB NOT NULL UNIQUE
);
