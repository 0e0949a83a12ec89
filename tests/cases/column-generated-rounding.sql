-- about: a generated column's own rounding raises a note, which is not a changed value
-- before
CREATE TABLE t (id INT PRIMARY KEY, net DECIMAL(10,2), gross DECIMAL(10,2) AS (net * 1.19) STORED, third DECIMAL(10,2) AS (net / 3));
INSERT INTO t (id, net) VALUES (1, 9.99);
-- during
INSERT INTO t (id, net) VALUES (2, 10);
UPDATE t SET net = 0.01 WHERE id = 1;
