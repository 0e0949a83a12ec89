use fastrand::Rng;
use penstock_core::{DateTime, DestinationTraits, Value as Core};
use penstock_model::{ColumnOverride, Problem, TaskDefinition};
use penstock_sql::oracle::{KeyKind, KeySchema, Organization};

use super::*;
use crate::connection::Cell;
use crate::mapper::Mapper;
use crate::sql_redo::Literal;
use crate::value::from_literal;

/// `S.T` with one column, `C`. `choice` is an override: a type, `round` or both.
fn table(data_type: &str, choice: &str, is_key: bool) -> SourceTable {
    let layout = Layout::from_script(&format!("CREATE TABLE t (c {data_type})")).unwrap();
    let column = ColumnSchema {
        name: "C".into(),
        data_type: layout.columns()[0].data_type.clone().unwrap(),
        nullable: !is_key,
        expression: None,
        is_virtual: false,
        is_identity: false,
        invisible: false,
        stored_at: Some(1),
        collation: None,
        comment: None,
        not_null: None,
    };
    let key = KeySchema { name: "K".into(), kind: KeyKind::Primary, columns: vec!["C".into()], holds: true };
    let schema = TableSchema {
        columns: vec![column],
        stored_columns: Some(1),
        keys: Vec::from_iter(is_key.then_some(key)),
        ..TableSchema::bare("S", "T", Organization::Heap)
    };
    let (source, destination) = ("oracle://u:p@h/s".parse().unwrap(), "mysql://u:p@h".parse().unwrap());
    let mut task = TaskDefinition::new("t".into(), source, destination, Vec::new());
    task.oracle.column_types.push(ColumnOverride {
        database: "S".into(),
        table: "T".into(),
        column: "C".into(),
        destination_type: Some(choice.replace("round", "")).filter(|it| !it.is_empty()),
        round: choice.contains("round"),
    });
    let traits = DestinationTraits { exact_collation: Some("utf8mb4_0900_bin".into()), ..DestinationTraits::default() };
    SourceTable::of(&Mapper::new(&task, traits).define(&schema, &Objects::default()).unwrap().layout).unwrap()
}

/// The value through the copy and through the redo, which must agree, and whether it was rounded.
fn converted(table: &SourceTable, text: &str) -> Result<(Core, bool)> {
    let data_type = &table.schema.columns[0].data_type;
    let (cell, literal) = match data_type {
        DataType::BinaryFloat => (Cell::Float(text.parse().unwrap()), Literal::Text(text.into())),
        DataType::BinaryDouble => (Cell::Double(text.parse().unwrap()), Literal::Text(text.into())),
        DataType::Raw { .. } => (Cell::Bytes(hex::decode(text).unwrap()), Literal::Hex(text.into())),
        DataType::Date | DataType::Timestamp { .. } => {
            (Cell::Text(text.into()), Literal::Moment { text: text.into(), is_plain: true })
        }
        DataType::YearToMonth { .. } => (Cell::Text(text.into()), Literal::YearToMonth(text.into())),
        DataType::DayToSecond { .. } => (Cell::Text(text.into()), Literal::DayToSecond(text.into())),
        _ => (Cell::Text(text.into()), Literal::Text(text.into())),
    };
    let (address, mut counts) = ("AAAWExAAHAAAAVLAAA", (0, 0));
    let copied = table.read(Fields(vec![cell, Cell::Text(address.into())]), &mut counts.0);
    let image = vec![from_literal(literal, data_type).unwrap()];
    assert_eq!(copied, table.convert(image, RowId::parse(address).unwrap(), &mut counts.1), "{data_type} {text}");
    assert_eq!(counts.0, counts.1);
    Ok((copied?.remove(0), counts.0 > 0))
}

fn text(text: &str) -> Core {
    Core::Text(text.into())
}

