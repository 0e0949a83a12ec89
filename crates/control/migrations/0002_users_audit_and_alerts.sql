-- One row.
CREATE TABLE installation (
    -- Tells apart the cookies of two consoles on one host, since a browser ignores the port.
    id                  TEXT NOT NULL,
    predates_sign_in    INTEGER NOT NULL,
    metrics_token_hash  BLOB,
    metrics_token_at_ms INTEGER
) STRICT;

-- In a new store this connection has just recorded the first migration. In an old one it has changed nothing yet.
INSERT INTO installation (id, predates_sign_in) VALUES (lower(hex(randomblob(4))), total_changes() = 0);

CREATE TABLE users (
    name            TEXT PRIMARY KEY COLLATE NOCASE,
    role            TEXT NOT NULL,
    password_hash   TEXT NOT NULL,
    created_at_ms   INTEGER NOT NULL,
    signed_in_at_ms INTEGER
) STRICT;

CREATE TABLE sessions (
    token_hash    BLOB PRIMARY KEY,
    user          TEXT NOT NULL COLLATE NOCASE REFERENCES users ON DELETE CASCADE,
    created_at_ms INTEGER NOT NULL,
    used_at_ms    INTEGER NOT NULL
) STRICT;

-- It outlives the users and the tasks that it names.
CREATE TABLE audit (
    id        INTEGER PRIMARY KEY,
    at_ms     INTEGER NOT NULL,
    user      TEXT NOT NULL,
    address   TEXT NOT NULL,
    action    TEXT NOT NULL,
    detail    TEXT NOT NULL,
    task_id   TEXT NOT NULL,
    task_name TEXT NOT NULL,
    outcome   TEXT NOT NULL,
    reason    TEXT NOT NULL,
    times     INTEGER NOT NULL,
    -- Whether its user could change anything. Each kind has its own bound, so that no other can push out an admin's.
    by_admin  INTEGER NOT NULL
) STRICT;

CREATE INDEX audit_by_kind ON audit (by_admin, id);

CREATE TABLE contacts (
    name    TEXT PRIMARY KEY,
    contact TEXT NOT NULL,
    -- Its URL, signing secret and password, sealed together.
    secrets BLOB NOT NULL
) STRICT;

-- The troubles that a task's contacts have been told of, and that are not over.
CREATE TABLE open_alerts (
    task_id  TEXT PRIMARY KEY REFERENCES tasks ON DELETE CASCADE,
    troubles TEXT NOT NULL
) STRICT;
