-- Who may read a tracking task's topic. Their offsets are in the task's folder.
CREATE TABLE consumer_groups (
    task_id  TEXT NOT NULL REFERENCES tasks ON DELETE CASCADE,
    id       TEXT NOT NULL,
    user     TEXT NOT NULL,
    password BLOB NOT NULL,
    PRIMARY KEY (task_id, id)
) STRICT;
