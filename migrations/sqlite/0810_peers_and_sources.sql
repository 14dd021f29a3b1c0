CREATE TABLE peers (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    url TEXT NOT NULL,
    token TEXT NOT NULL,
    proxy TEXT,
    sync_notes BOOLEAN NOT NULL
);

-- Registered files, and tables of outside databases. Replacing one gives it a new id.
CREATE TABLE search_sources (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    account_id INTEGER NOT NULL REFERENCES accounts ON DELETE CASCADE,
    name TEXT NOT NULL,
    kind TEXT NOT NULL,
    shared BOOLEAN NOT NULL,
    shape TEXT NOT NULL,
    -- Packed: a file's text, or for a table where it is, as JSON.
    content BLOB NOT NULL,
    UNIQUE (account_id, name)
);
