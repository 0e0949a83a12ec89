-- about: a primary key that includes a period is not a list of columns, and its first column repeats
-- only: mariadb
-- before
CREATE TABLE t (id INT, a DATE, b DATE, PERIOD FOR p (a, b), PRIMARY KEY (id, p WITHOUT OVERLAPS));
INSERT INTO t VALUES (1, '2020-01-01', '2021-01-01'), (1, '2021-01-01', '2022-01-01');
-- during
DELETE FROM t FOR PORTION OF p FROM '2020-03-01' TO '2020-04-01';
