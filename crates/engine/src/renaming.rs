//! Lets the engine speak of tables by the source's names, and keeps it to its own rows of a merged table.

use std::sync::Arc;

use async_trait::async_trait;
use penstock_core::{
    Charset, DestinationSession, Edit, ForeignKey, Indexes, Occupancy, Result, Row, SourceObject, Statement, Swap,
    TableDefinition, TableName, Target, Write,
};
use penstock_transform::shape::Rules;

/// Targets, foreign keys, statements, objects, swaps, and databases to find or drop must already be as the destination is to have them.
pub(crate) struct Renaming {
    pub inner: Box<dyn DestinationSession>,
    pub rules: Arc<Rules>,
}

impl Renaming {
    /// Returns `false` for a table that is not merged.
    async fn remove_own_rows(&mut self, table: &TableName) -> Result<bool> {
        let Some(label) = self.rules.label(table) else { return Ok(false) };
        self.remove_share(table, &self.rules.settings.merge.column.clone(), &label).await.map(|()| true)
    }
}

#[async_trait]
impl DestinationSession for Renaming {
    async fn load_checkpoint(&mut self) -> Result<Vec<(String, String)>> {
        self.inner.load_checkpoint().await
    }

    async fn write(&mut self, writes: &[(Target, Write)]) -> Result<Vec<u64>> {
        self.inner.write(writes).await
    }

    async fn read(&mut self, target: &Target, keys: &[Row]) -> Result<Vec<Row>> {
        self.inner.read(target, keys).await
    }

    async fn insert_free(&mut self, target: &Target, rows: Vec<Row>) -> Result<Vec<bool>> {
        self.inner.insert_free(target, rows).await
    }

    async fn commit(&mut self, edits: &[Edit]) -> Result<()> {
        self.inner.commit(edits).await
    }

    async fn occupancy(&mut self, table: &TableName) -> Result<Occupancy> {
        match self.rules.label(table) {
            Some(label) => self.share_occupancy(table, &self.rules.settings.merge.column.clone(), &label).await,
            None => self.inner.occupancy(&self.rules.destination(table)).await,
        }
    }

    async fn share_occupancy(&mut self, table: &TableName, column: &str, label: &str) -> Result<Occupancy> {
        self.inner.share_occupancy(&self.rules.destination(table), column, label).await
    }

    async fn remove_share(&mut self, table: &TableName, column: &str, label: &str) -> Result<()> {
        self.inner.remove_share(&self.rules.destination(table), column, label).await
    }

    async fn create_database(&mut self, name: &str, charset: &Charset) -> Result<()> {
        let chosen = self.rules.settings.charset.clone().map(|name| Charset { name, collation: None });
        self.inner.create_database(&self.rules.database(name), chosen.as_ref().unwrap_or(charset)).await
    }

    async fn has_database(&mut self, name: &str) -> Result<bool> {
        self.inner.has_database(name).await
    }

    async fn drop_database(&mut self, name: &str) -> Result<()> {
        self.inner.drop_database(name).await
    }

    async fn swap_tables(&mut self, swaps: &[Swap]) -> Result<()> {
        self.inner.swap_tables(swaps).await
    }

    async fn create_table(&mut self, definition: &TableDefinition, indexes: Indexes) -> Result<()> {
        if !self.rules.is_merged(&definition.layout.name) {
            return self.inner.create_table(&self.rules.definition(definition)?, indexes).await;
        }
        // A unique index could not be added later, while another source's slices still disagree.
        self.inner.create_table(&self.rules.definition(definition)?, Indexes::All).await?;
        self.add_columns(definition).await
    }

    async fn add_columns(&mut self, definition: &TableDefinition) -> Result<()> {
        self.inner.add_columns(&self.rules.definition(definition)?).await
    }

    async fn add_indexes(&mut self, definition: &TableDefinition, indexes: Indexes) -> Result<()> {
        self.inner.add_indexes(&self.rules.definition(definition)?, indexes).await
    }

    async fn add_foreign_keys(&mut self, table: &TableName, keys: &[&ForeignKey]) -> Result<()> {
        self.inner.add_foreign_keys(&self.rules.destination(table), keys).await
    }

    async fn drop_foreign_keys(&mut self, child: &TableName, parent: &TableName) -> Result<()> {
        self.inner.drop_foreign_keys(&self.rules.destination(child), &self.rules.destination(parent)).await
    }

    async fn has_counter(&mut self, table: &TableName) -> Result<bool> {
        self.inner.has_counter(&self.rules.destination(table)).await
    }

    async fn raise_counter(&mut self, table: &TableName, next: u64) -> Result<()> {
        self.inner.raise_counter(&self.rules.destination(table), next).await
    }

    async fn drop_column(&mut self, table: &TableName, column: &str) -> Result<()> {
        // Other sources may still need it.
        if self.rules.is_merged(table) {
            return Ok(());
        }
        self.inner.drop_column(&self.rules.destination(table), column).await
    }

    async fn empty_table(&mut self, table: &TableName) -> Result<()> {
        if self.remove_own_rows(table).await? {
            return Ok(());
        }
        self.inner.empty_table(&self.rules.destination(table)).await
    }

    async fn drop_table(&mut self, table: &TableName) -> Result<()> {
        if self.remove_own_rows(table).await? {
            return Ok(());
        }
        self.inner.drop_table(&self.rules.destination(table)).await
    }

    async fn has_object(&mut self, object: &SourceObject) -> Result<bool> {
        self.inner.has_object(object).await
    }

    async fn drop_object(&mut self, object: &SourceObject) -> Result<()> {
        self.inner.drop_object(object).await
    }

    async fn replace_object(&mut self, object: &SourceObject, create: &str) -> Result<()> {
        self.inner.replace_object(object, create).await
    }

    async fn fingerprint(&mut self, tables: &[TableName]) -> Result<String> {
        // Other tasks change a merged table too, and no statement runs on it.
        let own = tables.iter().filter(|table| !self.rules.is_merged(table));
        let names: Vec<_> = own.map(|table| self.rules.destination(table)).collect();
        self.inner.fingerprint(&names).await
    }

    async fn run_ddl(&mut self, statement: &Statement) -> Result<Vec<String>> {
        self.inner.run_ddl(statement).await
    }

    async fn run_edited(&mut self, database: &str, statement: &Statement) -> Result<()> {
        self.inner.run_edited(&self.rules.database(database), statement).await
    }
}