fn moment((year, month, day): (u16, u8, u8), (hour, minute, second): (u8, u8, u8), microsecond: u32) -> Core {
    Core::DateTime(DateTime { year, month, day, hour, minute, second, microsecond })
}

#[test]
fn values_arrive_as_the_destination_stores_them() {
    const ZONED: &str = "TIMESTAMP(3) WITH TIME ZONE";
    for (data_type, choice, value, wanted) in [
        ("NUMBER(18)", "", "-999999999999999999", Core::Int(-999_999_999_999_999_999)),
        ("NUMBER", "BIGINT UNSIGNED", "18446744073709551615", Core::Unsigned(u64::MAX)),
        ("NUMBER(5,2)", "", "-.5", Core::Decimal("-0.50".into())),
        ("NUMBER(2,4)", "", "0", Core::Decimal("0.0000".into())),
        ("NUMBER(20)", "", "1E+19", Core::Decimal("10000000000000000000".into())),
        ("NUMBER", "DOUBLE", "0.30000000000000004", Core::Double(0.1 + 0.2)),
        ("NUMBER", "VARCHAR(9)", ".250", text("0.25")),
        ("BINARY_FLOAT", "", "1.00000001E-001", Core::Float(0.1)),
        ("BINARY_FLOAT", "DOUBLE", "1.00000001E-001", Core::Double(0.1f32.into())),
        ("BINARY_DOUBLE", "", "-0", Core::Double(0.0)),
        ("BINARY_DOUBLE", "VARCHAR(24)", "-Inf", text("-Inf")),
        ("BINARY_DOUBLE", "VARCHAR(24)", "-2.2250738585072014E-308", text("-2.2250738585072014e-308")),
        ("CHAR(4)", "", " a\t ", text(" a\t")),
        ("CHAR(2)", "", "  ", text("")),
        ("VARCHAR2(9)", "VARCHAR(2)", "é ", text("é ")),
        ("VARCHAR2(9)", "VARBINARY(2)", "é", Core::Binary("é".into())),
        ("RAW(2)", "", "00ff", Core::Binary(vec![0, 255])),
        ("DATE", "", " 0001-01-01 00:00:00", moment((1, 1, 1), (0, 0, 0), 0)),
        ("DATE", "VARCHAR(20)", "-4712-01-01 00:00:00", text("-4712-01-01 00:00:00")),
        (ZONED, "", "2032-03-01 01:00:00.250000000 +05:45", moment((2032, 2, 29), (19, 15, 0), 250_000)),
        (ZONED, "", "2031-12-31 23:59:59.000000000 -00:30", moment((2032, 1, 1), (0, 29, 59), 0)),
        (ZONED, "", "1582-10-15 00:00:00.000000000 +01:00", moment((1582, 10, 4), (23, 0, 0), 0)),
        (ZONED, "VARCHAR(31)", "2031-05-09 14:07:33.2 -03:30", text("2031-05-09 14:07:33.200 -03:30")),
        (
            "TIMESTAMP(0) WITH LOCAL TIME ZONE",
            "VARCHAR(27)",
            "2031-05-09 14:07:33.",
            text("2031-05-09 14:07:33 +00:00"),
        ),
        ("INTERVAL YEAR(3) TO MONTH", "", "-000000002-11", text("-002-11")),
        ("INTERVAL DAY TO SECOND(3)", "", "+0004 23:00:05.750000000", text("+04 23:00:05.750")),
        ("INTERVAL DAY(0) TO SECOND(0)", "", "-0 00:00:00", text("+0 00:00:00")),
    ] {
        assert_eq!(converted(&table(data_type, choice, false), value), Ok((wanted, false)), "{data_type} {value}");
    }
}

