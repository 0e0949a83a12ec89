//! PolarDB-X logs DDL in MySQL's dialect, after comment lines that hold its own. The first can be missing.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use penstock_core::{Catalog, ErrorKind, LoggedDdl, Result, SchemaChange, SchemaChangeKind, Table, TableName};
use penstock_sql::Dialect;
use penstock_sql::adapt::{Removal, removed_rows};

const ORIGINAL: &str = "# POLARX_ORIGIN_SQL=";
const IN_BASE64: &str = "# POLARX_ORIGIN_SQL_ENCODE=BASE64";

pub(super) struct Logged<'a> {
    /// As the client wrote it.
    original: Option<String>,
    pub for_mysql: &'a str,
}

impl<'a> Logged<'a> {
    pub fn read(text: &'a str) -> Result<Self> {
        let (mut comments, mut for_mysql) = (Vec::new(), text.trim_start());
        while for_mysql.starts_with('#') {
            let (line, rest) = for_mysql.split_once('\n').unwrap_or((for_mysql, ""));
            comments.push(line.trim_end());
            for_mysql = rest.trim_start();
        }
        let original = match comments.iter().find_map(|line| line.strip_prefix(ORIGINAL)) {
            Some(encoded) if comments.contains(&IN_BASE64) => {
                let damaged = |_| ErrorKind::LogUnreadable.because("the original of a DDL statement is not Base64");
                Some(String::from_utf8_lossy(&STANDARD.decode(encoded).map_err(damaged)?).into())
            }
            plain => plain.map(String::from),
        };
        Ok(Self { original, for_mysql })
    }

    /// Rows that go with a partition leave no events, and the statement for MySQL does not show it.
    pub fn removal(&self, database: &str, dialect: Dialect, catalog: &Catalog) -> Option<SchemaChange> {
        let (mut involved, mut summary) = (Vec::new(), String::new());
        for text in self.original.as_deref().into_iter().chain([self.for_mysql]) {
            let is_hit: Box<dyn Fn(&TableName) -> bool> = match removed_rows(text, dialect) {
                Removal::Nothing => continue,
                Removal::Several => Box::new(|_| true),
                Removal::Table(named) if named.database.is_empty() => {
                    Box::new(move |name| name.eq_ignoring_case(&TableName::new(database, &named.table)))
                }
                Removal::Table(named) => Box::new(move |name| name.eq_ignoring_case(&named)),
            };
            involved = catalog.tables.keys().filter(|name| is_hit(name)).cloned().collect();
            // It ends before the first string, which could be a row's value.
            summary =
                text.split(['\'', '"']).next().unwrap_or_default().split_whitespace().collect::<Vec<_>>().join(" ");
            break;
        }
        let sql = self.original.clone().unwrap_or(self.for_mysql.into());
        let as_logged = Some(LoggedDdl { database: database.into(), sql });
        let change =
            SchemaChange { kind: SchemaChangeKind::Recopy, summary, involved, as_logged, ..SchemaChange::default() };
        (!change.involved.is_empty()).then_some(change)
    }
}

/// PolarDB-X logs a cascade that its compute node runs, and not one that it leaves to a data node.
pub(crate) fn refuse_cascades(table: &Table) -> Result<()> {
    match table.unlogged_cascades().next() {
        Some(key) => Err(ErrorKind::Unsupported.because(format!(
            "Foreign key {} of {} cascades, and PolarDB-X's binlog holds only some cascades",
            key.name, table.name
        ))),
        None => Ok(()),
    }
}
