use penstock_core::{Origin, Value};

use super::{CONTEXT, bind, run, sample, text};
use crate::etl::charset::Codec;

fn value(expression: &str) -> Result<String, String> {
    Ok(run(&format!("e_set(`x`, {expression})"))?.unwrap().pop().unwrap())
}

/// Each line is an expression, `→`, and its value or a part of its error.
const CASES: &str = r#"
    1 + 2 * 3 - -4 % 3 → 8
    op_div_true(-7, 2) → -3
    op_sum(id, 1, 2) + op_sub(1, 2) + op_mul(2, 3) + op_mod(7, 4) → 18
    op_add(0.1 + 0.2, ' ', price * 3, ' ', price / 4, ' ', 1.0 / 3) → 0.3 59.70 4.975 0.333333333333333333333333333333
    99999999999999999999.000000001 + 1 → 100000000000000000000.000000001
    op_round(price * 0.075, 2) → 1.49
    op_add(op_round(-2.5), ' ', op_round(1250, -2), ' ', op_round(weight, 3)) → -3 1300 1.100
    (id > 5 ? 1 : 0.5) / 2 == 0.5 → 1
    big - 1 → 18446744073709551614
    big + 1 → a number overflows
    id / (id - 7) → cannot set x in line 1: a number is divided by zero
    1 / 0 → column 12: This cannot be worked out
    weight == 1.1 && id == '7' && made > '2024-01-31' && name != 'zoë straße' → 1
    name > 5 → a text is not a number
    made > 5 → cannot compare a date with a number
    gone + 1 → NULL
    op_add(name, gone) → NULL
    op_eq(gone, null) → use op_is_null
    op_or(gone > 1, id > 1) && !op_and(gone > 1, id > 9) → 1
    op_not(gone > 1) → NULL
    op_is_null(gone) && op_is_not_null(id) && is_string_value(name) && !is_string_value(id) → 1
    op_coalesce(gone, price, 1) → 19.90
    op_in(id, json_array('["0", "7"]')) && op_in(price, [-1, 19.9]) && !op_in(state, json_array('["new"]')) → 1
    op_in(id, json_array('{}')) → json_array takes a list
    id > 1 ? 'a' : 2 → Both results must be of one type
    name + '-' + id → Zoë Straße-7
    name * 2 → cast_string_to_long
    op_add(state, '/', tags, '/', old) → paid/a,c/é€
    str_format("{}.{}: {}", __DB__, __TB__, made) → shop.orders: 2024-01-31 15:04:05
    str_format('{}', 1, 2) → one value for each
    str_replace('a.b.c', '.', '--', 1) + str_replace('a.b.c', '.', '', -1) → a--b.cabc
    str_strip('xxaxyx', 'xy') + str_strip(' \t\u0062\n') + '\ud83d\ude00' → ab😀
    str_upper(name) + str_lower('ÉA') → ZOË STRAßEéa
    str_format('{} {} {}', str_count('aaaa', 'aa'), str_find(name, 'S'), str_find(name, 'x')) → 2 4 -1
    str_mask(name, 1, 4, '#') + str_mask('ab', 1, 9) → Z####traßea*
    str_mask(name, 3, -1, '*') → ends before it starts
    substring_after('a@b@c', '@') + substring_before('a@b', '@') + substring_between('<x>', '<', '>') → b@cax
    substring_between('abc', 'a', 'x') → NULL
    str_isalpha('é中') && !str_isalpha('') && str_isdigit('007') && !str_isdigit('1.0') → 1
    regex_match(name, 'S\w+e') && !regex_match(name, 'S\w+e', full=true) && regex_match('ab', 'a|ab', true) → 1
    regex_match(name, '(') → regular expression cannot be used: unclosed group
    cast_string_to_long(' -12 ') + 1 → -11
    cast_string_to_long(name) → a text is not a number
    cast_long_to_string(price) → has a fraction
    cast_long_to_string(id) + 1 → 71
    op_add(__OPERATION__ == __OP_UPDATE__, ' ', __COMMIT_TIMESTAMP__) → true 2020-09-13 12:26:40
    __SCN__ → Only an Oracle source
    dt_fromtimestamp(1626837629, 'GMT+08') → 2021-07-21 11:20:29
    dt_fromtimestamp_millis(1626837629123) → 2021-07-21 03:20:29.123
    dt_parsetimestamp(DATETIME('2021-07-21 11:20:29'), 'Asia/Shanghai') → 1626837629
    dt_parsetimestamp_millis('1970-01-01 00:00:01.5', 'GMT-0:30') → 1801500
    dt_fromtimestamp(id, 'Mars') → Write a time zone
    dt_str(made, "yyyy/M/dd'T'hh:mm:ss.SSS a EEE MMM %") → 2024/1/31T03:04:05.000 PM Wed Jan %
    dt_strptime('2021-07-21 15:20:29', 'yyyy-MM-dd hh:mm:ss') → 2021-07-21 15:20:29
    op_add(dt_strptime('202107', 'yyyyMM'), dt_strptime('21070203.250', 'yyMMddHH.SSS') > made) → 2021-07-01 00:00:00false
    dt_strptime(name, 'yyyy') → not a date in the pattern
    dt_str(made, 'YYYY') → Put Y in quotes
    dt_add(made, months=1, hours=-16, years=+1) → 2025-02-27 23:04:05
    dt_add(made, years=9000) → outside the years
    dt_add(made, weeks=1) → Write dt_add(date, [years]
    DATETIME('2021-02-30') → not a date
    dt_now_millis() >= dt_add(dt_now(), minutes=-1) && dt_now() > made → 1
    bson_value('a') → no MongoDB source
    STR_UPPER(name) → Write str_upper
"#;

#[test]
fn expressions_give_their_values_or_say_why_not() {
    let cases = CASES.lines().filter_map(|line| line.trim().split_once(" → "));
    let wrong =
        cases.map(|(expression, expected)| (expression, expected, value(expression))).filter(|case| match case {
            (_, expected, Ok(found)) => found != expected,
            (_, expected, Err(message)) => expected.len() < 8 || !message.contains(expected),
        });
    assert_eq!(wrong.collect::<Vec<_>>(), []);
}

#[test]
fn results_take_the_form_of_their_columns() {
    let (table, mut row) = sample();
    let script = "e_set(id, '8', name, id, price, 0.5, gone, true, weight, weight * 2, state, 'new', tags, 'b,a', \
        old, str_upper(old) + ' ', big, 3.00)";
    assert!(bind(script, &table).unwrap().run(&mut row, &CONTEXT).unwrap());
    row.remove(4);
    let numbers = [Value::Int(8), text("8"), Value::Decimal("0.50".into()), Value::Int(1), Value::Float(2.2)];
    let others = [Value::Unsigned(1), Value::Unsigned(3), Value::Text(b"\xc9\x80".into()), Value::Unsigned(3)];
    assert_eq!(row, [&numbers[..], &others].concat());
}

#[test]
fn what_does_not_fit_is_an_error_without_the_value() {
    for (column, expression, expected) in [
        ("id", "id * 1000000000", "int: it is out of range"),
        ("id", "gone", "NOT NULL"),
        ("id", "price", "has a fraction"),
        ("big", "-id", "out of range"),
        ("price", "price * 1.001", "op_round"),
        ("price", "price * 1000", "out of range"),
        ("name", "name + name", "too long"),
        ("old", "'中'", "lacks one of its characters"),
        ("state", "name", "labels"),
        ("made", "dt_fromtimestamp_millis(id)", "decimal places"),
    ] {
        let message = run(&format!("e_set({column}, {expression})")).unwrap_err();
        assert!(message.contains(&format!("shop.orders, the ETL script cannot set {column}")), "{message}");
        assert!(message.contains(expected) && !message.contains("Zoë") && !message.contains("19.9"), "{message}");
    }
    let doubling = format!("e_set(x, name{})", ", x, x + x".repeat(30));
    assert!(run(&doubling).unwrap_err().contains("16 MiB"));
    assert!(run(&format!("e_set(x, price{})", ", x, x * x".repeat(30))).unwrap_err().contains("overflows"));
}

#[test]
fn oracle_gives_its_variables_and_numbers_without_spare_zeros() {
    let (mut table, mut row) = sample();
    table.origin = Some(Origin::default());
    let program = bind("e_set(x, str_format('{} {} {}', __SCN__, __ROW_ID__, price))", &table).unwrap();
    program.run(&mut row, &CONTEXT).unwrap();
    assert_eq!((row.pop(), program.is_repeatable), (Some(text("7 AAAAAAAAAAAAAAAABC 19.9")), false));
}

#[test]
fn text_is_converted_exactly_or_not_at_all() {
    let cases: [(_, _, &[u8]); 4] = [
        ("gbk", "中", b"\xd6\xd0"),
        ("utf16", "😀", b"\xd8\x3d\xde\x00"),
        ("utf32", "a", b"\0\0\0a"),
        ("cp1251", "я", b"\xff"),
    ];
    for (name, text, bytes) in cases {
        let codec = Codec::named(name).unwrap();
        assert_eq!((codec.encode(text).unwrap(), codec.decode(bytes).unwrap()), (bytes.into(), text.into()));
    }
    for (name, text) in [("gbk", "€"), ("utf8mb3", "😀"), ("ucs2", "😀"), ("ascii", "é")] {
        assert_eq!(Codec::named(name).unwrap().encode(text), None);
    }
    assert_eq!(Codec::named("gbk").unwrap().decode(b"\xaa\xa1"), None);
    let table = super::table("id int, a varchar(3) CHARACTER SET big5");
    assert!(bind("e_set(x, a)", &table).unwrap_err().contains("big5"));
}
