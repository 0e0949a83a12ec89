-- A task's latest verification, and the checks of its guided cutover.
CREATE TABLE proofs (
    task_id TEXT NOT NULL REFERENCES tasks ON DELETE CASCADE,
    kind    TEXT NOT NULL,
    proof   TEXT NOT NULL,
    PRIMARY KEY (task_id, kind)
) STRICT;