#[test]
fn a_value_without_an_equal_names_a_type_that_holds_it() {
    for (data_type, choice, value, holder) in [
        ("NUMBER", "", "7E+35", "DECIMAL(65,29)"),
        ("NUMBER", "round", "7E+70", "VARCHAR(172)"),
        ("NUMBER", "", "7E-31", "VARCHAR(172)"),
        ("NUMBER", "TINYINT round", "127.5", "DECIMAL(65,30)"),
        ("NUMBER", "INT UNSIGNED", "-77", "DECIMAL(65,30)"),
        ("NUMBER", "DOUBLE", "9007199254740993", "DECIMAL(65,30)"),
        ("BINARY_FLOAT", "", "Nan", "VARCHAR(24)"),
        ("VARCHAR2(9)", "VARCHAR(2)", "xyz", "VARCHAR(9)"),
        ("CLOB", "VARBINARY(3)", "éé", "LONGTEXT"),
        ("RAW(9)", "VARBINARY(1)", "00ff", "LONGBLOB"),
        ("DATE", "round", "-0044-03-15 00:00:00", "VARCHAR(20)"),
        ("DATE", "", "0000-01-01 00:00:00", "VARCHAR(20)"),
        ("DATE", "", "1500-02-29 00:00:00", "VARCHAR(20)"),
        ("DATE", "DATE", "2031-05-09 00:00:01", "DATETIME"),
        ("TIMESTAMP(9)", "", "2031-05-09 00:00:00.000000001", "VARCHAR(30)"),
        ("TIMESTAMP WITH TIME ZONE", "", "9999-12-31 23:00:00.0 -02:00", "VARCHAR(34)"),
        ("TIMESTAMP WITH TIME ZONE", "", "1500-03-01 00:00:00.0 +02:00", "VARCHAR(34)"),
    ] {
        let Problem { code, message, remedy } = converted(&table(data_type, choice, false), value).unwrap_err().into();
        assert_eq!(code, "value-does-not-fit");
        assert!(message.contains("S.T.C") && message.contains(&format!("; {holder} would")), "{message}");
        assert!(!message.contains(value) && remedy.contains(holder), "{message} {remedy}");
        assert!(converted(&table(data_type, holder, false), value).is_ok(), "{data_type} {value}");
    }
}

#[test]
fn rounding_is_counted() {
    for (data_type, choice, value, wanted) in [
        ("NUMBER", "DECIMAL(4,2) round", "-9.995", Core::Decimal("-10.00".into())),
        ("NUMBER", "DECIMAL(4,2) round", "-0.004", Core::Decimal("0.00".into())),
        ("NUMBER", "INT UNSIGNED round", "-0.4", Core::Unsigned(0)),
        ("NUMBER", "DOUBLE round", "9007199254740993", Core::Double(9_007_199_254_740_992.0)),
        ("DATE", "DATE round", "2031-05-09 23:59:59", moment((2031, 5, 9), (0, 0, 0), 0)),
        ("TIMESTAMP(9)", "round", "9999-12-31 23:59:59.999999999", moment((9999, 12, 31), (23, 59, 59), 999_999)),
    ] {
        assert_eq!(converted(&table(data_type, choice, false), value), Ok((wanted, true)), "{data_type} {value}");
    }
}

#[test]
fn what_is_not_logged_stays_so() {
    let converted = table("DATE", "", false).convert(vec![Value::Unlogged], None, &mut 0);
    assert_eq!(converted, Ok(vec![Core::Unlogged, Core::Unlogged]));
}

