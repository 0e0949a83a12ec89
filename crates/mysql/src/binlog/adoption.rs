//! A table that enters the selection from outside has no history. The source describes it as it is now, and it is
//! adopted when capture has come that far.

use std::collections::BTreeMap;

use penstock_core::{Catalog, Position, Result, SchemaChange, SchemaChangeKind, Selection, TableFate, TableName};
use penstock_model::Endpoint;

use crate::source::{Resume, Session};

#[derive(Default)]
pub(super) struct Adoption {
    unknown: Vec<TableName>,
    described: Option<(Position, BTreeMap<TableName, TableFate>)>,
}

impl Adoption {
    /// To be called whenever the catalog changes.
    pub fn review(&mut self, catalog: &Catalog) {
        self.unknown =
            catalog.tables.iter().filter(|(_, layout)| layout.is_none()).map(|(name, _)| name.clone()).collect();
        // The description may be older than this change, or lack a table.
        self.described = None;
    }

    /// The change that adopts the tables, once `reached` is where their descriptions hold.
    pub async fn due(
        &mut self,
        resume: &Resume,
        reached: Position,
        endpoint: &Endpoint,
        selection: &Selection,
    ) -> Result<Option<SchemaChange>> {
        if self.unknown.is_empty() {
            return Ok(None);
        }
        if self.described.is_none() {
            let mut session = Session::open(endpoint, Some(&resume.at(reached))).await?;
            let (tables, at) = session.describe_at_position(selection, &|name| self.unknown.contains(name)).await?;
            let mut fates: BTreeMap<_, _> = self.unknown.iter().map(|name| (name.clone(), TableFate::Gone)).collect();
            fates.extend(tables.into_iter().map(|(it, _)| (it.layout.name.clone(), TableFate::Known(it.layout))));
            self.described = Some((at.position, fates));
        }
        let Some((_, fates)) = self.described.take_if(|(position, _)| *position <= reached) else { return Ok(None) };
        let names = self.unknown.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
        Ok(Some(SchemaChange {
            kind: SchemaChangeKind::Recopy,
            summary: format!("the arrival of {names} from outside the selection"),
            involved: self.unknown.clone(),
            tables: fates.into_iter().collect(),
            ..SchemaChange::default()
        }))
    }
}
