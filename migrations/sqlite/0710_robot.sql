-- A request kept under a name.
CREATE TABLE saved_crawls (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    account_id INTEGER NOT NULL REFERENCES accounts ON DELETE CASCADE,
    name TEXT NOT NULL,
    request TEXT NOT NULL,
    every_minutes INTEGER,
    next_run_at INTEGER,
    notify BOOLEAN NOT NULL,
    watch_id INTEGER REFERENCES watches ON DELETE SET NULL,
    UNIQUE (account_id, name)
);

CREATE TABLE crawls (
    job_id INTEGER PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
    account_id INTEGER NOT NULL REFERENCES accounts ON DELETE CASCADE,
    saved_id INTEGER REFERENCES saved_crawls ON DELETE SET NULL,
    request TEXT NOT NULL,
    is_shared BOOLEAN NOT NULL,
    is_complete BOOLEAN NOT NULL DEFAULT FALSE
);
CREATE INDEX crawls_by_saved ON crawls (saved_id, job_id);

-- The queue is not stored: a crawl that resumes works it out again from these pages' leads.
CREATE TABLE crawl_pages (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    job_id INTEGER NOT NULL REFERENCES crawls ON DELETE CASCADE,
    -- In its normal form.
    url TEXT NOT NULL,
    title TEXT NOT NULL,
    is_public BOOLEAN NOT NULL,
    leads BLOB NOT NULL
);
CREATE INDEX crawl_pages_by_job ON crawl_pages (job_id, id);
CREATE INDEX crawl_pages_by_url ON crawl_pages (url);

-- A row holds what one transaction found.
CREATE TABLE crawl_findings (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    job_id INTEGER NOT NULL REFERENCES crawls ON DELETE CASCADE,
    findings BLOB NOT NULL
);
CREATE INDEX crawl_findings_by_job ON crawl_findings (job_id, id);

CREATE TABLE crawl_questions (
    job_id INTEGER NOT NULL REFERENCES crawls ON DELETE CASCADE,
    question TEXT NOT NULL,
    answer TEXT,
    PRIMARY KEY (job_id, question)
);
