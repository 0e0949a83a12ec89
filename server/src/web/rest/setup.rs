//! A task's definition and its precheck.

use std::sync::Arc;

use axum::Json;
use penstock_control::{Control, Error};
use penstock_model::console::{
    ConnectionsForm, Connectivity, FormPart, PrecheckReport, SettingsForm, TaskForm, TaskKind,
};
use penstock_model::{
    AlertSettings, Check, DatabaseKind, DatabaseSelection, Environment, InstanceClass, Placement, RetrySettings,
    ServerSummary, TaskState, Throttle,
};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

use super::answer::{Download, JSON_FILE};
use super::connections::Server;
use super::operation::{Api, Call, TaskFile};
use super::tasks::TableName;

/// Tells `null`, which clears a setting, from a field that is left out.
pub fn given<'de, T: Deserialize<'de>, D: Deserializer<'de>>(value: D) -> Result<Option<T>, D::Error> {
    T::deserialize(value).map(Some)
}

/// Fields of the task file. One that is left out stays as it is, and one that is given is replaced whole.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
struct SettingsChange {
    name: Option<String>,
    throttle: Option<Throttle>,
    class: Option<InstanceClass>,
    runs_on: Option<Placement>,
    retry: Option<RetrySettings>,
    alerts: Option<AlertSettings>,
    tags: Option<Vec<String>>,
    #[serde(deserialize_with = "given")]
    group: Option<Option<String>>,
    #[serde(deserialize_with = "given")]
    environment: Option<Option<Environment>>,
    /// Another script has a started task drop the tables that either touches, and copy them again.
    #[serde(deserialize_with = "given")]
    etl: Option<Option<String>>,
    /// So has another character set.
    #[serde(deserialize_with = "given")]
    charset: Option<Option<String>>,
}

impl SettingsChange {
    fn require_of_use(&self, form: &TaskForm) -> Result<(), Error> {
        let copies = matches!(form.kind, TaskKind::Sync | TaskKind::Scheduled);
        let holds = |throttle: &Throttle| {
            let settings = SettingsForm { throttle: throttle.clone(), ..SettingsForm::default() };
            copies && settings.throttle_for(&form.objects.phases) == *throttle
        };
        let useless = [
            ("throttle", !self.throttle.as_ref().is_none_or(holds)),
            ("class", self.class.is_some() && !copies),
            ("etl", self.etl.is_some() && !copies),
            ("charset", self.charset.is_some() && !copies),
            ("retry", self.retry.is_some() && form.kind == TaskKind::Job),
        ];
        let advice = "This kind of task, with these phases, has no use for all or part of it. Leave that out.";
        useless
            .into_iter()
            .find(|(_, is_useless)| *is_useless)
            .map_or(Ok(()), |(field, _)| Err(Error::field(field, advice)))
    }

    fn apply(self, name: &mut String, settings: &mut SettingsForm) {
        fn set<T>(setting: &mut T, given: Option<T>) {
            given.into_iter().for_each(|value| *setting = value);
        }
        if self.throttle.is_some() {
            settings.typed_throttle.clear();
        }
        settings.set_retry(self.retry.unwrap_or(settings.retry()));
        set(name, self.name);
        set(&mut settings.throttle, self.throttle);
        set(&mut settings.class, self.class);
        set(&mut settings.runs_on, self.runs_on);
        set(&mut settings.alerts, self.alerts);
        set(&mut settings.tags, self.tags);
        set(&mut settings.group, self.group);
        set(&mut settings.environment, self.environment);
        set(&mut settings.etl, self.etl.map(Option::unwrap_or_default));
        set(&mut settings.charset, self.charset);
    }
}

/// An end that is left out stays as it is.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Ends {
    source: Option<Server>,
    destination: Option<Server>,
}

#[derive(Serialize, JsonSchema)]
struct Reached {
    source: ServerSummary,
    /// Empty for a task that tracks changes.
    destination: ServerSummary,
}

