//! DTS's ETL language. A script is parsed once, bound to each table, and then run on that table's rows.

mod bind;
pub mod charset;
mod column;
mod datum;
mod expression;
mod functions;
mod lexer;
mod number;
mod parser;
mod run;
mod statement;
mod term;
#[cfg(test)]
pub(crate) mod tests;
mod time;

use std::sync::Arc;

use penstock_core::{Address, Column, Table, TableName};
use penstock_model::Operation;
use penstock_model::console::preview::Mistake;

pub use self::column::{show, spell};
use self::parser::{Node, Syntax};
use self::statement::Statement;
pub use self::time::read_date;
use crate::span::Span;

const MAX_SCRIPT_BYTES: usize = 64 << 10;
/// A short one can take megabytes once it is compiled.
const MAX_PATTERNS: usize = 32;

#[derive(Clone, Debug)]
pub struct Script {
    text: Arc<str>,
    root: Arc<Statement>,
    names_tables: bool,
}

/// What a script does to one table. Columns are given by their places in its layout, in ascending order.
#[derive(Clone, Debug)]
pub struct Program {
    /// Their values are appended to each row. One may take the name of a dropped or a renamed column.
    pub added: Vec<Column>,
    pub dropped: Vec<usize>,
    pub renamed: Vec<(usize, String)>,
    /// The table's own columns that it may set.
    pub assigned: Vec<usize>,
    pub read: Vec<usize>,
    pub drops_rows: bool,
    /// Whether the row alone decides that it is dropped, even if other results depend on more.
    pub drops_by_row: bool,
    /// Whether its result depends on the row alone.
    pub is_repeatable: bool,
    /// What was left out for this table, and why.
    pub notes: Vec<String>,
    /// The columns that it names, as it spells them: those that the table has, and those that it lacks.
    pub found: Vec<String>,
    pub lacking: Vec<String>,
    plan: run::Plan,
}

/// What a script can know of a row besides its values.
#[derive(Clone, Copy, Debug)]
pub struct Context {
    /// `Insert` in the copy.
    pub operation: Operation,
    pub committed_at_ms: i64,
    pub scn: Option<u64>,
    pub address: Option<Address>,
}

impl Script {
    pub fn parse(text: &str) -> Result<Self, Mistake> {
        if text.len() > MAX_SCRIPT_BYTES {
            return Err(Span::default()
                .flaw(format!("A script can have at most {MAX_SCRIPT_BYTES} bytes."))
                .locate(text));
        }
        let tree = parser::parse(text).map_err(|flaw| flaw.locate(text))?;
        let nodes = tree.flatten();
        let is_table_name = |node: &&Node| matches!(&node.syntax, Syntax::Word(name) | Syntax::Backquoted(name) if name == "__TB__" || name == "__DB__");
        let names_tables = nodes.iter().any(is_table_name);
        if let Some(span) = nodes.into_iter().flat_map(statement::patterns).nth(MAX_PATTERNS) {
            return Err(span
                .flaw(format!("A script can have at most {MAX_PATTERNS} regular expressions."))
                .locate(text));
        }
        let root = Statement::new(tree, text).map_err(|flaw| flaw.locate(text))?;
        Ok(Self { text: text.into(), root: Arc::new(root), names_tables })
    }

    /// Whether it uses `__TB__` or `__DB__`, so that a renamed table may be treated otherwise.
    pub fn names_tables(&self) -> bool {
        self.names_tables
    }

    /// `source` is the table's name at the source. `find` gives the place in the layout of a name in the script.
    pub fn bind(
        &self,
        source: &TableName,
        table: &Table,
        find: &dyn Fn(&str) -> Option<usize>,
    ) -> Result<Program, Mistake> {
        bind::program(&self.root, source, table, find).map_err(|flaw| flaw.locate(&self.text))
    }
}

impl Program {
    /// Whether it leaves the table and its rows as they are.
    pub fn is_empty(&self) -> bool {
        self.added.is_empty()
            && self.dropped.is_empty()
            && self.renamed.is_empty()
            && self.assigned.is_empty()
            && !self.drops_rows
    }
}
