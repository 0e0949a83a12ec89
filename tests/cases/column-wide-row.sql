-- about: a table that was made without innodb_strict_mode
-- before
SET innodb_strict_mode = 0;
CREATE TABLE t (id INT PRIMARY KEY, c0 VARCHAR(250), c1 VARCHAR(250), c2 VARCHAR(250), c3 VARCHAR(250), c4 VARCHAR(250), c5 VARCHAR(250), c6 VARCHAR(250), c7 VARCHAR(250), c8 VARCHAR(250), c9 VARCHAR(250), c10 VARCHAR(250), c11 VARCHAR(250)) ROW_FORMAT = COMPACT;
-- during
INSERT INTO t (id) VALUES (1);
