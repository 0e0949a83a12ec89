-- about: a logged statement that only reads a selected table, as checksum tools do
-- before
CREATE TABLE p (id INT PRIMARY KEY);
INSERT INTO p VALUES (1), (2);
CREATE DATABASE IF NOT EXISTS tools;
CREATE TABLE IF NOT EXISTS tools.sums (n INT);
-- during
SET binlog_format = STATEMENT;
REPLACE INTO tools.sums SELECT COUNT(*) FROM p;
