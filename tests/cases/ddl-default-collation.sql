-- about: a bare character set means the source session's default collation, not the destination's
-- only: mysql
-- before
-- during
SET default_collation_for_utf8mb4 = utf8mb4_general_ci;
CREATE TABLE t (k VARCHAR(9) PRIMARY KEY) CHARSET utf8mb4;
INSERT INTO t VALUES ('ß'), ('ss');
