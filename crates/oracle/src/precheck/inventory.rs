//! What is selected, and what it would become.

use penstock_core::{Result, Selection, TableDefinition, TableName};
use penstock_model::{DatabaseSelection, LeftBehind, TaskDefinition};
use penstock_sql::oracle::translate::{ColumnPlan, Translation};
use penstock_sql::oracle::{ColumnSchema, TableSchema};

use crate::connection::Connection;
use crate::database::Database;
use crate::dictionary::{Described, is_oracles_own};
use crate::mapper::Mapper;

pub(super) struct Selected {
    /// At the source.
    pub name: TableName,
    pub bytes: u64,
    pub schema: TableSchema,
    pub translation: Translation,
    /// `None` if the translation has a fault.
    pub definition: Option<TableDefinition>,
}

impl Selected {
    pub fn columns(&self) -> impl Iterator<Item = (&ColumnSchema, &ColumnPlan)> {
        self.schema.columns.iter().zip(&self.translation.columns)
    }
}

#[derive(Default)]
pub(super) struct Inventory {
    pub tables: Vec<Selected>,
    /// What is selected and cannot be found or used, each with the reason.
    pub faults: Vec<String>,
    /// Views, code, triggers, sequences, and tables that hold no lasting rows.
    pub left_behind: Vec<String>,
}

impl Inventory {
    pub async fn take(
        source: &mut Connection,
        database: &Database,
        task: &TaskDefinition,
        mapper: &Mapper,
    ) -> Result<Self> {
        let mut inventory = Self::default();
        let has_flag = source.has_column("DBA_USERS", "ORACLE_MAINTAINED").await?;
        let flag = if has_flag { "ORACLE_MAINTAINED" } else { "'N'" };
        let sql = format!("SELECT USERNAME, {flag} FROM DBA_USERS WHERE UPPER(USERNAME) = UPPER(:1)");
        for object in &task.objects {
            let owner = &object.database;
            let alike = source.rows(&sql, &[owner]).await?;
            let fault = match (alike.iter().find(|row| row.text(0) == owner), alike.first()) {
                (Some(row), _) if row.text(1) == "Y" || is_oracles_own(owner) => "it is Oracle's own".into(),
                (Some(_), _) => {
                    inventory.add_schema(source, object, mapper).await?;
                    continue;
                }
                (None, Some(other)) => format!("no such schema, but there is {}", other.text(0)),
                (None, None) if database.is_cdb && database.container.is_none() => {
                    "no such schema in the root; use the service name of its PDB".into()
                }
                (None, None) => "no such schema".to_owned(),
            };
            inventory.faults.push(format!("{owner}: {fault}"));
        }
        Ok(inventory)
    }

    async fn add_schema(&mut self, source: &mut Connection, object: &DatabaseSelection, mapper: &Mapper) -> Result<()> {
        let owner = object.database.as_str();
        let named: Option<Vec<_>> =
            object.only_tables().map(|tables| tables.iter().map(|it| it.name.clone()).collect());
        let described = source.describe_tables(owner, named.as_deref()).await?;
        let has = |name: &str| described.binary_search_by(|it| it.schema.name.as_str().cmp(name)).is_ok();
        for name in named.iter().flatten().filter(|name| !has(name)) {
            self.faults.push(format!("{owner}.{name}: no such table, or it is temporary or external"));
        }
        let left = source.left_behind(owner, &Selection::new(std::slice::from_ref(object))).await?;
        // A materialized view's rows are in a table of the same name, which is carried.
        let line =
            |it: &LeftBehind| format!("{} {}", it.kind.replace("materialized", "the query of materialized"), it.name);
        self.left_behind.extend(left.iter().map(line));
        for Described { schema, objects, bytes, .. } in described {
            let (name, translation) = (TableName::new(owner, &schema.name), mapper.translate(&schema));
            let definition = translation.faults.is_empty().then(|| mapper.define(&schema, &objects)).transpose()?;
            self.tables.push(Selected { name, bytes, schema, translation, definition });
        }
        Ok(())
    }
}
