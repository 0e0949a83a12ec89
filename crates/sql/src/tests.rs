use std::collections::BTreeMap;

use penstock_core::{
    Catalog, Charset, ColumnType, Indexes, SchemaChange, SchemaChangeKind, Selection, Table, TableName,
};

use crate::{CreateStatement, Dialect, Grants, Interpretation, Origin, SyntaxError, describe, interpret};

const MARIADB: Dialect = Dialect {
    mariadb: true,
    version: 101_106,
    lower_case_names: false,
    ansi_quotes: false,
    no_backslash_escapes: false,
    real_as_float: false,
};

/// Follows statements that run in the wholly selected database `shop`.
struct History(Catalog);

impl History {
    fn after(statements: &[&str]) -> Self {
        let latin1 = Charset { name: "latin1".into(), collation: None };
        let mut history = Self(Catalog { databases: BTreeMap::from([("shop".into(), latin1)]), ..Catalog::default() });
        for statement in statements {
            history.run(statement);
        }
        history
    }

    fn read(&self, text: &str) -> Result<Interpretation, SyntaxError> {
        let origin = Origin {
            dialect: MARIADB,
            database: "shop".into(),
            server_charset: Charset::default(),
            default_collations: BTreeMap::from([("big5".into(), "big5_chinese_ci".into())]),
            transactional_by_default: true,
            transcoded: false,
            settings: Default::default(),
            zone_is_fixed: false,
            verbatim: true,
        };
        let objects = [penstock_model::DatabaseSelection::whole("shop")];
        interpret(text, &origin, &Selection::new(&objects), &self.0)
    }

    fn run(&mut self, text: &str) -> SchemaChange {
        let Ok(Interpretation::Change(change)) = self.read(text) else { panic!("{text}: {:?}", self.read(text)) };
        self.0.apply(&change);
        *change
    }

    fn table(&self, name: &str) -> &Table {
        self.0.layout(&TableName::new("shop", name)).unwrap()
    }

    fn columns(&self, name: &str) -> String {
        self.table(name).columns.iter().map(|column| column.name.as_str()).collect::<Vec<_>>().join(" ")
    }
}

#[test]
fn columns_move_as_the_server_moves_them() {
    let mut history = History::after(&["CREATE TABLE t (id INT KEY, a INT, b INT, c INT)"]);
    for (alteration, columns) in [
        ("MODIFY c INT FIRST, MODIFY a INT AFTER b", "c id b a"),
        ("CHANGE a b INT, CHANGE b a INT", "c id a b"),
        ("DROP c, ADD d INT DEFAULT 4 AFTER id", "id d a b"),
        ("ADD e INT AFTER renamed, CHANGE d renamed INT", "id renamed e a b"),
        ("WAIT 5 ADD COLUMN IF NOT EXISTS A INT, ADD (x INT, y INT), DROP IF EXISTS nope", "id renamed e a b x y"),
        ("ADD z INT AFTER x, MODIFY x INT AFTER y", "id renamed e a b z y x"),
        ("RENAME COLUMN ID TO k, DROP x, DROP z, DROP COLUMN y, COMMENT 'a, b' ENGINE MyISAM", "k renamed e a b"),
    ] {
        history.run(&format!("ALTER TABLE t {alteration}"));
        assert_eq!(history.columns("t"), columns, "{alteration}");
    }
    assert_eq!(history.table("t").identity_columns(), Some(vec![0]));
    assert!(!history.table("t").transactional);
}

#[test]
fn comments_are_code_only_for_versions_that_run_them() {
    let mut history = History::after(&["/*!50100 CREATE TABLE t (a INT) */"]);
    history
        .run("/* drop table t; */ ALTER TABLE`t`-- why\n ADD b INT /*!50100 UNSIGNED */ /*!99999 , ADD c INT */ # end");
    assert_eq!(history.columns("t"), "a b");
    assert_eq!(history.table("t").columns[1].kind, ColumnType::Integer { bytes: 4, unsigned: true });
}

