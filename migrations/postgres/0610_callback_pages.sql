-- The watch that polls each subscribed page. subs.txt is the record; this follows from it.
CREATE TABLE callback_pages (
    watch_id BIGINT PRIMARY KEY REFERENCES watches ON DELETE CASCADE,
    url TEXT NOT NULL,
    confinement TEXT
);
