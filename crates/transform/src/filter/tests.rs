use penstock_core::{FilterPart, Table};
use penstock_model::DatabaseKind::{self, Mysql, Oracle};

use super::{check, read};
use crate::etl::tests::table;

fn orders() -> Table {
    table(
        "id int NOT NULL, name varchar(20), `day` date, `a``b` int, 1st int, status enum('new','paid'), weight float, \
         price double(8,2), flags bit(8), built year, opens time, made datetime NOT NULL, seen timestamp NULL, \
         body longtext, doc json, twice int AS (id * 2), owner int, \
         CONSTRAINT f FOREIGN KEY (owner) REFERENCES users (id) ON DELETE SET NULL",
    )
}

/// With each column's place in braces, and single blanks.
fn cut(text: &str) -> Result<String, String> {
    let table = orders();
    let filter = read(text, Mysql, &table, &|name| table.column_index(name)).map_err(|it| it.to_string())?;
    let spelt = filter.parts.iter().map(|part| match part {
        FilterPart::Text(text) => text.clone(),
        FilterPart::Column(index) => format!("{{{index}}}"),
    });
    Ok(spelt.collect::<String>().trim().into())
}

#[test]
fn columns_are_told_from_keywords_and_text() {
    for (text, expected) in [
        ("ID>1 and orders.`name`='id'", "{0} > 1 and {1} = 'id'"),
        ("day + INTERVAL id day > DATE '2020-01-01'", "{2} + INTERVAL {0} day > DATE '2020-01-01'"),
        ("EXTRACT(day FROM day) = DAY (day)", "EXTRACT( day FROM {2} ) = DAY( {2} )"),
        ("\u{feff}id > 1 -- one\rand\u{200b}id < 9", "{0} > 1 and {0} < 9"),
        ("`a``b`--1st # name\n/* id */ -- id", "{3} - - {4}"),
        (
            r#"name IN ('it''s \' ;', "id", _latin1 X'61', 1.5e-3)"#,
            r#"{1} IN( 'it''s \' ;' , "id" , _latin1 X'61' , 1.5e-3 )"#,
        ),
        (
            "CAST(id AS CHAR(3) CHARSET latin1) = name COLLATE utf8mb4_bin",
            "CAST( {0} AS CHAR( 3 ) CHARSET latin1 ) = {1} COLLATE utf8mb4_bin",
        ),
        ("CASE WHEN id IS NOT NULL THEN 1 ELSE 0 END", "CASE WHEN {0} IS NOT NULL THEN 1 ELSE 0 END"),
    ] {
        assert_eq!(cut(text).as_deref(), Ok(expected));
    }
}

#[test]
fn what_is_not_a_function_of_the_row_is_refused_in_place() {
    let cases: &[(DatabaseKind, &str, &str)] = &[
        (Mysql, "", "column 1: Expected a column or a value at the end"),
        (Mysql, "WHERE id = 1", "column 1: Leave out the word WHERE"),
        (Mysql, "id IN (SELECT 1)", "column 8: A filter cannot hold a subquery"),
        (Mysql, "名 = 1 AND\n  made > NOW()", "line 2, column 10: A filter cannot use the clock"),
        (Mysql, "made > current_date", "the clock"),
        (Mysql, "id > UNIX_TIMESTAMP()", "the clock"),
        (Mysql, "RAND() < 0.5", "cannot call RAND"),
        (Mysql, "shop.lower(name) = 'a'", "cannot call shop.lower"),
        (Mysql, "`lower`(name) = 'a'", "cannot call lower"),
        (Mysql, "id = @a", "variables"),
        (Mysql, "id = 1; DROP TABLE t", "semicolon"),
        (Mysql, "id = 1 /*!50000 OR 1 */", "would run this comment"),
        (Mysql, "id = 1) OR (1", "column 7: This parenthesis closes nothing"),
        (Mysql, "(id = 1", "column 1: This parenthesis is not closed"),
        (Mysql, "name = ‘a’", "column 8: This is a curly quote"),
        (Mysql, r"name = 'a\'", "quote is not closed"),
        (Mysql, "id = 1 LIMIT 3", "cannot have LIMIT"),
        (Mysql, "id == 1", "column 5: Expected a column or a value here"),
        (Oracle, "ROWNUM < 5", "not ROWNUM"),
        (Oracle, "id = numbers.NEXTVAL", "not NEXTVAL"),
        (Oracle, "made > SYSDATE - 1", "the clock"),
        (Oracle, "made > TO_DATE('10:00', 'HH24:MI')", "YYYY and MM"),
        (Oracle, "id = :1", "variables"),
        (Oracle, "`id` = 1", "Oracle quotes names"),
    ];
    for (source, text, expected) in cases {
        let message = check(text, *source).unwrap_err().to_string();
        assert!(message.contains(expected), "{text}: {message}");
    }
    assert!(check(&"(".repeat(9000), Mysql).unwrap_err().message.contains("nest"));
    assert!(check(&"1".repeat(16_001), Mysql).unwrap_err().message.contains("at most"));
    check(
        r#""Name" || '\' = q'[it's]' AND d > TO_DATE('2020-01', 'yyyy-mm') + INTERVAL '1-2' YEAR(3) TO MONTH"#,
        Oracle,
    )
    .unwrap();
}

#[test]
fn columns_stand_only_where_a_literal_behaves_alike() {
    for text in [
        "status NOT IN ('new', 'paid') OR status IS NULL OR FIND_IN_SET(status, 'a,b')",
        "weight BETWEEN -1 AND 2.5 AND NOT flags AND flags & 4 AND flags = b'101'",
        "built >= 1990 AND built + 0 > 24 AND opens < '09:30' AND HOUR(opens) = 3",
        "made IS NOT NULL AND DATE(made) IS NULL AND seen IS NULL",
    ] {
        cut(text).unwrap();
    }
    for (text, expected) in [
        ("status = 1", "labels"),
        ("status = '1' + 0", "labels"),
        ("1 + status = 'new'", "labels"),
        ("status IN ('new', 2)", "labels"),
        ("weight LIKE '1.1'", "with a number"),
        ("CONCAT(flags) = 'a'", "with a number"),
        ("built = 24", "1901"),
        ("opens < made", "TIME"),
        ("(made) IS NULL", "zero dates"),
        ("UNIX_TIMESTAMP(seen) > 5", "UTC"),
        ("seen BETWEEN 20240101 AND 20250101", "in quotes"),
        ("20240101 < seen", "in quotes"),
        ("price > 1", "roughly"),
        ("body = 'a'", "too large"),
        ("doc IS NULL", "no literal"),
        ("twice = 2", "generated"),
        ("owner = 2", "SET NULL changes it"),
        ("state = 1", "no column state"),
        ("other.id = 1", "its own table"),
    ] {
        let message = cut(text).unwrap_err();
        assert!(message.contains(expected), "{text}: {message}");
    }
}

#[test]
fn no_text_panics() {
    let pieces: Vec<_> =
        "id status q ' \" ` \\ ( ) , . 1 e 0x é ’ -- /* */ IN CAST AS CASE INTERVAL = NOT [ x".split(' ').collect();
    let (table, mut random) = (orders(), fastrand::Rng::with_seed(1));
    for _ in 0..5000 {
        let piece = |_| pieces[random.usize(..pieces.len())].to_owned() + if random.bool() { " " } else { "" };
        let text: String = (0..6).map(piece).collect();
        for source in [Mysql, Oracle] {
            if let Err(mistake) = read(&text, source, &table, &|name| table.column_index(name)) {
                assert!(mistake.column <= text.chars().count() + 1, "{text}");
            }
        }
    }
}
