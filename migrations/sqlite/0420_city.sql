-- How often each piece of street was walked, and never by whom. `part` is atlas::streets::Spot::part.
CREATE TABLE worn_paths (
    lot INTEGER NOT NULL,
    part INTEGER NOT NULL,
    hits INTEGER NOT NULL,
    PRIMARY KEY (lot, part)
) WITHOUT ROWID;

-- Saved views, and tours: those also have a token for their link, and their stops as JSON.
CREATE TABLE bookmarks (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    account_id INTEGER NOT NULL REFERENCES accounts ON DELETE CASCADE,
    title TEXT NOT NULL,
    link TEXT NOT NULL,
    token TEXT UNIQUE,
    stops TEXT
);
CREATE INDEX bookmarks_by_account ON bookmarks (account_id, id);

-- At most one row: the owner's routing table, packed. Without it the built-in one is used.
CREATE TABLE base_map (
    packed BLOB NOT NULL
);
