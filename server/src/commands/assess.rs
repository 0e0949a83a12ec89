use std::io::{self, Write};
use std::path::Path;

use penstock_control::{runtime, script};
use penstock_model::console::{DdlCounts, DdlEntry};
use serde_json::json;

use super::read_copying_task;
use crate::failure::Failure;

pub async fn assess(file: &Path, as_json: bool) -> Result<(), Failure> {
    let task = read_copying_task(file)?;
    let assessment = runtime::assess(&task).await?;
    let counts = DdlCounts::of_assessment(&assessment);
    let report = if as_json {
        let items: Vec<_> = assessment.items.iter().map(|item| DdlEntry::new(item, &task.ddl)).collect();
        let counts = json!({
            "to_create": counts.to_create(),
            "failed": counts.problems(),
            "skipped": counts.skipped,
            "left_behind": counts.left_behind,
        });
        let report =
            json!({"task": task.name, "counts": counts, "items": items, "left_behind": assessment.left_behind});
        format!("{report:#}\n")
    } else {
        script::of_assessment(&task, &assessment)
    };
    match io::stdout().write_all(report.as_bytes()) {
        // The report is long, and `head` a natural reader of it.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ if counts.problems() + counts.skipped + counts.left_behind > 0 => {
            Err(Failure::NotAllCreated(script::summary(&counts)))
        }
        _ => Ok(()),
    }
}
