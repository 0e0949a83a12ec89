//! A call in the audit trail's words. Only the arguments named here reach the trail, so no secret does.

use penstock_model::Check;
use serde::Deserialize;
use serde_json::Value;

pub(super) struct Wording {
    pub action: String,
    pub detail: String,
    /// It comes many times in a row, as an autosave does, and one entry stands for them all.
    pub repeats: bool,
}

pub(super) fn of(function: &str, arguments: &Value) -> Wording {
    let text = |name: &str| arguments[name].as_str().unwrap_or_default();
    let choice = |name: &str| variant(&arguments[name]);
    let contact = arguments["contact"]["name"].as_str().unwrap_or(text("name"));
    let table = format!("{}.{}", text("database"), text("table"));
    let (action, detail) = match function {
        "sign_in" => ("Signed in", ""),
        "sign_out" => ("Signed out", ""),
        "set_first_password" => ("Set the first admin password", ""),
        "change_own_password" => ("Changed their password", ""),
        "add_user" if choice("role") == "admin" => ("Added an admin", text("name")),
        "add_user" => ("Added a read-only user", text("name")),
        "set_user_role" if choice("role") == "admin" => ("Made a user an admin", text("name")),
        "set_user_role" => ("Made a user read-only", text("name")),
        "reset_user_password" => ("Reset a password", text("name")),
        "delete_user" => ("Deleted a user", text("name")),
        "make_metrics_token" => ("Made a metrics token", ""),
        "revoke_metrics_token" => ("Revoked the metrics token", ""),
        "make_credential" if choice("kind") == "access_key" => ("Made an access key", text("name")),
        "make_credential" => ("Made a token", text("name")),
        "revoke_credential" => ("Revoked a token or key", ""),
        "add_contact" => ("Added a contact", contact),
        "change_contact" => ("Changed a contact", contact),
        "test_contact" | "try_contact" => ("Sent a test alert", contact),
        "delete_contact" => ("Deleted a contact", text("name")),
        "save_connection" | "save_task_connection" => ("Saved a connection", text("name")),
        "delete_connection" => ("Deleted a connection", ""),
        "update_connection" => ("Changed a connection", text("name")),
        "test_connection" => ("Tested a connection", ""),
        "clone_task" => ("Cloned the task", ""),
        "import_task" => ("Imported the task", ""),
        "recopy_table" => ("Copied a table again", table.as_str()),
        "start_verification" if arguments["repair"] == true => ("Verified and repaired", ""),
        "start_verification" => ("Verified the task", ""),
        "stop_verification" => ("Stopped a verification", ""),
        "begin_cutover" if arguments["repair"] == true => ("Began the cutover, with repairs", ""),
        "begin_cutover" => ("Began the cutover", ""),
        "complete_cutover" if arguments["accepts_differences"] == true => ("Cut over in spite of differences", ""),
        "complete_cutover" => ("Confirmed that the writes had stopped", ""),
        "create_reverse_task" => ("Created the reverse task", ""),
        "skip_row" if arguments["key"].is_null() => ("Skipped a table's refused rows", table.as_str()),
        "skip_row" => ("Skipped a refused row", table.as_str()),
        "create_draft" | "create_task" | "create_job" => ("Created the task", ""),
        "save_draft" => (changed_part(choice("part")), ""),
        "complete_step" => (completed_step(choice("step")), ""),
        "test_connectivity" => ("Tested the connections", ""),
        "reconnect_task" => (changed_part("connections"), ""),
        "set_overrides" => (changed_part("mapping"), ""),
        "set_objects" => (changed_part("objects"), ""),
        "set_settings" => (changed_part("settings"), ""),
        "set_schedule" => (changed_part("schedule"), ""),
        "set_job" => (changed_part("job"), ""),
        "set_subscription" => (changed_part("subscription"), ""),
        "add_group" => ("Added a consumer group", text("group")),
        "set_group_password" => ("Changed a consumer group's password", text("group")),
        "reset_group" => ("Moved a consumer group", text("group")),
        "delete_group" => ("Deleted a consumer group", text("group")),
        "run_now" => ("Ran the task now", ""),
        "start_precheck" | "precheck_objects" => ("Ran the precheck", ""),
        "try_filter" => ("Tried a filter", table.as_str()),
        "try_script" => ("Tried a script", table.as_str()),
        "ignore_alert" => {
            let check = Check::deserialize(&arguments["check"]).map_or("", |check| check.title());
            (if arguments["ignored"] == true { "Ignored an alert" } else { "Stopped ignoring an alert" }, check)
        }
        "decide_ddl" => (decided(choice("choice")), text("item")),
        "forget_assessment" => ("Assessed the schema again", ""),
        "command_task" => (commanded(choice("command")), ""),
        "start_task" | "pause_task" | "resume_task" | "finish_task" => {
            (commanded(function.trim_end_matches("_task")), "")
        }
        "create_instance" => ("Created an instance", ""),
        "skip_precheck" => ("Changed which alerts are ignored", ""),
        "change_group" => ("Changed a consumer group", text("group")),
        "define_task" => ("Changed the definition", ""),
        "download_records" | "download_skipped_rows" | "download_dirty_rows" | "download_repair_script" => {
            ("Downloaded rows", "")
        }
        "delete_task" => ("Deleted the task", ""),
        _ => ("", ""),
    };
    let action = if action.is_empty() { in_words(function) } else { action.into() };
    let detail = match arguments["accepted"].as_array() {
        Some(accepted) if !accepted.is_empty() => {
            let titles: Vec<_> = accepted.iter().filter_map(|it| Some(Check::deserialize(it).ok()?.title())).collect();
            format!("Ignored: {}", titles.join(", "))
        }
        // A URL that was pasted in place of a name may hold a secret.
        _ if detail.contains("://") => String::new(),
        _ => detail.into(),
    };
    Wording { action, detail, repeats: matches!(function, "save_draft" | "download_records") }
}

