use penstock_model::console::JobFields;
use penstock_model::job::{ErrorLimit, Query, WriteMode};
use serde_json::{Value, json};

use super::fields::fields_of;
use super::of_console::without_passwords;
use super::*;

fn parameters(assignments: &[&str]) -> Result<Parameters, ParameterError> {
    let scheduled_at = "2025-11-01T02:30:45[Asia/Shanghai]".parse().unwrap();
    let facts = RunFacts { scheduled_at, now: "2025-11-04T17:00Z".parse().unwrap(), node: 7, run: 9 };
    Parameters::new(assignments.iter().copied(), &facts)
}

fn read(text: &str) -> Result<Job, String> {
    let urls =
        ["shop=mysql://a:hunter2@one/shop", "dw=mysql://b@two/dw", "bare=mysql://b@two", "erp=oracle://c:d@three/E"];
    let datasources = Datasources::from_flags(&urls.map(String::from)).unwrap();
    parse(text, &parameters(&["n=3"]).unwrap(), &datasources).map(|(job, _)| job).map_err(|it| it.to_string())
}

/// A sound script, with the values at some pointers replaced.
fn script(changes: Value) -> String {
    let mut script = json!({
        "type": "job", "version": "2.0", "setting": {},
        "steps": [
            {"stepType": "polardbx20", "category": "reader", "parameter": {
                "connection": [{"datasource": "shop", "table": ["orders"]}], "column": ["id"]}},
            {"stepType": "PolarDB-X 2.0", "category": "writer", "parameter": {
                "datasource": "dw", "table": "orders", "column": ["*"]}},
        ],
    });
    for (path, value) in changes.as_object().unwrap() {
        let path = path.replace("reader/", "steps/0/parameter/").replace("writer/", "steps/1/parameter/");
        let (parent, key) = path.rsplit_once('/').unwrap_or(("", &path));
        let parent = if parent.is_empty() { String::new() } else { format!("/{parent}") };
        script.pointer_mut(&parent).unwrap()[key] = value.clone();
    }
    format!("{script:#}")
}

#[test]
fn parameters_come_from_the_scheduled_time() {
    for (expression, value) in [
        ("$bizdate $cyctime $gmtdate $bizmonth", "20251031 20251101023045 20251105 202510"),
        ("$nodeid/$jobid/$taskid/$other", "7/9/9/$other"),
        ("${yyyymm}01 ${yyyymm-1} ${yyyymmdd-7*2} ${yy+1} ${yyyy-mm-dd - 1}", "20251001 202509 20251017 26 2025-10-30"),
        ("$[hh24-1/24]:$[mi-15/24/60] $[yyyymmdd-1-3/24] $[hh+12/24]", "01:15 20251030 02"),
        (
            "$[add_months(yyyy-mm-dd,-12*1)] $[add_months(yyyymmdd, 4)-1] $[YYYY/MM/DD HH24:MI:SS]",
            "2024-11-01 20260228 2025/11/01 02:30:45",
        ),
    ] {
        assert_eq!(parameters(&[&format!("p={expression}")]).unwrap().fill("${p}").unwrap(), value);
    }
    for expression in
        ["${hh24}", "${yyyymmdd-1/2}", "$[yyyy-1/0]", "$[]", "${yyyy+99999}", "$[dd-2147483647*2147483647]"]
    {
        assert_eq!(parameters(&[&format!("p={expression}")]).unwrap_err(), ParameterError::NoDate("p".into()));
    }
    let own = parameters(&["bizdate=1", "a=$b"]).unwrap();
    assert_eq!(own.fill("$bizdate ${bizdate} $a").unwrap(), "1 1 $b");
    assert_eq!(own.fill("${bdp.system.bizdate} ${bdp.system.cyctime}").unwrap(), "20251031 20251101023045");
    assert_eq!(own.fill("${day}").unwrap_err(), ParameterError::Unset("day".into()));
}

