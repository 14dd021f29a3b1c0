-- A layer is 0 for the commons, an account's id, or minus a grant's id.
-- A lot is an IPv4 address as a number or, from 2^32 up, a hash of a host without one.

CREATE TABLE observations (
    lot INTEGER NOT NULL,
    -- Empty if unknown, like ipv6.
    name TEXT NOT NULL,
    layer INTEGER NOT NULL,
    -- A row of sources, or below 0 for those that every layer has.
    source INTEGER NOT NULL,
    ipv6 TEXT NOT NULL,
    -- 0: private, so it never leaves its layer. 1: could be published. 2: in the commons.
    exposure INTEGER NOT NULL,
    hits INTEGER NOT NULL,
    first_seen INTEGER NOT NULL,
    last_seen INTEGER NOT NULL,
    PRIMARY KEY (lot, name, layer, source, ipv6)
) WITHOUT ROWID;

CREATE TABLE daily_hits (
    lot INTEGER NOT NULL,
    name TEXT NOT NULL,
    layer INTEGER NOT NULL,
    source INTEGER NOT NULL,
    ipv6 TEXT NOT NULL,
    -- Days since 1970, in UTC.
    day INTEGER NOT NULL,
    hits INTEGER NOT NULL,
    PRIMARY KEY (lot, name, layer, source, ipv6, day)
) WITHOUT ROWID;

-- Finds lots by name or IPv6 address. Not an index, so that a bulk load can fill it in its own order.
CREATE TABLE host_names (
    layer INTEGER NOT NULL,
    name TEXT NOT NULL,
    lot INTEGER NOT NULL,
    PRIMARY KEY (layer, name, lot)
) WITHOUT ROWID;

-- Totals for each occupied lot (length 32) and prefix (28, 24 ... 8), keyed under the next larger.
CREATE TABLE cells (
    layer INTEGER NOT NULL,
    length INTEGER NOT NULL,
    parent INTEGER NOT NULL,
    lot INTEGER NOT NULL,
    hosts INTEGER NOT NULL,
    names INTEGER NOT NULL,
    hits INTEGER NOT NULL,
    -- The busiest address inside, in the low 32 bits, below its rank.
    busiest INTEGER NOT NULL,
    PRIMARY KEY (layer, length, parent, lot)
) WITHOUT ROWID;

CREATE TABLE former_addresses (
    layer INTEGER NOT NULL,
    name TEXT NOT NULL,
    address TEXT NOT NULL,
    left_at INTEGER NOT NULL,
    PRIMARY KEY (layer, name, address)
) WITHOUT ROWID;

CREATE TABLE sources (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    account_id INTEGER NOT NULL REFERENCES accounts ON DELETE CASCADE,
    layer INTEGER NOT NULL,
    label TEXT NOT NULL,
    published BOOLEAN NOT NULL,
    created_at INTEGER NOT NULL
);
CREATE INDEX sources_by_account ON sources (account_id, id);

CREATE TABLE grants (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    account_id INTEGER NOT NULL REFERENCES accounts ON DELETE CASCADE,
    secret_hash BLOB NOT NULL UNIQUE,
    -- What the sender agreed to show, as JSON.
    places TEXT NOT NULL,
    created_at INTEGER NOT NULL
);
CREATE INDEX grants_by_account ON grants (account_id, id);
