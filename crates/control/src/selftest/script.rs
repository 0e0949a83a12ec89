//! Reads the self-test's own scripts. A step begins with `-- step:`, and `&` stands for the scratch schema.

const BEYOND_POLARDBX: &str = " (not on PolarDB-X)";

pub(super) enum Action {
    Run(&'static str),
    Start,
    Stop,
    Finish,
    Verify,
    /// At the destination. Its literal values do not depend on how Penstock reads either end.
    Expect(&'static str),
}

pub(super) struct Step {
    pub title: &'static str,
    pub is_beyond_polardbx: bool,
    pub actions: Vec<Action>,
}

pub(super) fn steps(is_oracle: bool) -> Vec<Step> {
    let script = if is_oracle { include_str!("oracle.sql") } else { include_str!("mysql.sql") };
    let action = |statement: &'static str| match statement {
        "START TASK" => Action::Start,
        "STOP TASK" => Action::Stop,
        "FINISH TASK" => Action::Finish,
        "VERIFY" => Action::Verify,
        _ => statement.strip_prefix("EXPECT ").map_or(Action::Run(statement), Action::Expect),
    };
    let step = |text: &'static str| {
        let (title, body) = text.split_once('\n')?;
        let actions = body.split(";\n").map(str::trim).filter(|it| !it.is_empty()).map(action).collect();
        Some(Step { title, is_beyond_polardbx: title.ends_with(BEYOND_POLARDBX), actions })
    };
    script.split("-- step: ").filter_map(step).collect()
}
