mod expressions;
mod statements;

use penstock_core::{DateTime, Row, Table, TableName, Value};
use penstock_model::Operation;
use penstock_sql::{DefaultCollations, Dialect, describe};

use super::{Context, Program, Script, show};

const CONTEXT: Context = Context {
    operation: Operation::Update,
    committed_at_ms: 1_600_000_000_999,
    scn: Some(7),
    address: Some(1 << 6 | 2),
};

pub(crate) fn table(columns: &str) -> Table {
    let create = format!("CREATE TABLE orders ({columns}) DEFAULT CHARSET=utf8mb4");
    let name = TableName::new("shop", "orders");
    (*describe(&name, &create, Dialect::default(), &DefaultCollations::default()).unwrap().layout).clone()
}

fn text(text: &str) -> Value {
    Value::Text(text.into())
}

fn sample() -> (Table, Row) {
    let table = table(
        "id int NOT NULL, name varchar(12), price decimal(6,2), gone int, made datetime, weight float, \
         state enum('new','paid'), tags set('a','b','c'), old char(4) CHARACTER SET latin1, big bigint unsigned",
    );
    let made = DateTime { year: 2024, month: 1, day: 31, hour: 15, minute: 4, second: 5, microsecond: 0 };
    let row = vec![
        Value::Int(7),
        text("Zoë Straße"),
        Value::Decimal("19.90".into()),
        Value::Null,
        Value::DateTime(made),
        Value::Float(1.1),
        Value::Unsigned(2),
        Value::Unsigned(5),
        Value::Text(b"\xe9\x80".into()),
        Value::Unsigned(u64::MAX),
    ];
    (table, row)
}

fn bind(script: &str, table: &Table) -> Result<Program, String> {
    let bound = Script::parse(script).and_then(|it| it.bind(&table.name, table, &|name| table.column_index(name)));
    bound.map_err(|mistake| mistake.to_string())
}

/// The sample row afterwards, as text, or `None` if it is dropped.
fn run(script: &str) -> Result<Option<Vec<String>>, String> {
    let (table, mut row) = sample();
    let program = bind(script, &table)?;
    let is_kept = program.run(&mut row, &CONTEXT).map_err(|error| error.to_string())?;
    let shown = row.iter().zip(table.columns.iter().chain(&program.added));
    Ok(is_kept.then(|| shown.map(|(value, column)| show(value, column).unwrap_or("NULL".into())).collect()))
}

#[test]
fn scripts_can_be_shared_among_threads() {
    fn shared<T: Send + Sync>() {}
    shared::<(Script, Program)>();
}

#[test]
fn no_script_panics() {
    let operands: Vec<_> = "id name price gone made weight state old big 0 -1 1.5 '' 'x' '{}' null true [1] \
        18446744073709551615 __TB__ 'yyyy' 'GMT+8'"
        .split(' ')
        .collect();
    let functions: Vec<_> = "op_sum op_mul op_div_true op_mod op_round op_neg op_lt op_in op_and op_if op_coalesce \
        op_add str_format str_replace str_mask str_strip substring_between regex_match cast_string_to_long dt_add \
        dt_str dt_strptime dt_fromtimestamp dt_parsetimestamp DATETIME json_array"
        .split(' ')
        .collect();
    let (mut random, mut ran) = (fastrand::Rng::with_seed(2), 0);
    for _ in 0..6000 {
        let arguments: Vec<_> = (0..random.usize(1..4)).map(|_| operands[random.usize(..operands.len())]).collect();
        let (target, function) = (operands[random.usize(..9)], functions[random.usize(..functions.len())]);
        let script = format!("e_set(x, {function}({}), {target}, x)", arguments.join(","));
        ran += usize::from(run(&script).is_ok());
        assert!(run(&script[..random.usize(..script.len())]).is_err());
    }
    assert!(ran > 200, "{ran}");
}
