-- about: a column that takes a dropped column's name does not take its keys
-- before
CREATE TABLE t (id INT PRIMARY KEY, code INT);
INSERT INTO t VALUES (1, 5), (2, 5);
-- during
ALTER TABLE t DROP id, RENAME COLUMN code TO id;
INSERT INTO t VALUES (5);
