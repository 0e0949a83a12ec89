-- The rows of a store in the format of 0.1.0, whose only migration was the first. Never change them.

CREATE TABLE _sqlx_migrations (
    version BIGINT PRIMARY KEY, description TEXT NOT NULL, installed_on TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP,
    success BOOLEAN NOT NULL, checksum BLOB NOT NULL, execution_time BIGINT NOT NULL
);
INSERT INTO _sqlx_migrations (version, description, success, checksum, execution_time) VALUES (
    1, 'tasks and connections', TRUE,
    x'542f0ec1673780dfe3286699c394e3e0b8c83e66a146396c8aa6599566713f9a5df90c6474adf57c0fbd9dca764e53eb', 0
);

INSERT INTO tasks VALUES (
    'old', 1798000000000, '"paused"',
    '{"connections":{"name":"shop","source":
      {"kind":"mysql","polardbx":false,"host":"127.0.0.1","port":"3306","user":"sync",
      "password":{"stored":{"account":"mysql://sync@127.0.0.1:3306","connection":null}},
      "tls":{"mode":"preferred","ca_file":null,"cert_file":null,"key_file":null},"instance":null,"driver":"auto"},
      "destination":
      {"kind":"mysql","polardbx":false,"host":"127.0.0.1","port":"3307","user":"sync",
      "password":{"stored":{"account":"mysql://sync@127.0.0.1:3307","connection":null}},
      "tls":{"mode":"preferred","ca_file":null,"cert_file":null,"key_file":null},"instance":null,"driver":"auto"}},
      "objects":{"phases":["schema","full","incremental"],"existing_tables":"report",
      "selection":[{"database":"shop","tables":[{"name":"orders"}]}]},
      "mapping":{"name_case":"keep","column_types":[],"scan_values":false},
      "settings":{"connection_minutes":"720","other_minutes":"10","environment":"production",
      "consistency":"transaction","meta_database":"penstock_meta",
      "tuning":{"chunk_rows":50000,"copy_workers":4,"change_log_mb":10240},
      "mining":{"archived_logs_only":false,"heartbeat":false,"start":"now","start_scn":"","start_time":""},
      "polardbx":{}},"ddl":[{"id":"view shop.totals","skip":true}]}',
    x'01010101010101010101010101010101010101010101010101d7066c20e5f6f7d262fd5350b85e9156fa5d07f3',
    x'01020202020202020202020202020202020202020202020202aeded352b7349ff942b672e061cec686778b',
    '"precheck"',
    '{"planned":["table-keys"],"findings":[{"check":"table-keys","outcome":"alert","found":"1 table has no key.",
      "details":["shop.orders"],"remedy":"Add one.","sql":null,"risk":"Slow."}],"ended_at_ms":1798000001000}',
    '["table-keys"]', NULL
);

INSERT INTO progress VALUES (
    'old',
    '{"stage":"stream","tables":[{"database":"shop","table":"orders","stage":"ready","rows_estimated":90,
      "rows_copied":100,"inserts":3,"updates":2,"deletes":1,"conflicts":0,"rows_kept":0}],"rows_per_second":0.0,
      "lag_ms":null,"backlog_bytes":0,"retry":null,"needed_logs":null,"values_rounded":0,
      "ddl":{"created":0,"stored":0,"items":[]}}'
);

INSERT INTO events VALUES (1, 'old', '{"at_ms":1798000002000,"level":"info","message":"Paused."}');

INSERT INTO connections VALUES (
    1, 'primary',
    '{"kind":"mysql","polardbx":false,"host":"127.0.0.1","port":"3306","user":"sync",
      "password":{"stored":{"account":"mysql://sync@127.0.0.1:3306","connection":null}},
      "tls":{"mode":"preferred","ca_file":null,"cert_file":null,"key_file":null},"instance":null,"driver":"auto"}',
    x'01030303030303030303030303030303030303030303030303e2742476ee8d04b482aacbb723540f2c7ef5e70a'
);
