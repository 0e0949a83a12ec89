-- step: Every type, copied
CREATE TABLE &.pst_types (
  id INT PRIMARY KEY, tiny TINYINT, small SMALLINT UNSIGNED, medium MEDIUMINT, whole INT, big BIGINT UNSIGNED,
  exact DECIMAL(65,30), single FLOAT, dbl DOUBLE, bits BIT(10), yr YEAR, dt DATE, tm TIME(3), dtm DATETIME(6),
  ts TIMESTAMP(6) NULL, fixed CHAR(10), txt VARCHAR(50), latin VARCHAR(20) CHARACTER SET latin1, long_text LONGTEXT,
  raw_fixed BINARY(4), raw VARBINARY(20), long_raw LONGBLOB, choice ENUM('a', 'b'), flags SET('x', 'y', 'z'), doc JSON
) DEFAULT CHARSET = utf8mb4;
INSERT INTO &.pst_types VALUES
  (1, -128, 65535, -8388608, -2147483648, 18446744073709551615,
   -12345678901234567890123456789012345.123456789012345678901234567891, 1.0000001, -1.7976931348623157e308, b'1000000001',
   2155, '9999-12-31', '-838:59:58.999', '1000-01-01 00:00:00.000001', '2038-01-19 03:14:07.999999', 'fixed',
   'it''s \\ 订单 😀 ', 'Größe', REPEAT('é', 100000), x'01', x'00ff00', REPEAT(x'00ff', 100000), 'b', 'x,z',
   '{"a": [1, 2.5, null, "é"]}'),
  (2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1901, '2024-02-29', '00:00:00', '2024-03-31 02:30:00', '1970-01-01 00:00:01',
   '', '', '', '', '', '', '', 'a', '', 'null');
INSERT INTO &.pst_types (id) VALUES (3);
CREATE TABLE &.pst_keyed (id INT AUTO_INCREMENT PRIMARY KEY, code VARCHAR(10) NOT NULL UNIQUE, amount INT);
INSERT INTO &.pst_keyed VALUES (1, 'a', 10), (2, 'b', 20), (3, 'c', 30);
START TASK;
VERIFY;
EXPECT SELECT big = 18446744073709551615 AND HEX(txt) = '69742773205C20E8AEA2E58D9520F09F988020' AND tm = '-838:59:58.999'
  AND exact = -12345678901234567890123456789012345.123456789012345678901234567891 AND HEX(latin) = '4772F6DF65'
  AND ts = '2038-01-19 03:14:07.999999' AND LENGTH(long_raw) = 200000 FROM &.pst_types WHERE id = 1;

-- step: Every type, streamed
INSERT INTO &.pst_types SELECT id + 10, tiny, small, medium, whole, big, exact, single, dbl, bits, yr, dt, tm, dtm, ts,
  fixed, txt, latin, long_text, raw_fixed, raw, long_raw, choice, flags, doc FROM &.pst_types;
UPDATE &.pst_types SET txt = NULL, long_text = CONCAT(long_text, 'end'), doc = JSON_SET(doc, '$.b', 1) WHERE id = 1;
UPDATE &.pst_types SET id = 4, single = 3.4e38, dbl = 0.1 WHERE id = 3;
DELETE FROM &.pst_types WHERE id = 2;
VERIFY;
EXPECT SELECT COUNT(*) = 5 AND SUM(medium) = -16777216 AND MAX(CHAR_LENGTH(long_text)) = 100003 FROM &.pst_types;

-- step: Rollbacks and savepoints
BEGIN;
INSERT INTO &.pst_keyed VALUES (4, 'never', 1000);
ROLLBACK;
BEGIN;
INSERT INTO &.pst_keyed VALUES (5, 'e', 50);
SAVEPOINT here;
DELETE FROM &.pst_keyed WHERE id < 3;
ROLLBACK TO SAVEPOINT here;
UPDATE &.pst_keyed SET amount = amount + 1 WHERE id = 1;
COMMIT;
VERIFY;
EXPECT SELECT COUNT(*) = 4 AND SUM(amount) = 111 FROM &.pst_keyed;

-- step: Keys that trade places
BEGIN;
UPDATE &.pst_keyed SET code = 'x' WHERE id = 1;
UPDATE &.pst_keyed SET code = 'a' WHERE id = 2;
UPDATE &.pst_keyed SET code = 'b' WHERE id = 1;
UPDATE &.pst_keyed SET id = 30 WHERE id = 3;
COMMIT;
VERIFY;
EXPECT SELECT code = 'b' FROM &.pst_keyed WHERE id = 1;

-- step: No key, cascades and geometry (not on PolarDB-X)
CREATE TABLE &.pst_bag (label VARCHAR(10), amount INT);
INSERT INTO &.pst_bag VALUES ('same', 1), ('same', 1), ('same', 1), ('SAME', 1), (NULL, NULL);
DELETE FROM &.pst_bag WHERE BINARY label = 'same' LIMIT 1;
UPDATE &.pst_bag SET amount = 7 WHERE label IS NULL;
CREATE TABLE &.pst_parent (id INT PRIMARY KEY, place GEOMETRY);
CREATE TABLE &.pst_child (id INT PRIMARY KEY, parent INT, FOREIGN KEY (parent) REFERENCES &.pst_parent (id) ON DELETE CASCADE);
INSERT INTO &.pst_parent VALUES (1, NULL), (2, ST_GeomFromText('LINESTRING(0 0, 1.5 2)'));
INSERT INTO &.pst_child VALUES (1, 1), (2, 2);
DELETE FROM &.pst_parent WHERE id = 1;
VERIFY;
EXPECT SELECT (SELECT SUM(amount) FROM &.pst_bag) = 10 AND (SELECT COUNT(*) FROM &.pst_child) = 1;

-- step: DDL
ALTER TABLE &.pst_keyed ADD COLUMN note VARCHAR(20) DEFAULT 'old';
INSERT INTO &.pst_keyed VALUES (6, 'f', 60, 'new');
ALTER TABLE &.pst_keyed MODIFY amount BIGINT;
CREATE INDEX by_note ON &.pst_keyed (note);
CREATE TABLE &.pst_first (id INT PRIMARY KEY, doomed INT);
INSERT INTO &.pst_first VALUES (1, 1);
TRUNCATE TABLE &.pst_first;
ALTER TABLE &.pst_first DROP COLUMN doomed;
RENAME TABLE &.pst_first TO &.pst_second;
INSERT INTO &.pst_second VALUES (2);
CREATE TABLE &.pst_gone (id INT PRIMARY KEY);
DROP TABLE &.pst_gone;
VERIFY;
EXPECT SELECT (SELECT SUM(id) FROM &.pst_second) = 2 AND (SELECT COUNT(*) FROM &.pst_keyed WHERE note = 'old') = 4;

-- step: A restart from the checkpoint, during a transaction
BEGIN;
INSERT INTO &.pst_second VALUES (3);
STOP TASK;
INSERT INTO &.pst_second VALUES (4);
COMMIT;
INSERT INTO &.pst_keyed VALUES (1000, 'z', 0, NULL);
DELETE FROM &.pst_keyed WHERE id = 1000;
START TASK;
VERIFY;
EXPECT SELECT SUM(id) = 9 FROM &.pst_second;

-- step: Finishing
UPDATE &.pst_keyed SET amount = 0 WHERE id > 0;
FINISH TASK;
VERIFY;
