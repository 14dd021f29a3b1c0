-- Only ever added to. A revision comes after its parents.
CREATE TABLE note_revisions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    hash BLOB NOT NULL UNIQUE,
    title TEXT NOT NULL,
    private BOOLEAN NOT NULL,
    -- One more than its highest parent's.
    generation INTEGER NOT NULL,
    bytes INTEGER NOT NULL,
    -- What was signed, with its text as a delta from the first parent.
    body BLOB NOT NULL,
    -- Packed. Every so many generations hold their text whole as well.
    whole BLOB,
    -- The hash of an update document in the sync folder that carries it.
    carrier BLOB
);
CREATE INDEX note_revisions_by_title ON note_revisions (title, id);
CREATE INDEX note_revisions_uncarried ON note_revisions (id) WHERE carrier IS NULL AND NOT private;

-- What each note's heads merge to. All of it can be computed from the revisions.
CREATE TABLE note_pages (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    title TEXT NOT NULL UNIQUE,
    private BOOLEAN NOT NULL,
    version TEXT NOT NULL,
    generation INTEGER NOT NULL,
    format TEXT NOT NULL,
    clash BOOLEAN NOT NULL,
    -- Peers compare the sums of digests, bucket by bucket.
    bucket INTEGER NOT NULL,
    digest INTEGER NOT NULL,
    on_map BOOLEAN NOT NULL,
    is_indexed BOOLEAN NOT NULL,
    packed BLOB NOT NULL
);
CREATE INDEX note_pages_by_bucket ON note_pages (bucket, digest, private);
CREATE INDEX note_pages_on_map ON note_pages (id) WHERE on_map;
CREATE INDEX note_pages_unindexed ON note_pages (id) WHERE NOT is_indexed;

CREATE TABLE note_links (
    source TEXT NOT NULL,
    target TEXT NOT NULL,
    PRIMARY KEY (source, target)
);
CREATE INDEX note_links_by_target ON note_links (target);

-- The key that a domain was first seen with, and any that the owner has trusted since.
CREATE TABLE note_keys (
    domain TEXT NOT NULL,
    public_key BLOB NOT NULL,
    PRIMARY KEY (domain, public_key)
);

CREATE TABLE note_set_aside (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    hash BLOB NOT NULL UNIQUE,
    reason TEXT NOT NULL,
    new_key BOOLEAN NOT NULL,
    at INTEGER NOT NULL,
    body BLOB NOT NULL
);

-- Update documents in the sync folder. One is complete once none of its revisions waits for a parent.
CREATE TABLE note_documents (
    hash BLOB PRIMARY KEY,
    -- Of its file's size and time.
    stamp INTEGER NOT NULL,
    complete BOOLEAN NOT NULL
);

CREATE TABLE note_peers (
    peer_id INTEGER PRIMARY KEY REFERENCES peers ON DELETE CASCADE,
    public_key BLOB,
    agreed_at INTEGER,
    error TEXT,
    sent INTEGER NOT NULL,
    received INTEGER NOT NULL
);

-- Peers' accounts that may sync although this server does not call them.
CREATE TABLE note_callers (
    account_id INTEGER PRIMARY KEY REFERENCES accounts ON DELETE CASCADE
);
