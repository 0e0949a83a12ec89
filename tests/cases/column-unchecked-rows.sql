-- about: ADD COLUMN JSON NOT NULL leaves rows that fail the column's own check
-- only: mariadb
-- before
CREATE TABLE p (id INT PRIMARY KEY);
INSERT INTO p VALUES (1), (2);
ALTER TABLE p ADD j JSON NOT NULL;
-- during
SET check_constraint_checks = 0;
UPDATE p SET id = 3 WHERE id = 1;
