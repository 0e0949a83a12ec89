//! No text makes a parser of this crate panic. `PENSTOCK_MUTATIONS` sets the number of inputs, for a longer run.

use std::collections::BTreeMap;

use penstock_core::{Charset, Selection};

use super::super::{Source, sequence_key, translate_all};
use super::{TABLES, rules, tables};
use crate::oracle::script::split;
use crate::oracle::{is_about_code, parse_script, side_effect};
use crate::{Dialect, Grants, Origin, interpret, moments, with_hex_literals};

const SCRIPTS: [&str; 3] = [
    include_str!("../../../../../../tests/translation/queries.sql"),
    include_str!("../../../../../../tests/translation/routines.sql"),
    TABLES,
];
const EXPRESSIONS: &str = include_str!("../../../../../../tests/translation/expressions.txt");
const OTHERS: [&str; 6] = [
    "ALTER TABLE emp ADD (x NUMBER(3) DEFAULT 1 CHECK (x > 0)) MODIFY (name NULL) DROP COLUMN pay",
    "CREATE TABLE `t` (a INT UNSIGNED PRIMARY KEY, b ENUM('x', 'y') DEFAULT 'x', KEY k (b(2))) CHARSET = utf8mb4",
    "ALTER TABLE t ADD c DATETIME(3) DEFAULT NOW(3) AFTER a, CHANGE b d TEXT, DROP KEY k /*!50100 , FORCE */",
    "RENAME TABLE t TO u, shop.v TO t",
    "CREATE DEFINER = `a`@`%` TRIGGER g BEFORE INSERT ON t FOR EACH ROW SET NEW.a = x'00'",
    "GRANT SELECT, INSERT ON `shop`.* TO 'a'@'%'",
];
const ODD: [&str; 12] = ["'", "\"", "`", "é", "𝄞", "/*", "\0", ".", "99999999999999999999", "1e-127", "q'", "\n/\n"];

fn mutated(seeds: &[String], random: &mut fastrand::Rng) -> String {
    let pick = |random: &mut fastrand::Rng| -> Vec<&str> {
        seeds[random.usize(..seeds.len())].split_inclusive([' ', '(', ')', ',', ';']).collect()
    };
    let (mut words, other) = (pick(random), pick(random));
    for _ in 0..random.usize(1..4) {
        let (at, from) = (random.usize(..words.len()), random.usize(..other.len()));
        match random.u8(..8) {
            0 => words.insert(at, ODD[random.usize(..ODD.len())]),
            1 => words.truncate(at + 1),
            2 | 3 => words[at] = "",
            4 => _ = words.splice(at..at, other[from..].iter().copied().take(random.usize(1..9))),
            5 => words[at] = words[random.usize(..words.len())],
            _ => words[at] = other[from],
        }
    }
    words.concat()
}

#[test]
fn mutated_statements_cause_no_panic() {
    let expressions = EXPRESSIONS.lines().filter_map(|line| line.split_once(" => "));
    let mut seeds: Vec<_> = expressions.map(|(it, _)| format!("CREATE VIEW v AS SELECT {it} x FROM emp")).collect();
    seeds.extend(SCRIPTS.iter().flat_map(|script| split(script)).map(|piece| piece.text.to_string()));
    seeds.extend(OTHERS.iter().flat_map(|it| [it.to_string(), it.to_string(), it.to_string()]));
    let origin = Origin {
        dialect: Dialect::default(),
        database: "shop".into(),
        server_charset: Charset::default(),
        default_collations: BTreeMap::new(),
        transactional_by_default: true,
        transcoded: false,
        settings: Default::default(),
        zone_is_fixed: false,
        verbatim: true,
    };
    let objects = [penstock_model::DatabaseSelection::whole("shop")];
    let (tables, rules, selection) = (tables(), rules(), Selection::new(&objects));
    let count = std::env::var("PENSTOCK_MUTATIONS").map_or(2000, |it| it.parse().unwrap());
    let mut random = fastrand::Rng::with_seed(count);
    for _ in 0..count {
        let text = mutated(&seeds, &mut random);
        let read = || {
            translate_all(&[Source { owner: "S".into(), text: text.clone() }], &tables, &rules);
            _ = (sequence_key(&text), parse_script(&text), split(&text), side_effect(&text), is_about_code(&text));
            _ = (interpret(&text, &origin, &selection, &Default::default()), moments(&text, origin.dialect));
            _ = (Grants::new([text.as_str()]), with_hex_literals(text.as_bytes()));
        };
        assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(read)).is_ok(), "{text}");
    }
}
