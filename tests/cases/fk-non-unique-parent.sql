-- about: MySQL 8.4 refuses a foreign key to a non-unique index unless told otherwise
-- only: mysql
-- before
SET restrict_fk_on_non_standard_key = 0;
CREATE TABLE p (id INT PRIMARY KEY, code INT, KEY (code));
CREATE TABLE c (id INT PRIMARY KEY, code INT, FOREIGN KEY (code) REFERENCES p (code));
-- during
INSERT INTO p VALUES (1, 1);
INSERT INTO c VALUES (1, 1);
