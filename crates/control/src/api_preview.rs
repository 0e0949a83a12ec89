//! A task as the calls that would make it.

use penstock_model::console::{ApiPreview, TaskKind};
use serde_json::json;

use crate::dts::Preview;
use crate::{Control, Error};

impl Control {
    pub async fn api_preview(&self, id: &str) -> Result<ApiPreview, Error> {
        let (task, (name, file)) = (self.head(id).await?, self.export_task(id).await?);
        let (path, rest_body) = match task.form.kind {
            TaskKind::Job => {
                let parameters =
                    Vec::from_iter(task.form.job.parameters.lines().filter(|line| !line.trim().is_empty()));
                let job = json!({
                    "name": name, "script": file, "parameters": parameters,
                    "schedule": task.form.schedule(), "time_zone": task.form.schedule.schedule.time_zone,
                });
                ("jobs", format!("{job:#}\n"))
            }
            _ => ("tasks", file),
        };
        let Preview { action, parameters, left_out } = self.dts_preview(task).await?;
        let rest_path = format!("/api/v1/{path}");
        Ok(ApiPreview { rest_path, rest_body, dts_action: action, dts_parameters: parameters, not_in_dts: left_out })
    }
}
