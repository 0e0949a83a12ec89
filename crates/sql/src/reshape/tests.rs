use super::*;

/// `a.t` becomes `b.u`, its `x` becomes `y`, and its `secret` is left out.
fn lookup(name: &TableName, _: Side) -> Reshaping {
    let plain = Reshaping { source: name.clone(), name: TableName::new("b", &name.table), ..Reshaping::default() };
    if name.table != "t" {
        return plain;
    }
    Reshaping {
        name: TableName::new("b", "u"),
        columns: vec![("x".into(), Some("y".into())), ("secret".into(), None)],
        keys_left_out: vec!["by_secret".into()],
        ..plain
    }
}

fn reshaped(sql: &str, lookup: &Lookup<'_>) -> String {
    match statement(sql, &SessionSettings::default(), lookup) {
        Ok(sql) => sql.split_whitespace().collect::<Vec<_>>().join(" "),
        Err(Refusal::NeedsCopy(_)) => "copy".into(),
        Err(Refusal::Unsupported(cause)) => cause,
    }
}

#[test]
fn alterations_follow_the_columns() {
    for (action, expected) in [
        ("ADD z INT AFTER x", "ADD z INT AFTER `y`"),
        ("ADD COLUMN z INT AFTER secret, LOCK=NONE", "ADD COLUMN z INT , LOCK=NONE"),
        ("ADD (secret INT, z INT DEFAULT (X + 1))", "ADD ( z INT DEFAULT (`y` + 1))"),
        ("MODIFY secret TEXT, ALGORITHM=COPY", ""),
        ("DROP secret, DROP COLUMN x, DROP PRIMARY KEY", "DROP COLUMN `y`, DROP PRIMARY KEY"),
        ("CHANGE x z CHAR(3) COMMENT 'x'", "CHANGE `y` z CHAR(3) COMMENT 'x'"),
        ("ADD KEY x (x(3) DESC, z), ADD UNIQUE (z, secret)", "ADD KEY x (`y`(3) DESC, z)"),
        ("ADD PRIMARY KEY (x)", "ADD PRIMARY KEY (`y`)"),
        ("DROP INDEX by_secret, DROP FOREIGN KEY t_ibfk_1", "DROP FOREIGN KEY `u_ibfk_1`"),
        ("ALTER x SET DEFAULT 1, ADD CHECK (secret > x)", "ALTER `y` SET DEFAULT 1"),
        ("ADD FOREIGN KEY (z) REFERENCES `a`.`t` (x)", "ADD FOREIGN KEY (z) REFERENCES `b`.`u` (`y`)"),
        ("PARTITION BY HASH (x) PARTITIONS 2", "PARTITION BY HASH (`y`) PARTITIONS 2"),
        ("DROP PARTITION x, secret", "DROP PARTITION x, secret"),
        ("RENAME TO `a`.`v`", "RENAME TO `b`.`v`"),
    ] {
        let expected = if expected.is_empty() { String::new() } else { format!("ALTER TABLE `b`.`u` {expected}") };
        assert_eq!(reshaped(&format!("ALTER TABLE `a`.`t` {action}"), &lookup), expected);
    }
    for (sql, expected) in [
        ("ALTER TABLE `a`.`t` RENAME COLUMN secret TO open", "copy"),
        ("ALTER TABLE `a`.`t` ADD z INT AS (secret * 2)", "column z depends on secret, which is left out"),
        ("CREATE INDEX x ON `a`.`t` (x)", "CREATE INDEX x ON `b`.`u` (`y`)"),
        ("CREATE INDEX i ON `a`.`t` (secret)", ""),
        ("DROP INDEX by_secret ON `a`.`t`", ""),
        ("RENAME TABLE `a`.`t` TO `a`.`v`", "RENAME TABLE `b`.`u` TO `b`.`v`"),
    ] {
        assert_eq!(reshaped(sql, &lookup), expected);
    }
}

#[test]
fn a_merged_table_gets_its_source_in_every_unique_key_and_the_chosen_charset() {
    let gbk = Charset { name: "gbk".into(), collation: None };
    let merged = |name: &TableName, side| Reshaping {
        lacks_foreign_keys: true,
        source_column: Some("origin".into()),
        charsets: Some((gbk.clone(), vec![("x".into(), gbk.clone())])),
        ..lookup(name, side)
    };
    let create = "CREATE TABLE `a`.`t` (`id` int NOT NULL, `secret` text, `x` char(3) COLLATE latin1_bin DEFAULT 'a', \
        PRIMARY KEY (`id`), UNIQUE KEY `x` (`x`), CONSTRAINT `f` FOREIGN KEY (`id`) REFERENCES `a`.`p` (`id`)) \
        ENGINE=InnoDB DEFAULT CHARSET=latin1 /*!50100 PARTITION BY KEY (x) */";
    assert_eq!(
        reshaped(create, &merged),
        "CREATE TABLE `b`.`u` (`id` int NOT NULL, `y` char(3) CHARACTER SET gbk DEFAULT 'a', PRIMARY KEY \
         (`id`,`origin`), UNIQUE KEY `x` (`y`,`origin`), KEY `origin` (`origin`) ) DEFAULT CHARACTER SET gbk \
         ENGINE=InnoDB /*!50100 PARTITION BY KEY (`y`) */"
    );
    assert_eq!(optional_columns(create).unwrap()[0], ("id".into(), "`id` int  NULL".into()));
}

#[test]
fn no_cut_of_a_statement_causes_a_panic() {
    let alter = "ALTER TABLE `a`.`t` ADD (x INT AS (x), KEY (x)), CHANGE x x INT REFERENCES `a`.`t` (x) AFTER x";
    let create = "CREATE TABLE `a`.`t` (x INT, CONSTRAINT c CHECK (x), UNIQUE (x)) PARTITION BY KEY (x)";
    for sql in [alter, create, "DROP INDEX `a`.`t`"] {
        assert!((0..=sql.len()).map(|end| reshaped(&sql[..end], &lookup)).any(|it| it.contains("`b`.`u`")));
    }
}
