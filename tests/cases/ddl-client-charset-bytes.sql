-- about: in DDL from a latin1 client, some strings stand for their bytes
-- before
CREATE TABLE p (id INT PRIMARY KEY);
INSERT INTO p VALUES (1), (2);
-- during
SET NAMES latin1;
ALTER TABLE p ADD b VARBINARY(9) DEFAULT 'é', ADD c VARCHAR(9) DEFAULT _utf8mb4'é';