#[test]
fn only_a_dollar_that_cannot_be_a_forgotten_parameter_stays() {
    let own = parameters(&["a=1", "argon2id=$argon2id"]).unwrap();
    let innocent = "'$[0].x' '$[last]' '$.a' v$session '$5' '$2a$10$N9qo' '$argon2id$v=19$m=4' '^a$'";
    assert_eq!(own.fill(innocent).unwrap(), innocent);
    for text in ["id = '$day'", "$day", "'$a$day'", "'${a}$day'", "'订单$day'"] {
        assert_eq!(own.fill(text), Err(ParameterError::UnsetOrText("day".into())), "{text}");
    }
    assert_eq!(own.fill("'$[yyyymmdd-1]'"), Err(ParameterError::Unnamed));
    assert!(own.fill_password("$day").is_ok() && own.fill_url("jdbc:mysql://a/b?password=$day").is_ok());
}

#[test]
fn what_a_script_leaves_out_has_its_default() {
    let job = read(&script(json!({"reader/where": " ", "reader/splitPk": ""}))).unwrap();
    let (Reader::Server(reader), Writer::Server(writer)) = (&job.reader, &job.writer) else { panic!() };
    assert_eq!((job.channels, job.bytes_per_second, job.error_limit), (1, Some(12e6), ErrorLimit::Rows(0)));
    assert_eq!((&reader.split_key, reader.most_replica_delay_seconds), (&None, Some(30)));
    assert_eq!((writer.mode, writer.batch_rows, writer.database.as_str()), (WriteMode::Insert, 256, "dw"));
    assert!(matches!(reader.connections[0].queries[..], [Query::Table { filter: None, .. }]) && job.notices.is_empty());
}

#[test]
fn numbers_and_booleans_come_quoted_or_bare() {
    let of = |speed, limit| {
        let job = read(&script(json!({"setting/speed": speed, "setting/errorLimit": limit}))).unwrap();
        (job.channels, job.bytes_per_second, job.error_limit)
    };
    let expected = (3, Some(5e5), ErrorLimit::Rows(2));
    assert_eq!(of(json!({"concurrent": 3, "throttle": true, "mbps": 0.5}), json!({"record": 2})), expected);
    assert_eq!(of(json!({"concurrent": "${n}", "throttle": "TRUE", "mbps": " 0.5"}), json!({"record": "2"})), expected);
    assert_eq!(
        of(json!({"throttle": "false", "mbps": 1}), json!({"record": ""})),
        (1, None, ErrorLimit::Rows(u64::MAX))
    );
    assert_eq!(of(json!({"byte": 7}), json!({"percentage": 0.5})), (1, Some(7.0), ErrorLimit::Share(0.5)));
}

#[test]
fn a_mistake_is_named_with_its_place() {
    for (changes, message) in [
        (json!({"reader/column": []}), "line 7, column 19: reader.column: Enter a value."),
        (json!({"reader/where": "1 = 1 limit 10"}), "not a LIMIT"),
        (json!({"reader/where": "1; DELETE FROM t"}), "one statement"),
        (json!({"reader/where": "a = ${day}"}), "day has no value"),
        (json!({"reader/where": "a = 1 for update"}), "Remove FOR UPDATE"),
        (json!({"reader/connection/0/table": ","}), "Enter a value"),
        (json!({"reader/Where": "a = 1"}), "Is where meant?"),
        (json!({"reader/querySql": "DELETE FROM t"}), "Write a SELECT"),
        (json!({"steps/0/stepType": "odps"}), "no reader odps"),
        (json!({"steps/0/stepType": "oracle"}), "another kind of server"),
        (json!({"steps/1/stepType": "oraclewriter"}), "no writer oraclewriter"),
        (json!({"writer/datasource": "lake"}), "no datasource lake"),
        (json!({"writer/datasource": "bare"}), "names no database"),
        (json!({"writer/table": "t_[0-1]"}), "one table"),
        (json!({"writer/column": ["a", "`A`"]}), "A is listed twice"),
        (json!({"writer/writeMode": "insert ignore"}), "insert, replace or update"),
        (json!({"writer/batchSize": 0}), "from 1 to 100000"),
        (json!({"writer/batchSize": 2.5}), "Enter a whole number"),
        (json!({"setting": {"errorLimit": {"percentage": 2}}}), "Enter a number from 0 to 1."),
        (json!({"writer/nullMode": "skipNull"}), "writer.nullMode: Penstock cannot honour it"),
        (json!({"reader/connection/0/table": "t_[0-999999999]"}), "at most 10000"),
    ] {
        let found = read(&script(changes)).unwrap_err();
        assert!(found.contains(message), "{found}");
    }
    let unknown = read(&script(json!({"reader/hint": "x", "reader/envType": 1}))).unwrap();
    assert_eq!(unknown.notices, ["reader.hint: It is unknown, and has no effect."]);
}

