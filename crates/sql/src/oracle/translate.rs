//! What an Oracle table becomes in MySQL's dialect. Whatever cannot be kept is noted, never guessed.

mod alteration;
mod check;
mod column;
mod comments;
mod create;
pub mod decimal;
mod default;
mod expression;
mod foreign_keys;
mod keys;
mod mapping;
mod moment;
mod names;
mod row_size;
mod target;

use penstock_core::{Charset, DestinationTraits, TableDefinition, TableName};
use penstock_model::{ColumnOverride, NameCase};

pub use self::alteration::{Version, alter_table};
pub use self::column::ColumnPlan;
use self::create::Clauses;
pub(super) use self::expression::unquoted;
pub use self::mapping::{has_fraction_beyond, misfits, text_length};
pub use self::moment::days_in_month;
pub use self::target::{Capacity, Target};
use super::TableSchema;

const ADDRESS_COLUMN: &str = "PENSTOCK_ROWID";
/// Compares code points and ignores trailing blanks, as Oracle compares CHAR.
const PADDING_COLLATION: &str = "utf8mb4_bin";

#[derive(Clone, Debug, Default)]
pub struct Rules {
    pub name_case: NameCase,
    pub overrides: Vec<ColumnOverride>,
    pub traits: DestinationTraits,
    /// A table without a usable key may get its ROWIDs as one.
    pub may_add_address: bool,
    /// Changes will have to find their rows.
    pub streams: bool,
    /// No row from Oracle has to pass the table's checks.
    pub is_script: bool,
    /// Rows go to no table: numbers and times become their exact text, and columns keep Oracle's `declared` types.
    pub for_subscribers: bool,
}

impl Rules {
    pub fn table_name(&self, owner: &str, table: &str) -> TableName {
        TableName::new(self.name_case.apply(owner), self.name_case.apply(table))
    }

    /// The default of databases and tables.
    pub fn charset(&self) -> Charset {
        Charset { name: "utf8mb4".into(), collation: Some(self.collation().into()) }
    }

    fn collation(&self) -> &str {
        self.traits.exact_collation.as_deref().unwrap_or(PADDING_COLLATION)
    }

    fn override_of(&self, owner: &str, table: &str, column: &str) -> Option<&ColumnOverride> {
        self.overrides.iter().find(|it| it.column == column && it.table == table && it.database == owner)
    }
}

/// What finds a row at the destination.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Identity {
    /// The key that primary-key supplemental logging always logs.
    Key,
    /// The ROWID, in a column of its own.
    Address,
    /// A unique key that Oracle may not have chosen to log.
    UncertainKey,
    /// All the row's values.
    Keyless,
}

/// Why a table cannot be carried.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    /// The source's name of the column that it is about.
    pub column: Option<String>,
    pub cause: String,
    pub remedy: String,
}

#[derive(Clone, Debug)]
pub struct Translation {
    pub name: TableName,
    /// One for each column of the schema, in its order.
    pub columns: Vec<ColumnPlan>,
    pub identity: Identity,
    /// What is left out or changed, apart from columns.
    pub notes: Vec<String>,
    pub faults: Vec<Fault>,
    /// `None` if there is a fault. The layout has an origin, whose notes are empty.
    pub definition: Option<TableDefinition>,
    /// What is kept with a slightly different meaning. Only scripts have any.
    pub remarks: Vec<String>,
    /// The place of the AUTO_INCREMENT column.
    pub counter: Option<usize>,
    clauses: Clauses,
}

/// Whether a note tells of something that the destination lacks, and not of a change of form.
pub fn is_loss(note: &str) -> bool {
    [" is left out", " is not kept.", " does not generate "].iter().any(|it| note.contains(it))
        && !note.contains("in UTC")
}

impl Translation {
    /// What AUTO_INCREMENT starts at to go on with `next`. `None` without a counter whose type holds that.
    pub fn counter_start(&self, next: i128) -> Option<u64> {
        let range = self.columns[self.counter?].target?.range()?;
        u64::try_from(next).ok().filter(|_| next > 1 && range.contains(&next))
    }

    /// The notes on the table and on its columns.
    pub fn all_notes(&self, schema: &TableSchema) -> Vec<String> {
        let columns = schema.columns.iter().zip(&self.columns);
        let notes =
            columns.flat_map(|(column, plan)| plan.notes.iter().map(|it| format!("Column {}: {it}", column.name)));
        notes.chain(self.notes.iter().cloned()).collect()
    }
}

/// A translation in the making.
struct Draft<'a> {
    schema: &'a TableSchema,
    rules: &'a Rules,
    columns: Vec<ColumnPlan>,
    notes: Vec<String>,
    faults: Vec<Fault>,
    remarks: Vec<String>,
    /// The AUTO_INCREMENT column.
    counter: Option<usize>,
}

impl Draft<'_> {
    fn fault(&mut self, column: Option<usize>, cause: impl Into<String>, remedy: impl Into<String>) {
        let column = column.map(|index| self.schema.columns[index].name.clone());
        self.faults.push(Fault { column, cause: cause.into(), remedy: remedy.into() });
    }

    fn leave_out(&mut self, what: &str, name: &str, reason: &str) {
        self.notes.push(format!("{what} {name} is left out: {reason}."));
    }

    /// The place and the type of a column that the destination will have, or why it will not.
    fn carried(&self, name: &str) -> Result<(usize, Target), String> {
        let index = self.schema.position(name).ok_or_else(|| format!("{name} is not a column"))?;
        Ok((index, self.columns[index].target.ok_or_else(|| format!("column {name} is not carried"))?))
    }
}

/// `None` for a type that cannot be carried.
pub(super) fn usual_type(source: &super::DataType) -> Option<Target> {
    mapping::usual(source)
}

pub fn translate(schema: &TableSchema, rules: &Rules) -> Translation {
    let (columns, notes, faults, remarks, counter) = Default::default();
    let mut draft = Draft { schema, rules, columns, notes, faults, remarks, counter };
    draft.plan_columns();
    let mut keys = draft.plan_unique_keys();
    let foreign_keys = draft.plan_foreign_keys();
    draft.check_names(keys.identity == Identity::Address);

    let mut pinned = vec![false; schema.columns.len()];
    for index in keys.unique_columns().chain(foreign_keys.iter().flat_map(|key| key.columns.iter().copied())) {
        pinned[index] = true;
        draft.make_exact(index);
    }
    draft.fit_row(&keys, &pinned);
    draft.plan_indexes(&mut keys, foreign_keys.len());
    draft.plan_counter(&keys);

    let clauses = draft.clauses(&keys, &foreign_keys);
    let definition = draft.define(keys.identity, &clauses);
    let Draft { columns, notes, faults, remarks, counter, .. } = draft;
    let name = rules.table_name(&schema.owner, &schema.name);
    Translation { name, columns, identity: keys.identity, notes, faults, definition, remarks, counter, clauses }
}

#[cfg(test)]
mod tests;