fn reached(Connectivity { source, destination }: Connectivity) -> Result<Json<Reached>, Error> {
    Ok(Json(Reached { source: source?, destination: destination? }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Objects {
    objects: Vec<DatabaseSelection>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ObjectsChange {
    objects: Vec<DatabaseSelection>,
    /// The alerts of its precheck whose risks are accepted.
    #[serde(default)]
    accepted: Vec<Check>,
}

#[derive(Serialize, JsonSchema)]
struct Precheck {
    #[serde(flatten)]
    report: PrecheckReport,
    ignored: Vec<Check>,
    /// It has ended, with no failure and no alert but those ignored.
    allows_start: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Ignoring {
    ignored: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct FilterToTry {
    database: String,
    table: String,
    #[serde(rename = "where")]
    filter: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ScriptToTry {
    database: String,
    table: String,
    etl: String,
}

pub fn add(api: &mut Api) {
    api.tag = "Setting up";
    let summary = "Read the task file, or a batch job's script. It has a variable in place of each password.";
    api.add(("GET /tasks/{id}/definition", "read_task_file"), summary, async |it: Call| {
        it.control.export_task(&it.path.id).await.map(Download::<JSON_FILE>::of_text)
    });
    let summary = "Replace a draft's settings. A password that is a variable stays as it is, if its account does.";
    api.add(("PUT /tasks/{id}/definition", "define_task"), summary, async |it: Call<TaskFile>| {
        it.control.define_task(&it.path.id, it.input.text()).await
    });
    let summary = "Change the settings that can change after the start. A draft needs another precheck, unless only its class, place, group or tags change.";
    api.add(("PATCH /tasks/{id}/settings", "set_settings"), summary, async |it: Call<SettingsChange>| {
        it.input.require_of_use(&it.control.setup(&it.path.id).await?.form)?;
        it.control.change_settings(&it.path.id, |name, settings| it.input.apply(name, settings)).await
    });
    let summary = "Read the calls that would make such a task, here and in DTS's OpenAPI";
    api.add(("GET /tasks/{id}/api-preview", "preview_api_calls"), summary, async |it: Call| {
        it.control.api_preview(&it.path.id).await.map(Json)
    });
    let summary = "Give other servers or accounts to a draft, or to a task that is paused or has failed. \
                   One that has started takes them only if both ends answer.";
    api.add(("PUT /tasks/{id}/connections", "reconnect_task"), summary, async |it: Call<Ends>| {
        connect(&it.control, &it.path.id, it.input).await
    });
    api.add(("POST /tasks/{id}/connections/test", "test_connectivity"), "Sign in to both ends", async |it: Call| {
        reached(it.control.probe_task(&it.path.id).await?)
    });
    let summary = "See what other objects would do to a started task. Nothing is changed.";
    api.add(("POST /tasks/{id}/objects/precheck", "precheck_objects"), summary, async |it: Call<Objects>| {
        it.control.precheck_objects(&it.path.id, it.input.objects).await.map(Json)
    });
    api.add(
        ("PUT /tasks/{id}/objects", "set_objects"),
        "Give a started task other objects",
        async |it: Call<ObjectsChange>| it.control.set_objects(&it.path.id, it.input.objects, it.input.accepted).await,
    );
    add_precheck(api);
    add_trials(api);
}

async fn connect(control: &Arc<Control>, id: &str, ends: Ends) -> Result<(), Error> {
    let setup = control.setup(id).await?;
    match setup.form.kind {
        TaskKind::Job => return Err(Error::WrongKind),
        TaskKind::Tracking if ends.destination.is_some() => {
            return Err(Error::field("destination", "A task that tracks changes has none."));
        }
        _ => {}
    }
    let mut form: ConnectionsForm = setup.form.connections;
    for (side, end, given) in
        [("source", &mut form.source, ends.source), ("destination", &mut form.destination, ends.destination)]
    {
        if let Some(server) = given {
            *end = server.form(control, side, end).await?;
        }
    }
    if form.destination.kind == DatabaseKind::Oracle {
        return Err(Error::field("destination", "Oracle can only be a source."));
    }
    match setup.state {
        TaskState::Draft => control.save_draft(id, FormPart::Connections(Box::new(form))).await,
        _ => reached(control.reconnect(id, form).await?).map(drop),
    }
}

fn add_precheck(api: &mut Api) {
    let summary = "Begin a draft's precheck. Read it until it has ended.";
    api.add(("POST /tasks/{id}/precheck", "start_precheck"), summary, async |it: Call| {
        it.control.start_precheck(&it.path.id).await
    });
    api.add(
        ("GET /tasks/{id}/precheck", "read_precheck"),
        "Read the latest precheck, as far as it has come",
        async |it: Call| {
            let setup = it.control.setup(&it.path.id).await?;
            let report = setup.precheck.ok_or(Error::NoPrecheck)?;
            Ok(Json(Precheck { allows_start: report.allows_start(&setup.ignored), report, ignored: setup.ignored }))
        },
    );
    let summary = "Accept the risk of an alert, or take that back";
    api.add(("PUT /tasks/{id}/precheck/{check}", "ignore_alert"), summary, async |it: Call<Ignoring>| {
        it.control.set_ignored(&it.path.id, it.path.check.ok_or(Error::NoPrecheck)?, it.input.ignored).await
    });
}

fn add_trials(api: &mut Api) {
    api.add(
        ("GET /tasks/{id}/source/databases", "browse_source"),
        "List the source's databases and tables",
        async |it: Call| Ok(it.paging.of(it.control.browse(&it.path.id).await?)),
    );
    api.add(
        ("GET /tasks/{id}/source/columns", "list_columns"),
        "List a source table's columns",
        async |it: Call<TableName>| {
            Ok(it.paging.of(it.control.columns(&it.path.id, &it.input.database, &it.input.table).await?))
        },
    );
    let summary = "Try a filter on a table's first rows";
    api.add(("POST /tasks/{id}/source/try-filter", "try_filter"), summary, async |it: Call<FilterToTry>| {
        let FilterToTry { database, table, filter } = &it.input;
        let trial = it.control.try_filter(&it.path.id, database, table, filter).await?;
        trial.map(Json).map_err(|mistake| Error::field("where", mistake.to_string()))
    });
    let summary = "Try an ETL script on a table's first rows";
    api.add(("POST /tasks/{id}/source/try-etl", "try_script"), summary, async |it: Call<ScriptToTry>| {
        let ScriptToTry { database, table, etl } = &it.input;
        let trial = it.control.try_script(&it.path.id, database, table, etl).await?;
        trial.map(Json).map_err(|mistake| Error::field("etl", mistake.to_string()))
    });
}