#[test]
fn text_columns_take_the_nearest_character_set() {
    let mut history = History::after(&[
        "CREATE TABLE t (a TEXT, b CHAR(2) COLLATE gbk_bin, c NCHAR(2), d CHAR(2) CHARSET binary, e JSON)",
        "ALTER TABLE t ADD f TEXT, DEFAULT CHARSET = utf8",
    ]);
    let charsets = |history: &History| {
        history.table("t").columns.iter().map(|it| it.charset_name().unwrap_or("-")).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(charsets(&history), "latin1 gbk utf8mb3 - utf8mb4 utf8mb3");
    history.run("ALTER TABLE t CONVERT TO CHARACTER SET big5");
    assert_eq!(charsets(&history), "big5 big5 big5 - big5 big5");
}

#[test]
fn unnamed_keys_can_be_dropped_by_the_names_that_the_server_gave_them() {
    let mut history = History::after(&[
        "CREATE TABLE p (id INT PRIMARY KEY)",
        "CREATE TABLE c (a INT NOT NULL, KEY (a), UNIQUE (a), FOREIGN KEY (a) REFERENCES p (id) ON DELETE CASCADE)",
        "RENAME TABLE c TO child, p TO parent",
        "ALTER TABLE parent CHANGE id k INT",
    ]);
    let key = &history.table("child").foreign_keys[0];
    assert_eq!((key.parent.table.as_str(), key.parent_columns[0].as_str(), key.cascades()), ("parent", "k", true));
    assert!(history.table("child").identity().is_some());
    history.run("ALTER TABLE child DROP FOREIGN KEY child_ibfk_1, DROP INDEX a_2");
    assert!(history.table("child").identity().is_none() && history.table("child").foreign_keys.is_empty());
}

#[test]
fn statements_are_qualified_and_made_transactional() {
    let mut history = History::after(&["CREATE TABLE a (id INT)"]);
    for (logged, run) in [
        (
            "CREATE TABLE b (id INT) ENGINE=MyISAM START TRANSACTION",
            "CREATE TABLE `shop`.`b` (id INT) DEFAULT CHARACTER SET `latin1`  ENGINE=InnoDB",
        ),
        ("SET STATEMENT lock_wait_timeout=3 FOR CREATE INDEX i ON b (id)", "CREATE INDEX i ON `shop`.`b` (id)"),
        (
            "ALTER TABLE b ADD s TEXT CHARSET big5 NULL, CHARSET big5",
            "ALTER TABLE `shop`.`b` ADD s TEXT CHARSET big5 COLLATE big5_chinese_ci NULL, CHARSET big5 COLLATE big5_chinese_ci",
        ),
        ("DROP TABLE other.x, `b`, missing /* generated by server */", "DROP TABLE IF EXISTS `shop`.`b`"),
        ("RENAME TABLE other.x TO other.y, a TO c", "RENAME TABLE `shop`.`a` TO `shop`.`c`"),
    ] {
        assert_eq!(history.run(logged).statement.unwrap().sql, run);
    }
}

#[test]
fn what_cannot_be_replayed_asks_for_a_copy() {
    for (statement, kind) in [
        ("ALTER TABLE a ADD u CHAR(36) DEFAULT (UUID())", SchemaChangeKind::Recopy),
        ("ALTER TABLE a ADD n INT AUTO_INCREMENT PRIMARY KEY", SchemaChangeKind::Recopy),
        ("ALTER TABLE a MODIFY d TIMESTAMP NULL", SchemaChangeKind::Recopy),
        ("ALTER TABLE a EXCHANGE PARTITION p WITH TABLE other.x", SchemaChangeKind::Recopy),
        ("ALTER IGNORE TABLE a ADD UNIQUE (d)", SchemaChangeKind::Recopy),
        ("RENAME TABLE other.x TO c", SchemaChangeKind::Recopy),
        ("CREATE TABLE c LIKE other.x", SchemaChangeKind::Recopy),
        ("CREATE TABLE c AS SELECT 1", SchemaChangeKind::Recopy),
        ("RENAME TABLE a TO other.x, b TO a, other.x TO b", SchemaChangeKind::Swap),
        ("ALTER TABLE a EXCHANGE PARTITION p WITH TABLE b", SchemaChangeKind::Swap),
        ("ALTER TABLE a ADD n DATETIME DEFAULT NOW()", SchemaChangeKind::Define),
        ("CREATE ALGORITHM=UNDEFINED DEFINER=`a`@`b` VIEW v AS SELECT 1", SchemaChangeKind::Objects),
    ] {
        let mut history = History::after(&["CREATE TABLE a (d DATETIME)", "CREATE TABLE b (D datetime(0))"]);
        assert_eq!(history.run(statement).kind, kind, "{statement}");
    }
}

#[test]
fn only_statements_about_selected_tables_can_stop_a_task() {
    let history = History::after(&["CREATE TABLE a (id INT)"]);
    for unrelated in [
        "ALTER TABLE other.x FROBNICATE",
        "DROP TEMPORARY TABLE a",
        "CREATE USER u",
        "REPLACE INTO other.sums SELECT COUNT(*) FROM a",
        "ANALYZE TABLE a",
    ] {
        assert_eq!(history.read(unrelated), Ok(Interpretation::Unrelated), "{unrelated}");
    }
    assert!(history.read("ALTER TABLE a FROBNICATE").is_err());
    assert!(history.read("CREATE TABLE m (id INT) ENGINE = MERGE UNION (a)").is_err());
    assert!(history.read("ALTER TABLE a ADD SYSTEM VERSIONING").is_err());
    assert_eq!(history.read("UPDATE a SET id = 1"), Ok(Interpretation::RowsByStatement));
}

#[test]
fn no_cut_of_a_statement_panics_or_hangs() {
    let history = History::after(&["CREATE TABLE t (a INT, b INT)"]);
    let statements = [
        "CREATE TABLE n (é ENUM('a\\'', \"b\") DEFAULT (1), CONSTRAINT f FOREIGN KEY (é) REFERENCES t (a) ON DELETE SET NULL, \
         KEY ((a + 1) DESC)) /*!50100 ENGINE=Aria PARTITION BY KEY (é) (PARTITION p ENGINE = Aria) */",
        "ALTER TABLE t CHANGE a c INT AFTER b, ADD (d INT), RENAME KEY x TO y, DROP KEY z, CONVERT TO CHARSET gbk, RENAME u",
    ];
    for statement in statements {
        for (cut, character) in statement.char_indices() {
            let _ = history.read(&statement[..cut]);
            let _ = history.read(&[&statement[..cut], &statement[cut + character.len_utf8()..]].concat());
        }
        assert!(matches!(history.read(statement), Ok(Interpretation::Change(_))), "{statement}");
    }
}

#[test]
fn a_definition_is_created_without_what_can_wait() {
    let shown = "CREATE TABLE `t` (\n  `id` int AUTO_INCREMENT,\n  `s` text /*M!100301 COMPRESSED*/,\n  PRIMARY KEY (`s`(3)),\n  \
        UNIQUE KEY `u` (`s`(5)),\n  KEY `i` (`id`),\n  KEY `j` (`s`(2)) /*!80000 INVISIBLE */,\n  \
        CONSTRAINT `f` FOREIGN KEY (`id`) REFERENCES `p` (`id`),\n  CONSTRAINT `c` CHECK (`id` in (1,2))\n\
        ) ENGINE=Aria AUTO_INCREMENT=7 DEFAULT CHARSET=latin1 PAGE_CHECKSUM=1";
    let name = TableName::new("shop", "t");
    let definition = describe(&name, shown, MARIADB, &BTreeMap::new()).unwrap();
    assert_eq!(
        definition.create,
        describe(&name, &shown.replace(" AUTO_INCREMENT=7", ""), MARIADB, &BTreeMap::new()).unwrap().create
    );
    let create = CreateStatement::new(&definition).unwrap();
    assert_eq!(
        create.render(Indexes::Essential).trim(),
        "CREATE TABLE `shop`.`t` (\n  `id` int AUTO_INCREMENT,\n  `s` text /*M!100301 COMPRESSED*/,\n  PRIMARY KEY (`s`(3)),\n  \
         KEY `i` (`id`),\n  CONSTRAINT `c` CHECK (`id` in (1,2))\n) AUTO_INCREMENT=7 ENGINE=InnoDB DEFAULT CHARSET=latin1"
    );
    let later: Vec<_> = create.indexes(Indexes::NonUnique).map(|(_, clause)| clause).collect();
    assert_eq!(later, ["KEY `j` (`s`(2)) /*!80000 INVISIBLE */"]);
}

#[test]
fn grants_follow_levels_patterns_and_partial_revokes() {
    let grants = Grants::new([
        "GRANT RELOAD, INSERT, REPLICATION SLAVE ON *.* TO `u`@`%` IDENTIFIED BY PASSWORD '*A'",
        "REVOKE INSERT ON `mysql`.* FROM `u`@`%`",
        "GRANT ALL PRIVILEGES ON `shop\\_%`.* TO `u`@`%`",
        "GRANT SELECT (`a`), UPDATE ON `hr`.`staff` TO `u`@`%`",
        "GRANT `reader`@`%` TO `u`@`%`",
    ]);
    assert!(grants.allow("REPLICATION SLAVE", None, None) && !grants.allow("SELECT", None, None));
    assert!(grants.allow("INSERT", Some("hr"), None) && !grants.allow("INSERT", Some("mysql"), None));
    assert!(grants.allow("DROP", Some("shop_eu"), Some("t")) && !grants.allow("DROP", Some("shopxeu"), None));
    assert!(grants.allow("UPDATE", Some("hr"), Some("staff")) && !grants.allow("UPDATE", Some("hr"), None));
    assert!(!grants.allow("SELECT", Some("hr"), Some("staff")));
}
