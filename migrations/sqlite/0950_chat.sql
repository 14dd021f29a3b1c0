-- A party is `a` and an account's id, or `g` and a random word for one guest's connection.

CREATE TABLE chat_messages (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    -- A room's name, or the two parties of a direct message, in order and with a space between.
    conversation TEXT NOT NULL,
    author_id INTEGER REFERENCES accounts ON DELETE CASCADE,
    recipient_id INTEGER REFERENCES accounts ON DELETE CASCADE,
    body TEXT NOT NULL
);
CREATE INDEX chat_messages_by_conversation ON chat_messages (conversation, id);
CREATE INDEX chat_messages_by_author ON chat_messages (author_id, id);
CREATE INDEX chat_messages_by_recipient ON chat_messages (recipient_id, id) WHERE recipient_id IS NOT NULL;

CREATE TABLE chat_topics (
    room TEXT PRIMARY KEY,
    topic TEXT NOT NULL
);

CREATE TABLE chat_sanctions (
    -- An account's party, or the address that a guest came from.
    subject TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    sanction TEXT NOT NULL
);
