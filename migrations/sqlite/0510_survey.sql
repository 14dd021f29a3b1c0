-- The newest sighting in the cell, in days since 1970.
ALTER TABLE cells ADD COLUMN seen_day INTEGER NOT NULL DEFAULT 0;

-- Set while it is being undone, so that nothing more is added to it.
ALTER TABLE sources ADD COLUMN removing BOOLEAN NOT NULL DEFAULT FALSE;

-- What a source stands for, so that the same file, range or proxy finds it again.
CREATE TABLE source_identities (
    source_id INTEGER NOT NULL UNIQUE REFERENCES sources ON DELETE CASCADE,
    account_id INTEGER NOT NULL,
    identity TEXT NOT NULL,
    summary TEXT NOT NULL,
    PRIMARY KEY (account_id, identity)
);

-- A file on its way from the page to whichever worker imports it.
CREATE TABLE upload_chunks (
    upload TEXT NOT NULL,
    number INTEGER NOT NULL,
    account_id INTEGER NOT NULL REFERENCES accounts ON DELETE CASCADE,
    job_id INTEGER,
    created_at INTEGER NOT NULL,
    bytes BLOB NOT NULL,
    PRIMARY KEY (upload, number)
);

CREATE TABLE sweeps (
    source_id INTEGER NOT NULL UNIQUE REFERENCES sources ON DELETE CASCADE,
    account_id INTEGER NOT NULL,
    prefix TEXT NOT NULL,
    rate INTEGER NOT NULL,
    -- Null while only commands work on it.
    job_id INTEGER,
    asked INTEGER NOT NULL,
    found INTEGER NOT NULL,
    failed INTEGER NOT NULL,
    skipped INTEGER NOT NULL
);

-- What is left of a sweep, a /16 at most in each row.
CREATE TABLE sweep_parts (
    source_id INTEGER NOT NULL REFERENCES sources ON DELETE CASCADE,
    last_address INTEGER NOT NULL,
    next_address INTEGER NOT NULL,
    worker TEXT NOT NULL DEFAULT '',
    leased_until INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (source_id, last_address)
);

CREATE TABLE sweep_failures (
    source_id INTEGER NOT NULL REFERENCES sources ON DELETE CASCADE,
    block INTEGER NOT NULL,
    addresses INTEGER NOT NULL,
    reason TEXT NOT NULL,
    PRIMARY KEY (source_id, block)
);

CREATE TABLE proxy_settings (
    account_id INTEGER NOT NULL UNIQUE REFERENCES accounts ON DELETE CASCADE,
    rules TEXT NOT NULL
);

-- Batches of counts already recorded, since a proxy sends one again if it missed the answer.
CREATE TABLE proxy_batches (
    account_id INTEGER NOT NULL REFERENCES accounts ON DELETE CASCADE,
    batch TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    PRIMARY KEY (account_id, batch)
);