#[test]
fn keys_are_found_again() {
    const DAY: &str = "'2031-05-09 14:07:33', 'SYYYY-MM-DD HH24:MI:SS'";
    for (data_type, choice, value, wanted) in [
        ("NUMBER", "", "-1.5", "-1.5"),
        ("FLOAT(20)", "", "0.001", "0.001"),
        ("BINARY_FLOAT", "", "0.1", "TO_BINARY_FLOAT('1E-1')"),
        ("CHAR(3)", "", "   ", "' '"),
        ("CHAR(3 CHAR)", "", "é  ", "CAST(TO_CHAR(UNISTR('\\00E9')) AS CHAR(3 CHAR))"),
        ("VARCHAR2(9)", "VARBINARY(9)", "it's ", "'it''s '"),
        ("NVARCHAR2(9)", "", "a\\'😀", "UNISTR('a\\005C\\0027\\D83D\\DE00')"),
        ("RAW(2)", "", "00ff", "HEXTORAW('00FF')"),
        ("DATE", "", "2031-05-09 14:07:33", &format!("TO_DATE({DAY})")),
        ("TIMESTAMP(0) WITH LOCAL TIME ZONE", "VARCHAR(40)", "2031-05-09 14:07:33", &format!("TO_TIMESTAMP({DAY})")),
        ("INTERVAL YEAR TO MONTH", "", "-2-11", "TO_YMINTERVAL('-02-11')"),
    ] {
        let table = table(data_type, choice, true);
        assert_eq!(table.key_literal(0, &converted(&table, value).unwrap().0).as_deref(), Ok(wanted));
        assert_eq!(table.key_columns(), ["t.\"C\""]);
    }
    let keyless = table("DATE", "", false);
    assert_eq!(keyless.key_columns(), ["t.ROWID"]);
    assert_eq!(keyless.key_literal(0, &text("AAAWExAAHAAAAVLAAA")).unwrap(), "CHARTOROWID('AAAWExAAHAAAAVLAAA')");
}

#[test]
fn rounding_agrees_with_integer_arithmetic() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..100 {
        let (scale, dropped) = (rng.u32(..10), rng.u32(..10));
        let precision = scale + rng.u32(1..10);
        let table = table("NUMBER", &format!("DECIMAL({precision},{scale}) round"), false);
        for _ in 0..50 {
            let digits: String =
                (0..rng.usize(1..25)).map(|_| rng.choice(['0', '4', '5', '9', '9']).unwrap()).collect();
            let (size, unit, sign) =
                (digits.parse::<u128>().unwrap(), 10u128.pow(dropped), rng.choice(["", "-"]).unwrap());
            let kept = (size + unit / 2) / unit;
            let mut wanted = format!("{}{kept:0width$}", if kept == 0 { "" } else { sign }, width = scale as usize + 1);
            if scale > 0 {
                wanted.insert(wanted.len() - scale as usize, '.');
            }
            let found = converted(&table, &format!("{sign}{digits}E-{}", scale + dropped)).ok();
            assert_eq!(found, (kept < 10u128.pow(precision)).then_some((Core::Decimal(wanted), size % unit != 0)));
        }
    }
}

#[test]
fn utc_agrees_with_a_calendar_library() {
    let (table, mut rng) = (table("TIMESTAMP(0) WITH TIME ZONE", "", false), Rng::with_seed(2));
    for _ in 0..5000 {
        let utc = jiff::Timestamp::from_second(rng.i64(-12_000_000_000..250_000_000_000)).unwrap();
        let offset = jiff::tz::Offset::from_seconds(rng.i32(-48..=56) * 900).unwrap();
        let local = utc.to_zoned(offset.to_time_zone()).strftime("%Y-%m-%d %H:%M:%S %:z").to_string();
        let Ok((Core::DateTime(DateTime { year, month, day, hour, minute, second, .. }), _)) =
            converted(&table, &local)
        else {
            panic!("{local}")
        };
        assert_eq!(format!("{year}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}Z"), utc.to_string());
    }
}

/// The fixture is never written again: it stands for the descriptions in users' checkpoints.
#[test]
fn a_description_of_format_1_opens() {
    let table = SourceTable::of(&serde_json::from_str(include_str!("../../fixtures/layout-1.json")).unwrap()).unwrap();
    let names: Vec<_> = (0..4).filter_map(|at| Some(table.source_column(at)?.name.as_str())).collect();
    assert_eq!((names, &table.identity[..]), (vec!["ID", "NAME", "MADE", "BODY"], &[0][..]));
    table.layout().unwrap();
}
