-- Tokens of the REST API, and access keys of DTS's OpenAPI.
CREATE TABLE credentials (
    id            TEXT PRIMARY KEY,
    kind          TEXT NOT NULL,
    name          TEXT NOT NULL,
    role          TEXT NOT NULL,
    -- NULL if it was made without sign-in, or on the command line.
    maker         TEXT COLLATE NOCASE REFERENCES users ON DELETE CASCADE,
    -- A token's hash. A signature can be checked only with the secret itself, so an access key's is sealed.
    secret        BLOB NOT NULL UNIQUE,
    created_at_ms INTEGER NOT NULL,
    used_at_ms    INTEGER
) STRICT;

-- The signed requests that could still be sent again.
CREATE TABLE nonces (
    key_id   TEXT NOT NULL,
    nonce    TEXT NOT NULL,
    until_ms INTEGER NOT NULL,
    PRIMARY KEY (key_id, nonce)
) STRICT;

CREATE INDEX nonces_by_age ON nonces (until_ms);

-- What DTS's OpenAPI knows of a task beyond its form.
CREATE TABLE dts_jobs (
    task_id    TEXT PRIMARY KEY REFERENCES tasks ON DELETE CASCADE,
    job        TEXT NOT NULL DEFAULT '{}',
    -- The draft is to start once its precheck allows that.
    owes_start INTEGER NOT NULL DEFAULT FALSE
) STRICT;

-- The start was asked for the draft as it stood, so any edit lets it lapse.
CREATE TRIGGER edit_lets_start_lapse AFTER UPDATE OF form ON tasks WHEN old.form != new.form
BEGIN
    UPDATE dts_jobs SET owes_start = FALSE WHERE task_id = new.id;
END;
