-- about: SHOW CREATE TABLE holds a binary default's raw bytes
-- before
CREATE TABLE t (id INT PRIMARY KEY, b BINARY(4) DEFAULT 0xFF0027FE, l VARCHAR(4) CHARSET latin1 DEFAULT 'é');
INSERT INTO t (id) VALUES (1);
-- during
SET binlog_row_image = MINIMAL;
INSERT INTO t (id) VALUES (2);
