-- JSON columns hold the serde forms of penstock-model's types. A password column holds the sealed password.

CREATE TABLE tasks (
    id                   TEXT PRIMARY KEY,
    created_at_ms        INTEGER NOT NULL,
    state                TEXT NOT NULL,
    form                 TEXT NOT NULL,
    source_password      BLOB,
    destination_password BLOB,
    reached              TEXT NOT NULL,
    precheck             TEXT,
    ignored              TEXT NOT NULL,
    problem              TEXT
) STRICT;

-- Apart from its task, because it is rewritten every few seconds.
CREATE TABLE progress (
    task_id  TEXT PRIMARY KEY REFERENCES tasks ON DELETE CASCADE,
    progress TEXT NOT NULL
) STRICT;

CREATE TABLE events (
    id      INTEGER PRIMARY KEY,
    task_id TEXT NOT NULL REFERENCES tasks ON DELETE CASCADE,
    event   TEXT NOT NULL
) STRICT;

CREATE INDEX events_by_task ON events (task_id, id);

-- AUTOINCREMENT, so that an open page never finds another connection under a deleted one's id.
CREATE TABLE connections (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    name     TEXT NOT NULL UNIQUE,
    form     TEXT NOT NULL,
    password BLOB
) STRICT;
