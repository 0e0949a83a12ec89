//! No task file panics, in reading or in the checks that follow; and one that is accepted can be written and read again.

use penstock_transform::shape::Rules;
use serde_json::{Value, json};

use super::parse;

fn sample() -> Value {
    let table = json!({
        "name": "orders", "rename": "sales", "where": "total > 0 AND note LIKE 'a%'", "operations": ["insert", "delete"],
        "all_columns": true, "columns": [{"name": "total", "rename": "amount"}]
    });
    json!({
        "name": "shop", "source": "oracle://sync:${PASSWORD}@one:1521/PDB", "destination": "mysql://u:p%40@two?ssl-mode=required",
        "phases": ["schema", "full", "incremental"],
        "objects": [{"database": "a", "rename": "b", "all_tables": true, "tables": [table]}, {"database": "c"}],
        "etl": "e_if(op_gt(`total`, 1), e_set(`note`, str_upper(`note`)))",
        "retry": {"connection_minutes": 30, "other_minutes": 5}, "tuning": {"chunk_rows": 500, "change_log_mb": 64},
        "throttle": {"copy_hours": {"from": "22:00", "until": "06:00", "time_zone": "UTC"}},
        "skip_rows": [{"database": "a", "table": "orders", "key": "id = 1"}],
        "recopy": [{"database": "a", "table": "orders", "round": 1}], "tags": ["x"]
    })
}

fn mangle(text: &str, random: &mut fastrand::Rng) -> String {
    let mut letters: Vec<_> = text.chars().collect();
    let at = random.usize(..=letters.len());
    let end = letters.len().min(at + random.usize(..3));
    let junk = [
        "", "\"", "\\", "{", "]", ",", ":", "${", "%", "@", "`", "'", "(", "\0", "\r\n", "\u{feff}", "İ", "😀", "-",
        "e999",
    ];
    letters.splice(at..end, random.choice(junk).unwrap().chars());
    letters.into_iter().collect()
}

fn mutate(value: &mut Value, random: &mut fastrand::Rng) {
    match value {
        Value::Object(fields) if !fields.is_empty() && random.u8(..12) > 0 => {
            mutate(random.choice(fields.values_mut()).unwrap(), random);
        }
        Value::Array(items) if !items.is_empty() && random.u8(..6) > 0 => mutate(random.choice(items).unwrap(), random),
        Value::String(text) if random.u8(..6) > 0 => *text = mangle(text, random),
        _ => {
            let twice = json!([value, value]);
            let others = [
                json!(null),
                json!(0),
                json!(-1),
                json!(u64::MAX),
                json!(1e300),
                json!(""),
                json!([]),
                json!({}),
                twice,
            ];
            *value = random.choice(others).unwrap();
        }
    }
}

#[test]
fn no_task_file_panics() {
    let read = |text: &str| parse(text, &|_| Ok("secret".into()));
    read(&sample().to_string()).unwrap();
    let (rounds, mut accepted) = (std::env::var("PENSTOCK_FUZZ_ROUNDS").map_or(3000, |it| it.parse().unwrap()), 0);
    for seed in 0..rounds {
        let (mut random, mut file) = (fastrand::Rng::with_seed(seed), sample());
        (0..random.u8(1..3)).for_each(|_| mutate(&mut file, &mut random));
        let text = if random.u8(..4) == 0 { mangle(&file.to_string(), &mut random) } else { file.to_string() };
        match read(&text) {
            Ok(task) => {
                Rules::new(&task);
                assert_eq!(read(&super::text(&task).unwrap()).unwrap().objects, task.objects, "{text}");
                accepted += 1;
            }
            Err(error) => assert!(!error.to_string().contains("secret"), "{text}"),
        }
    }
    assert!((rounds / 20..rounds).contains(&accepted), "{accepted} of {rounds} were accepted");
}
