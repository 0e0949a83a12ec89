//! The DDL that a task runs, and what Oracle's types become.

use axum::Json;
use penstock_model::ColumnOverride;
use penstock_model::console::{DdlChoice, DdlCounts, DdlEntry, DdlQuery, MappingForm};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::answer::{Download, SQL};
use super::operation::{Api, Call};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Search {
    pub search: String,
}

#[derive(Serialize, JsonSchema)]
struct SchemaSummary {
    counts: DdlCounts,
    /// What holds up a started task. It is not among the items.
    blocking: Vec<DdlEntry>,
    /// Only for a draft.
    assessed_at_ms: Option<i64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Decision {
    /// The item's id, such as `view shop.totals`.
    item: String,
    /// The item's, so that no decision falls on DDL that has changed since it was read.
    checksum: String,
    choice: DdlChoice,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ColumnTypes {
    column_types: Vec<ColumnOverride>,
}

pub fn add(api: &mut Api) {
    api.tag = "Schema";
    let summary = "Count a draft's assessment, or the DDL that a started task reports";
    api.add(("GET /tasks/{id}/ddl", "read_ddl"), summary, async |it: Call| {
        let page = it.control.ddl_page(&it.path.id, &DdlQuery::default()).await?;
        Ok(Json(SchemaSummary { counts: page.counts, blocking: page.blocking, assessed_at_ms: page.assessed_at_ms }))
    });
    api.add(
        ("DELETE /tasks/{id}/ddl", "forget_assessment"),
        "Have a draft assessed anew when it is next read",
        async |it: Call| it.control.setup(&it.path.id).await.map(|task| it.control.forget_assessment(&task.id)),
    );
    api.add(("GET /tasks/{id}/ddl/items", "list_ddl"), "List the DDL, problems first", async |it: Call<Search>| {
        let read = async |page| {
            let query = DdlQuery { search: it.input.search.clone(), page, left_behind_page: 0 };
            it.control.ddl_page(&it.path.id, &query).await.map(|found| (found.entries, found.matching))
        };
        it.paging.gather(DdlQuery::PAGE_SIZE, read).await
    });
    let summary = "List the objects that a draft will not carry";
    api.add(("GET /tasks/{id}/ddl/left-behind", "list_left_behind"), summary, async |it: Call<Search>| {
        let read = async |left_behind_page| {
            let query = DdlQuery { search: it.input.search.clone(), page: 0, left_behind_page };
            it.control.ddl_page(&it.path.id, &query).await.map(|found| (found.left_behind, found.matching_left_behind))
        };
        it.paging.gather(DdlQuery::LEFT_BEHIND_PAGE_SIZE, read).await
    });
    api.add(
        ("GET /tasks/{id}/ddl/script", "read_assessment"),
        "Download a draft's assessment as a script",
        async |it: Call| it.control.export_assessment(&it.path.id).await.map(Download::<SQL>::of_text),
    );
    api.add(
        ("POST /tasks/{id}/ddl/decisions", "decide_ddl"),
        "Edit, skip or retry an item",
        async |it: Call<Decision>| {
            it.control.decide(&it.path.id, it.input.item, it.input.checksum, it.input.choice).await
        },
    );
    api.add(
        ("GET /tasks/{id}/mapping", "list_mapped_tables"),
        "List what an Oracle source's tables become",
        async |it: Call| {
            let (control, id) = (&it.control, &it.path.id);
            let (tables, form) = (control.mapped_tables(id).await?, control.setup(id).await?.form.mapping);
            let read = async |page| {
                let some = tables.chunks(MappingForm::PAGE_SIZE).nth(page).unwrap_or_default().to_vec();
                Ok((control.preview_mapping(id, form.clone(), some).await?, tables.len()))
            };
            it.paging.gather(MappingForm::PAGE_SIZE, read).await
        },
    );
    let summary = "Choose other types for the columns of a task that is paused or has failed";
    api.add(("PUT /tasks/{id}/mapping", "set_overrides"), summary, async |it: Call<ColumnTypes>| {
        it.control.set_overrides(&it.path.id, it.input.column_types).await
    });
}
