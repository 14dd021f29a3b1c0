-- The newest sighting in the cell, in days since 1970.
ALTER TABLE cells ADD COLUMN seen_day BIGINT NOT NULL DEFAULT 0;

-- Set while it is being undone, so that nothing more is added to it.
ALTER TABLE sources ADD COLUMN removing BOOLEAN NOT NULL DEFAULT FALSE;

-- What a source stands for, so that the same file, range or proxy finds it again.
CREATE TABLE source_identities (
    source_id BIGINT NOT NULL UNIQUE REFERENCES sources ON DELETE CASCADE,
    account_id BIGINT NOT NULL,
    identity TEXT NOT NULL,
    summary TEXT NOT NULL,
    PRIMARY KEY (account_id, identity)
);

-- A file on its way from the page to whichever worker imports it.
CREATE TABLE upload_chunks (
    upload TEXT NOT NULL,
    number BIGINT NOT NULL,
    account_id BIGINT NOT NULL REFERENCES accounts ON DELETE CASCADE,
    job_id BIGINT,
    created_at BIGINT NOT NULL,
    bytes BYTEA NOT NULL,
    PRIMARY KEY (upload, number)
);

CREATE TABLE sweeps (
    source_id BIGINT NOT NULL UNIQUE REFERENCES sources ON DELETE CASCADE,
    account_id BIGINT NOT NULL,
    prefix TEXT NOT NULL,
    rate BIGINT NOT NULL,
    -- Null while only commands work on it.
    job_id BIGINT,
    asked BIGINT NOT NULL,
    found BIGINT NOT NULL,
    failed BIGINT NOT NULL,
    skipped BIGINT NOT NULL
);

-- What is left of a sweep, a /16 at most in each row.
CREATE TABLE sweep_parts (
    source_id BIGINT NOT NULL REFERENCES sources ON DELETE CASCADE,
    last_address BIGINT NOT NULL,
    next_address BIGINT NOT NULL,
    worker TEXT NOT NULL DEFAULT '',
    leased_until BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (source_id, last_address)
);

CREATE TABLE sweep_failures (
    source_id BIGINT NOT NULL REFERENCES sources ON DELETE CASCADE,
    block BIGINT NOT NULL,
    addresses BIGINT NOT NULL,
    reason TEXT NOT NULL,
    PRIMARY KEY (source_id, block)
);

CREATE TABLE proxy_settings (
    account_id BIGINT NOT NULL UNIQUE REFERENCES accounts ON DELETE CASCADE,
    rules TEXT NOT NULL
);

-- Batches of counts already recorded, since a proxy sends one again if it missed the answer.
CREATE TABLE proxy_batches (
    account_id BIGINT NOT NULL REFERENCES accounts ON DELETE CASCADE,
    batch TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    PRIMARY KEY (account_id, batch)
);
