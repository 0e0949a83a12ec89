-- about: MyISAM accepts a cascading foreign key and forgets it; InnoDB would act on it
-- before
CREATE TABLE p (id INT PRIMARY KEY);
INSERT INTO p VALUES (1), (2);
-- during
CREATE TABLE c (id INT PRIMARY KEY, p INT, FOREIGN KEY (p) REFERENCES p (id) ON DELETE CASCADE) ENGINE = MyISAM;
INSERT INTO c VALUES (1, 1), (2, 2);
DELETE FROM p WHERE id = 1;
