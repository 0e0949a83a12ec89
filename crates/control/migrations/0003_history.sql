-- Throughput and lag. Each reading is added to one row of every step length; `at` is where the step begins.
CREATE TABLE readings (
    task_id      TEXT NOT NULL REFERENCES tasks ON DELETE CASCADE,
    step         INTEGER NOT NULL,
    at           INTEGER NOT NULL,
    taken        INTEGER NOT NULL,
    sum_of_rates REAL NOT NULL,
    worst_lag_ms INTEGER,
    PRIMARY KEY (task_id, step, at)
) STRICT, WITHOUT ROWID;

-- Apart from the other events, so that neither kind pushes the other out.
CREATE TABLE ddl_history (
    id      INTEGER PRIMARY KEY,
    task_id TEXT NOT NULL REFERENCES tasks ON DELETE CASCADE,
    event   TEXT NOT NULL
) STRICT;

CREATE INDEX ddl_history_by_task ON ddl_history (task_id, id);
