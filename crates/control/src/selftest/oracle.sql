-- step: Every type, copied
CREATE TABLE &.pst_types (
  id NUMBER(9) PRIMARY KEY, tiny NUMBER(2), big NUMBER(18), huge NUMBER(38), money NUMBER(12,2), plain NUMBER,
  approximate FLOAT(20), single BINARY_FLOAT, dbl BINARY_DOUBLE, fixed CHAR(10), txt VARCHAR2(50), national_fixed NCHAR(5),
  national NVARCHAR2(20), dt DATE, ts TIMESTAMP(6), zoned TIMESTAMP(3) WITH TIME ZONE,
  local_time TIMESTAMP(3) WITH LOCAL TIME ZONE, months INTERVAL YEAR(3) TO MONTH, span INTERVAL DAY(2) TO SECOND(3),
  bytes RAW(20), long_text CLOB, long_national NCLOB, long_bytes BLOB
);
INSERT INTO &.pst_types VALUES (
  1, -99, 999999999999999999, -99999999999999999999999999999999999999, -0.05, 1234567890.0123456789, 0.25, 1.5, -2.5e100,
  'fixed', 'it''s \ ', UNISTR('\8BA2\5355'), UNISTR('\00E9\8BA2'), TO_DATE('9999-12-31 23:59:59', 'YYYY-MM-DD HH24:MI:SS'),
  TIMESTAMP '1900-01-01 00:00:00.000001', TIMESTAMP '2024-03-31 02:30:00.5 +05:30', TIMESTAMP '2024-10-27 01:30:00 +00:00',
  INTERVAL '-2-11' YEAR TO MONTH, INTERVAL '4 23:00:05.75' DAY TO SECOND, HEXTORAW('00FF00'), RPAD('x', 3999, 'y'),
  UNISTR('\8BA2\5355'), HEXTORAW('00FF00FF')
);
INSERT INTO &.pst_types (id, money, long_text, long_bytes) VALUES (2, 0, EMPTY_CLOB(), EMPTY_BLOB());
INSERT INTO &.pst_types (id) VALUES (3);
CREATE TABLE &.pst_long (id NUMBER(9) PRIMARY KEY, txt LONG);
INSERT INTO &.pst_long VALUES (1, 'long text');
CREATE TABLE &.pst_longraw (id NUMBER(9) PRIMARY KEY, bytes LONG RAW);
INSERT INTO &.pst_longraw VALUES (1, HEXTORAW('00FF'));
CREATE TABLE &.pst_keyed (id NUMBER(9) PRIMARY KEY, code VARCHAR2(10) NOT NULL UNIQUE, amount NUMBER(9));
INSERT INTO &.pst_keyed VALUES (1, 'a', 10);
INSERT INTO &.pst_keyed VALUES (2, 'b', 20);
INSERT INTO &.pst_keyed VALUES (3, 'c', 30);
CREATE TABLE &.pst_bag (label VARCHAR2(10), amount NUMBER(9));
INSERT INTO &.pst_bag VALUES ('same', 1);
INSERT INTO &.pst_bag VALUES ('same', 1);
COMMIT;
START TASK;
VERIFY;
EXPECT SELECT huge = -99999999999999999999999999999999999999 AND money = -0.05 AND plain = 1234567890.0123456789
  AND HEX(txt) = '69742773205C20' AND HEX(`national`) = 'C3A9E8AEA2' AND dt = '9999-12-31 23:59:59' AND dbl = -2.5e100
  AND ts = '1900-01-01 00:00:00.000001' AND zoned = '2024-03-30 21:00:00.5' AND months = '-002-11'
  AND span = '+04 23:00:05.750' AND LENGTH(long_text) = 3999 AND HEX(long_bytes) = '00FF00FF' FROM &.pst_types WHERE id = 1;

-- step: Every type, streamed
INSERT INTO &.pst_types SELECT id + 10, tiny, big, huge, money, plain, approximate, single, dbl, fixed, txt, national_fixed,
  national, dt, ts, zoned, local_time, months, span, bytes, long_text, long_national, long_bytes FROM &.pst_types;
UPDATE &.pst_types SET txt = NULL, money = 7 WHERE id = 1;
UPDATE &.pst_types SET long_text = TO_CLOB(RPAD('a', 4000, 'b')) || RPAD('c', 4000, 'd') || 'end' WHERE id = 3;
DELETE FROM &.pst_types WHERE id = 2;
INSERT INTO &.pst_long VALUES (2, 'more long text');
INSERT INTO &.pst_longraw VALUES (2, HEXTORAW('FF00'));
COMMIT;
VERIFY;
EXPECT SELECT COUNT(*) = 5 AND SUM(money) = 6.95 AND SUM(LENGTH(long_text)) = 16001 FROM &.pst_types;

-- step: Rollbacks and savepoints
INSERT INTO &.pst_keyed VALUES (4, 'never', 1000);
ROLLBACK;
INSERT INTO &.pst_keyed VALUES (5, 'e', 50);
SAVEPOINT here;
DELETE FROM &.pst_keyed WHERE id < 3;
ROLLBACK TO SAVEPOINT here;
UPDATE &.pst_keyed SET amount = amount + 1 WHERE id = 1;
COMMIT;
VERIFY;
EXPECT SELECT COUNT(*) = 4 AND SUM(amount) = 111 FROM &.pst_keyed;

-- step: Keys that trade places, and a table without one
UPDATE &.pst_keyed SET id = id + 1;
UPDATE &.pst_keyed SET code = CASE code WHEN 'a' THEN 'b' ELSE 'a' END WHERE code IN ('a', 'b');
INSERT INTO &.pst_bag VALUES ('same', 1);
INSERT INTO &.pst_bag VALUES (NULL, NULL);
DELETE FROM &.pst_bag WHERE label = 'same' AND ROWNUM = 1;
UPDATE &.pst_bag SET amount = 7 WHERE label IS NULL;
COMMIT;
VERIFY;
EXPECT SELECT (SELECT code FROM &.pst_keyed WHERE id = 2) = 'b' AND (SELECT SUM(amount) FROM &.pst_bag) = 9;

-- step: DDL
ALTER TABLE &.pst_keyed ADD (note VARCHAR2(20));
INSERT INTO &.pst_keyed VALUES (7, 'f', 60, 'new');
ALTER TABLE &.pst_keyed MODIFY (amount NUMBER(18));
CREATE INDEX &.pst_by_note ON &.pst_keyed (note);
CREATE TABLE &.pst_first (id NUMBER(9) PRIMARY KEY, doomed NUMBER(9));
INSERT INTO &.pst_first VALUES (1, 1);
TRUNCATE TABLE &.pst_first;
ALTER TABLE &.pst_first DROP COLUMN doomed;
ALTER TABLE &.pst_first RENAME TO pst_second;
INSERT INTO &.pst_second VALUES (2);
CREATE TABLE &.pst_gone (id NUMBER(9) PRIMARY KEY);
DROP TABLE &.pst_gone PURGE;
VERIFY;
EXPECT SELECT (SELECT SUM(id) FROM &.pst_second) = 2 AND (SELECT COUNT(note) FROM &.pst_keyed) = 1;

-- step: A restart from the checkpoint, during a transaction
INSERT INTO &.pst_second VALUES (3);
STOP TASK;
INSERT INTO &.pst_second VALUES (4);
COMMIT;
START TASK;
VERIFY;
EXPECT SELECT SUM(id) = 9 FROM &.pst_second;

-- step: Finishing
UPDATE &.pst_keyed SET amount = 0;
COMMIT;
FINISH TASK;
VERIFY;
