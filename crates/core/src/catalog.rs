use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Charset, SchemaChange, Table, TableName};

/// The selected databases and tables as they are at one position of the log.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Catalog {
    pub databases: BTreeMap<String, Charset>,
    /// `None` for a table that came from outside the selection, until the source has described it.
    #[serde(with = "as_pairs")]
    pub tables: BTreeMap<TableName, Option<Arc<Table>>>,
}

/// What a schema change leaves under a table's name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TableFate {
    Gone,
    Unknown,
    Known(Arc<Table>),
}

impl Catalog {
    pub fn layout(&self, name: &TableName) -> Option<&Arc<Table>> {
        self.tables.get(name)?.as_ref()
    }

    pub fn set(&mut self, name: &TableName, fate: &TableFate) {
        match fate {
            TableFate::Gone => self.tables.remove(name),
            TableFate::Unknown => self.tables.insert(name.clone(), None),
            TableFate::Known(layout) => self.tables.insert(name.clone(), Some(layout.clone())),
        };
    }

    pub fn apply(&mut self, change: &SchemaChange) {
        self.databases.extend(change.databases.iter().cloned());
        for (name, fate) in &change.tables {
            self.set(name, fate);
        }
    }
}

/// JSON has no maps with structured keys.
mod as_pairs {
    use std::collections::BTreeMap;

    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<K: Serialize, V: Serialize, S: Serializer>(
        map: &BTreeMap<K, V>,
        to: S,
    ) -> Result<S::Ok, S::Error> {
        to.collect_seq(map)
    }

    pub fn deserialize<'de, K, V, D>(from: D) -> Result<BTreeMap<K, V>, D::Error>
    where
        K: Deserialize<'de> + Ord,
        V: Deserialize<'de>,
        D: Deserializer<'de>,
    {
        Ok(Vec::<(K, V)>::deserialize(from)?.into_iter().collect())
    }
}
