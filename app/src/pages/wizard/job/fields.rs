//! A job for one table, field by field.

use leptos::prelude::*;
use penstock_model::DatabaseKind;
use penstock_model::console::{JobFields, JobForm, SavedConnection};
use penstock_model::job::WriteMode;

use super::super::editor::Editor;
use crate::components::{FieldMessage, Section, Select, TextField};
use crate::language::t;
use crate::paths;
use crate::remote::Request;

type Place = fn(&mut JobFields) -> &mut String;

fn plugin(connection: &SavedConnection) -> &'static str {
    match connection.form.kind {
        DatabaseKind::Oracle => "oracle",
        DatabaseKind::Mysql if connection.form.polardbx => "polardbx20",
        DatabaseKind::Mysql => "mysql",
    }
}

#[component]
pub fn Fields(form: RwSignal<JobForm>, saved: Vec<SavedConnection>, request: Request) -> impl IntoView {
    let value = move |place: Place| {
        create_slice(
            form,
            move |form| place(&mut form.fields.clone()).clone(),
            move |form, text| *place(&mut form.fields) = text,
        )
    };
    let line = move |label, field: &'static str, placeholder: &'static str, hint, place: Place| {
        view! { <TextField label field value=value(place) request placeholder hint /> }.into_any()
    };
    let lines = move |label, field, placeholder, place: Place| {
        view! { <Editor label field value=value(place) mistake=None request placeholder /> }.into_any()
    };
    let datasource = |field: &'static str, offered: Vec<SavedConnection>, name: Place, kind: Place| {
        let present = name(&mut form.get_untracked().fields).clone();
        let mut options = vec![(String::new(), t("Choose a saved connection").to_owned())];
        options.extend(offered.iter().map(|it| (it.name.clone(), it.name.clone())));
        options.extend(options.iter().all(|(name, _)| *name != present).then(|| (present.clone(), present)));
        let offered = StoredValue::new(offered);
        let choose = move |form: &mut JobForm, chosen: String| {
            if let Some(connection) = offered.read_value().iter().find(|it| it.name == chosen) {
                *kind(&mut form.fields) = plugin(connection).into();
            }
            *name(&mut form.fields) = chosen;
            request.clear_field_error(field);
        };
        let value = create_slice(form, move |form| name(&mut form.fields.clone()).clone(), choose);
        view! {
            <div class="flex flex-col gap-1">
                <Select label=t("Datasource") id=field options value />
                <FieldMessage field request />
            </div>
        }
        .into_any()
    };
    let writable = Vec::from_iter(saved.iter().filter(|it| it.form.kind == DatabaseKind::Mysql).cloned());
    let none_saved = saved.is_empty().then(|| {
        view! { <p>{t("A job reads and writes through saved connections.")} " " <a class="link" href=paths::CONNECTIONS>{t("Save one first")}</a></p> }
    });
    let reader = datasource("job.reader.datasource", saved, |it| &mut it.reader_datasource, |it| &mut it.reader_type);
    let writer =
        datasource("job.writer.datasource", writable, |it| &mut it.writer_datasource, |it| &mut it.writer_type);
    let is_mysql = Memo::new(move |_| form.read().fields.reader_type != "oracle");
    let modes = [
        (WriteMode::Insert, t("insert: the row is dirty")),
        (WriteMode::Replace, t("replace: the old row is deleted")),
        (WriteMode::Update, t("update: the old row is updated")),
    ];
    let modes = Vec::from(modes.map(|(mode, name)| (mode, name.to_owned())));
    let table_hint = t("Write database.table, unless the connection has a default database.");
    view! {
        {none_saved}
        <div class="short-texts grid gap-4 md:grid-cols-2">
            <Section title=t("Reader")>
                {reader}
                {line(t("Table or view"), "job.reader.table", "orders", table_hint, |it| &mut it.reader_table)}
                {lines(t("Columns, constants or expressions, one to a line"), "job.reader.column", "*", |it| &mut it.reader_columns)}
                {lines(t("Where"), "job.reader.where", "created >= $bizdate", |it| &mut it.filter)}
                {line(t("Split key"), "job.reader.splitPk", t("None"), t("An integer column, by which the channels share the table."), |it| &mut it.split_key)}
                <Show when=move || is_mysql.get()>
                    {line(t("Replica may lag by (seconds)"), "job.reader.slaveDelayLimit", t("No check"), t("The job fails if the reader is a replica that lags by more."), |it| &mut it.replica_delay)}
                </Show>
            </Section>
            <Section title=t("Writer")>
                {writer}
                {line(t("Table"), "job.writer.table", "orders", table_hint, |it| &mut it.writer_table)}
                {lines(t("Columns in the reader's order, one to a line"), "job.writer.column", "*", |it| &mut it.writer_columns)}
                <div><Select label=t("If the key is taken") id="job.writer.writeMode" options=modes value=slice!(form.fields.write_mode) /></div>
                {lines(t("SQL before, one statement to a line"), "job.writer.preSql", t("None"), |it| &mut it.pre_sql)}
                {lines(t("SQL after, one statement to a line"), "job.writer.postSql", t("None"), |it| &mut it.post_sql)}
            </Section>
        </div>
        <Section title=t("Speed and dirty rows")>
            <div class="setting-fields">
                {line(t("Channels"), "job.speed.concurrent", "1", t("Each has a session at both ends."), |it| &mut it.channels)}
                {line(t("Throttle (MB/s)"), "job.speed.mbps", t("No limit"), t("Megabytes, for all channels together."), |it| &mut it.megabytes_per_second)}
                {line(t("Rows in a batch"), "job.writer.batchSize", "256", t("Each batch is one transaction."), |it| &mut it.batch_size)}
                {line(t("Dirty rows allowed"), "job.errorLimit.record", t("No limit"), t("One more fails the job."), |it| &mut it.dirty_rows)}
            </div>
        </Section>
    }
}