/// The name of an enum's variant, with or without fields.
fn variant(value: &Value) -> &str {
    value.as_str().or_else(|| Some(value.as_object()?.keys().next()?.as_str())).unwrap_or_default()
}

fn changed_part(part: &str) -> &'static str {
    match part {
        "connections" => "Changed the connections",
        "objects" => "Changed the objects",
        "mapping" => "Changed the type mapping",
        "kind" => "Changed the kind of task",
        "job" => "Changed the job",
        "schedule" => "Changed the schedule",
        "subscription" => "Changed the subscription",
        "settings" | "labels" => "Changed the settings",
        _ => "",
    }
}

fn completed_step(step: &str) -> &'static str {
    match step {
        "connections" => "Confirmed the connections",
        "objects" => "Confirmed the objects",
        "mapping" => "Confirmed the type mapping",
        "job" => "Confirmed the job",
        "schedule" => "Confirmed the schedule",
        "subscription" => "Confirmed the subscription",
        "settings" => "Confirmed the settings",
        _ => "",
    }
}

fn commanded(command: &str) -> &'static str {
    match command {
        "start" => "Started the task",
        "pause" => "Paused the task",
        "resume" => "Resumed the task",
        "finish" => "Finished the task",
        _ => "",
    }
}

fn decided(choice: &str) -> &'static str {
    match choice {
        "skip" => "Skipped DDL",
        "edit" => "Edited DDL",
        "retry" => "Retried DDL",
        _ => "Took back a decision on DDL",
    }
}

/// `clone_task` becomes `Clone task`.
fn in_words(function: &str) -> String {
    let mut letters = function.chars().map(|it| if it == '_' { ' ' } else { it });
    let first = letters.next().map(|it| it.to_ascii_uppercase());
    first.into_iter().chain(letters).collect()
}

/// Why the call did nothing for this task, as a code. A message might quote what was typed.
pub(super) fn reason(answer: &Value, task_id: &str) -> Option<String> {
    let refusal = match (answer.get("Ok"), answer.get("Err")) {
        // A batch answers with the tasks that refused, and a test of connections with the result at each end.
        (Some(Value::Array(refused)), _) => &refused.iter().find(|it| it[0] == task_id)?[1],
        (Some(ends), _) => ["source", "destination"].into_iter().find_map(|end| ends[end].get("Err"))?,
        (None, Some(refusal)) => refusal,
        (None, None) => return Some("bad-request".into()),
    };
    let code = refusal["problem"]["code"].as_str().or(refusal["code"].as_str());
    Some(code.unwrap_or(if variant(refusal) == "fields" { "invalid-settings" } else { "no-such-task" }).into())
}
