-- Which sites link to which, as one account's watches and crawls found them.
CREATE TABLE host_links (
    account_id BIGINT NOT NULL REFERENCES accounts ON DELETE CASCADE,
    from_host TEXT NOT NULL,
    to_host TEXT NOT NULL,
    seen_at BIGINT NOT NULL,
    PRIMARY KEY (account_id, from_host, to_host)
);
CREATE INDEX host_links_by_target ON host_links (account_id, to_host);
