-- What a server on SQLite keeps in its one process's memory. None of it need survive a crash.

CREATE FUNCTION clock_ms() RETURNS BIGINT LANGUAGE SQL STABLE
    AS 'SELECT CAST(EXTRACT(EPOCH FROM statement_timestamp()) * 1000 AS BIGINT)';

-- When each host may next be asked.
CREATE UNLOGGED TABLE host_turns (
    authority TEXT PRIMARY KEY,
    free_at BIGINT NOT NULL
);

CREATE UNLOGGED TABLE recent_queries (
    id TEXT PRIMARY KEY,
    layers BIGINT NOT NULL,
    at BIGINT NOT NULL,
    is_first BOOLEAN NOT NULL
);
CREATE INDEX recent_queries_by_age ON recent_queries (at);

-- Guests are shown by their number, so it stays short.
CREATE SEQUENCE visitor_ids MAXVALUE 999999 CYCLE;