#[test]
fn numbered_tables_keep_their_width() {
    let job = read(&script(json!({"reader/connection/0/table": ["t_[08-10]_x, `u,v`", "u"]}))).unwrap();
    let Reader::Server(reader) = job.reader else { panic!() };
    let name = |query: &Query| if let Query::Table { table, .. } = query { table.clone() } else { panic!() };
    assert_eq!(
        Vec::from_iter(reader.connections[0].queries.iter().map(name)),
        ["t_08_x", "t_09_x", "t_10_x", "`u,v`", "u"]
    );
}

#[test]
fn the_form_gives_back_the_job_that_it_was_read_from() {
    let text =
        script(json!({"reader/where": "a > '$bizdate'", "reader/checkSlave": "false", "writer/preSql": ["a", "b"]}));
    let fields = fields_of(&text).unwrap();
    assert_eq!(read(&fields.script()), read(&text));
    assert_eq!(fields_of(&JobFields::default().script()), Some(JobFields::default()));
}

#[test]
fn no_password_stays_in_a_script() {
    for text in [
        r#"{"password": "hunter2\"hunter2", "a": 1}"#,
        "{'Password' :\n'hunter2'}",
        "{\"password\": \"hunter2\n}",
        r#"{"password": 2222hunter2}"#,
        r#"{"jdbcUrl": "jdbc:mysql://a/b?user=c&password=hunter2&d=e"}"#,
        r#"{"datasource": "mysql://a:hunter2@b"}"#,
        r#"["oracle://a:hunter2@b/c", "jdbc:mariadb://a:hunter2@b"]"#,
    ] {
        assert!(!without_passwords(text).contains("hunter2"), "{text}");
    }
    let innocent =
        r#"{"column": ["password"], "where": "a = 'my password: \"b\"'", "jdbcUrl": "jdbc:oracle:thin:@//a:1/b"}"#;
    for text in [innocent, r#"{"where": "logo = 'https://cdn:8443/img/logo@2x.png'"}"#] {
        assert_eq!(without_passwords(text), text);
    }
}

#[test]
fn no_damage_to_a_script_causes_a_panic_or_shows_its_password() {
    let changes = json!({
        "reader/connection": [{"jdbcUrl": ["jdbc:mysql://h:1/d"], "table": "t_[0-3]"}], "reader/username": "é",
        "reader/password": "hunter2", "reader/where": "a > ${n} /* 订单 */", "setting/speed": {"mbps": "1"},
    });
    let (sound, mut random) = (Vec::from_iter(script(changes).chars()), fastrand::Rng::with_seed(8));
    for _ in 0..3000 {
        let mut text = sound.clone();
        for _ in 0..random.usize(1..4) {
            let place = random.usize(..text.len());
            match random.choice("\"'{}[],:$\\/*-9(é\n".chars().map(Some).chain([None; 8]).collect::<Vec<_>>()).unwrap()
            {
                Some(other) => text[place] = other,
                None => drop(text.remove(place)),
            }
        }
        assert!(!read(&String::from_iter(text)).err().unwrap_or_default().contains("hunter2"));
    }
    assert!(read(&"[".repeat(100_000)).is_err());
}
