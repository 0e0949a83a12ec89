-- about: an unnamed foreign key does not take the number of one that the same statement drops
-- before
CREATE TABLE p (id INT PRIMARY KEY);
INSERT INTO p VALUES (1), (2);
CREATE TABLE q LIKE p;
INSERT INTO q VALUES (1);
CREATE TABLE c (id INT PRIMARY KEY, p INT, q INT, KEY kp (p), KEY kq (q), FOREIGN KEY (p) REFERENCES p (id));
INSERT INTO c VALUES (1, 1, 1);
-- during
ALTER TABLE c DROP FOREIGN KEY c_ibfk_1, ADD FOREIGN KEY (p) REFERENCES p (id) ON DELETE CASCADE;
ALTER TABLE c ADD FOREIGN KEY (q) REFERENCES q (id) ON DELETE CASCADE;
ALTER TABLE c DROP FOREIGN KEY c_ibfk_2;
DELETE FROM q;
