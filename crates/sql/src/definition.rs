//! A whole CREATE TABLE, as `SHOW CREATE TABLE` gives it.

use std::sync::Arc;

use penstock_core::{Charset, Indexes, Key, KeyKind, TableDefinition, TableName, same_identifier};

use crate::ast::{CreateTable, Ddl, Element};
use crate::layout;
use crate::lexer::{Dialect, SyntaxError};
use crate::parser::{DefaultCollations, Parsed, Parser, Rewrite, rewritten};

pub fn is_transactional_engine(engine: &str) -> bool {
    ["innodb", "rocksdb", "tokudb", "xengine"].iter().any(|name| name.eq_ignore_ascii_case(engine))
}

/// Other engines show rows that are kept elsewhere, so their changes are not logged under the table's name.
pub fn is_supported_engine(engine: &str) -> bool {
    let without_transactions = ["myisam", "aria", "memory", "heap", "csv", "archive"];
    is_transactional_engine(engine) || without_transactions.iter().any(|name| name.eq_ignore_ascii_case(engine))
}

fn parse(mut parser: Parser<'_>) -> Parsed<(CreateTable, Vec<Rewrite>)> {
    match parser.statement()? {
        Ddl::CreateTable(create) if !create.elements.is_empty() => Ok((*create, parser.rewrites)),
        _ => Err(SyntaxError("it is not a table".into())),
    }
}

/// Reads the output of `SHOW CREATE TABLE`.
pub fn describe(
    name: &TableName,
    text: &str,
    dialect: Dialect,
    default_collations: &DefaultCollations,
) -> Result<TableDefinition, SyntaxError> {
    let mut parser = Parser::new(text, dialect, &name.database)?;
    parser.default_collations = Some(default_collations);
    let (create, mut rewrites) = parse(parser)?;
    let counter = create.options.auto_increment.clone();
    if let Some((_, span)) = &counter {
        rewrites.push((text[..span.start].trim_end().len()..span.end, String::new()));
    }
    Ok(TableDefinition {
        layout: Arc::new(layout::create(create, &Charset::default(), true)?.table),
        create: rewritten(text, 0..text.len(), &rewrites),
        auto_increment: counter.map(|(next, _)| next),
    })
}

/// A table's definition, taken apart so that its indexes and foreign keys can come after its rows.
pub struct CreateStatement {
    head: String,
    /// Columns, checks, and the keys that cannot wait.
    essentials: Vec<String>,
    deferred: Vec<(Key, String)>,
    tail: String,
}

impl CreateStatement {
    pub fn new(definition: &TableDefinition) -> Result<Self, SyntaxError> {
        let (text, layout) = (&definition.create, &definition.layout);
        // Only the commas matter here, so every version comment is read as code.
        let dialect = Dialect { version: u32::MAX, ..Dialect::default() };
        let (create, _) = parse(Parser::new(text, dialect, &layout.name.database)?)?;
        let counter_column = create.elements.iter().find_map(|(element, _)| match element {
            Element::Column(column) if column.auto_increment => Some(column.column.name.as_str()),
            _ => None,
        });
        let leads_with_counter =
            |key: &Key| key.column_names().next().zip(counter_column).is_some_and(|(a, b)| same_identifier(a, b));
        let cannot_wait = |key: &Key| {
            // Without a primary key, InnoDB stores rows by the first unique key; adding that later rebuilds the table.
            key.kind == KeyKind::Primary
                || leads_with_counter(key)
                || layout.identity().is_some_and(|it| it.name == key.name)
        };
        let (mut essentials, mut deferred) = (Vec::new(), Vec::new());
        for (element, span) in &create.elements {
            let clause = text[span.clone()].trim().to_string();
            match element {
                Element::Key(index) if !cannot_wait(&index.key) => deferred.push((index.key.clone(), clause)),
                Element::ForeignKey(_) => {}
                _ => essentials.push(clause),
            }
        }
        // MyISAM lets the counter be a later part of a key, and InnoDB does not.
        let unindexed_counter = counter_column.filter(|_| !layout.keys.iter().any(leads_with_counter));
        essentials.extend(unindexed_counter.map(|name| format!("KEY ({})", crate::quote(name))));
        let start = create.elements.first().map_or(0, |(_, span)| span.start);
        let end = create.elements.last().map_or(0, |(_, span)| span.end);
        let counter = definition.auto_increment.map(|next| format!(" AUTO_INCREMENT={next}")).unwrap_or_default();
        Ok(Self { head: text[..start].into(), essentials, deferred, tail: format!("){counter}{}", &text[end + 1..]) })
    }

    /// The indexes beyond the essential ones, with their clauses.
    pub fn indexes(&self, wanted: Indexes) -> impl Iterator<Item = &(Key, String)> {
        self.deferred.iter().filter(move |(key, _)| match wanted {
            Indexes::Essential => false,
            Indexes::NonUnique => !key.is_unique(),
            Indexes::All => true,
        })
    }

    pub fn render(&self, wanted: Indexes) -> String {
        let indexes = self.indexes(wanted).map(|(_, clause)| clause.as_str());
        let clauses: Vec<_> = self.essentials.iter().map(String::as_str).chain(indexes).collect();
        format!("{}\n  {}\n{}", self.head, clauses.join(",\n  "), self.tail)
    }
}
