-- about: a zero is renumbered by the session's increment and offset
-- before
CREATE TABLE t (id INT PRIMARY KEY);
INSERT INTO t VALUES (0), (50);
-- during
SET auto_increment_increment = 10, auto_increment_offset = 3;
ALTER TABLE t MODIFY id INT AUTO_INCREMENT;
