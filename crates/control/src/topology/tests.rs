use penstock_model::Outcome::{Alert, Failed, Passed};
use penstock_model::{NameCase, Phase};
use serde_json::{Value, json};

use super::finding::judge;
use super::flow::Route;
use super::strictest_neighbour;

fn route(name: &str, ends: [usize; 2], object: Value) -> Route {
    let [source, destination] = ends.map(|server| format!("mysql://u@s{server}"));
    let task = json!({"name": name, "source": source, "destination": destination, "objects": [object]});
    Route { task: serde_json::from_value(task).unwrap(), ends, known_tables: Vec::new() }
}

fn whole(database: &str, rename: &str) -> Value {
    json!({"database": database, "rename": rename})
}

fn table(name: &str, rename: &str) -> Value {
    json!({"database": "a", "tables": [{"name": name, "rename": rename}]})
}

#[test]
fn fans_and_cascades_pass() {
    let others =
        [route("x", [0, 2], whole("a", "a")), route("y", [1, 3], whole("a", "a")), route("z", [4, 1], whole("a", "b"))];
    assert_eq!(judge(&route("new", [0, 1], whole("a", "a")), &others).outcome, Passed);
}

#[test]
fn a_cycle_is_followed_through_renames() {
    let way_back = |to| [route("x", [1, 2], whole("b", "c")), route("y", [2, 0], whole("c", to))];
    let own = route("new", [0, 1], whole("a", "b"));
    assert_eq!(
        judge(&own, &way_back("a")).details,
        ["a.* on s0:3306 → b.* on s1:3306 (by new) → c.* on s2:3306 (by x) → a.* on s0:3306 (by y)"]
    );
    assert_eq!(judge(&own, &way_back("archive")).outcome, Passed);
    assert_eq!(judge(&own, &way_back("A")).outcome, Alert);
}

#[test]
fn a_cycle_is_a_matter_of_tables() {
    let outcome = |there, back| judge(&route("new", [0, 1], there), &[route("x", [1, 0], back)]).outcome;
    assert_eq!(outcome(table("t", "u"), table("u", "t")), Failed);
    assert_eq!(outcome(table("t", "t"), table("u", "u")), Passed);
    assert_eq!(outcome(table("t", "u"), whole("a", "a")), Passed);
    assert_eq!(outcome(whole("a", "a"), table("t", "t")), Failed);
    let swap = json!({"database": "a", "tables": [{"name": "t", "rename": "u"}, {"name": "u", "rename": "t"}]});
    assert_eq!(outcome(whole("a", "a"), swap), Failed);
    assert_eq!(judge(&route("new", [0, 0], whole("a", "a")), &[]).outcome, Failed);
    assert_eq!(judge(&route("new", [0, 0], whole("a", "b")), &[]).outcome, Passed);
}

#[test]
fn a_shared_table_needs_both_to_merge_with_one_column_and_two_labels() {
    let side = |name, source, merge: bool| {
        route(name, [source, 2], json!({"database": "a", "tables": [{"name": name, "rename": "all", "merge": merge}]}))
    };
    let details = |own: &Route, other| judge(own, &[other]).details.concat();
    let mut own = side("new", 0, true);
    assert_eq!(judge(&own, &[side("x", 1, true)]).outcome, Passed);
    assert_eq!(details(&own, side("x", 1, false)), "a.all is also written by x, and that task does not merge it.");
    own.task.merge.label = Some("x".into());
    assert!(details(&own, side("x", 1, true)).ends_with("both have the merge label x."));
    own.task.merge.column = "origin".into();
    assert!(details(&own, side("x", 1, true)).ends_with("is penstock_source, not origin."));
    own.task.phases = vec![Phase::Schema];
    assert_eq!(judge(&own, &[side("x", 1, false)]).outcome, Passed);
}

#[test]
fn whole_databases_clash_once_they_have_a_table_in_common() {
    let side = |name: &str, source, table: &str, merge: bool| Route {
        known_tables: vec![(name.into(), table.into())],
        ..route(name, [source, 2], json!({"database": name, "rename": "a", "merge": merge}))
    };
    assert_eq!(judge(&side("new", 0, "t", false), &[side("x", 1, "u", false)]).outcome, Alert);
    assert_eq!(judge(&side("new", 0, "t", false), &[side("x", 1, "t", false)]).outcome, Failed);
    assert_eq!(judge(&side("new", 0, "t", true), &[side("x", 1, "t", true)]).outcome, Passed);
    assert_eq!(judge(&route("new", [0, 2], table("v", "v")), &[side("x", 1, "t", false)]).outcome, Alert);
    assert_eq!(judge(&side("new", 0, "t", false), &[route("x", [1, 2], table("v", "t"))]).outcome, Failed);
}

#[test]
fn oracle_names_arrive_in_their_chosen_case() {
    let mut own = route("new", [0, 2], json!({"database": "A", "tables": [{"name": "T"}]}));
    let others = [route("x", [1, 2], table("t", "t"))];
    assert_eq!(judge(&own, &others).outcome, Alert);
    own.task.oracle.name_case = NameCase::Lower;
    assert_eq!(judge(&own, &others).outcome, Failed);
}

#[test]
fn ten_thousand_clashes_make_a_short_finding() {
    let tables: Vec<_> = (0..10_000).map(|number| json!({"name": format!("t{number}")})).collect();
    let object = json!({"database": "a", "tables": tables});
    let details = judge(&route("new", [0, 2], object.clone()), &[route("x", [1, 2], object)]).details;
    assert_eq!((details.len(), details[50].as_str()), (51, "And 9950 more."));
}

#[test]
fn a_retry_time_reaches_only_the_tasks_that_share_a_server() {
    let (ends, minutes) = ([[0, 1], [1, 2], [2, 3], [4, 3]], [10, 60, 720, 720]);
    assert_eq!([0, 1, 2, 3].map(|task| strictest_neighbour(task, &ends, &minutes)), [0, 0, 1, 3]);
}
