//! The readers' and writers' parameters.

use std::sync::LazyLock;

use penstock_model::DatabaseKind;
use penstock_model::job::{Datasource, Query, Reader, ReaderConnection, ServerReader, ServerWriter, WriteMode, Writer};
use penstock_sql::{Fragment, name_parts};
use regex::Regex;

use super::document::{Checked, Fields, Node};
use super::script::Step;
use super::{Datasources, stream};

const STREAM: &str = "stream";
const NO_DATABASE: &str = "Its datasource names no database. Give the datasource one, or write database.table.";
const MOST_TABLES: usize = 10_000;
const MOST_COLUMNS: usize = 4096;
const MOST_CANDIDATES: usize = 16;
const USUAL_REPLICA_DELAY_SECONDS: u64 = 30;
const USUAL_BATCH_ROWS: usize = 256;
/// What DataWorks's editor adds, and what only tunes a JDBC driver.
const HARMLESS: &[&str] = &[
    "encoding",
    "envType",
    "useSpecialSecret",
    "tableComment",
    "guid",
    "fetchSize",
    "batchByteSize",
    "selectedDatabase",
    "socketTimeout",
    "queryTimeout",
    "timeout",
];

/// `orders_[0-99]`.
static NUMBERED: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^(.*)\[([0-9]{1,9})-([0-9]{1,9})\](.*)$").expect("it is constant"));

/// `None` is the stream. Both `PolarDB-X 2.0` and DataX's `mysqlreader` are known.
fn server_kind(plugin: &Node<'_>, role: &str) -> Checked<Option<DatabaseKind>> {
    let name = plugin.text()?;
    let plain: String = name.to_lowercase().chars().filter(char::is_ascii_alphanumeric).collect();
    match plain.strip_suffix(role).unwrap_or(&plain) {
        STREAM => Ok(None),
        "mysql" | "polardbx20" => Ok(Some(DatabaseKind::Mysql)),
        "oracle" if role == "reader" => Ok(Some(DatabaseKind::Oracle)),
        _ => {
            let known =
                if role == "reader" { "polardbx20, mysql, oracle and stream" } else { "polardbx20, mysql and stream" };
            Err(plugin.fault(format_args!("Penstock has no {role} {name:.64}. It has {known}.")))
        }
    }
}

fn parameters<'a>(step: &Step<'a>, role: &str) -> Checked<Fields<'a>> {
    step.parameters.as_ref().ok_or_else(|| step.plugin.fault("Its \"parameter\" is missing."))?.fields(role)
}

/// A setting stands in an entry of `connection`, or beside that list.
struct Place<'a, 'b> {
    entry: Option<Fields<'a>>,
    step: &'b Fields<'a>,
}

impl<'a, 'b> Place<'a, 'b> {
    fn all(step: &'b Fields<'a>, role: &str) -> Checked<Vec<Self>> {
        match step.get("connection") {
            Some(list) => list.list().iter().map(|entry| Ok(Self { entry: Some(entry.fields(role)?), step })).collect(),
            None => Ok(vec![Self { entry: None, step }]),
        }
    }

    fn get(&self, key: &'static str) -> Option<Node<'a>> {
        self.entry.as_ref().and_then(|entry| entry.get(key)).or(self.step.get(key))
    }

    fn require(&self, key: &'static str) -> Checked<Node<'a>> {
        self.get(key).map_or_else(|| self.entry.as_ref().unwrap_or(self.step).require(key), Ok)
    }

    fn datasources(
        &self,
        kind: DatabaseKind,
        known: &Datasources,
        names: &mut Vec<String>,
    ) -> Checked<Vec<Datasource>> {
        let (urls, user, password) = (self.get("jdbcUrl"), self.get("username"), self.get("password"));
        let (node, found) = match (self.get("datasource"), urls) {
            (None, Some(urls)) => {
                let user = user.map_or_else(|| self.require("username"), Ok)?.text()?;
                let password = password.filter(|_| known.takes_passwords).map(|it| it.password()).transpose()?;
                let read =
                    |url: &Node<'_>| known.of_jdbc(&url.url()?, &user, password.as_deref()).map_err(|it| url.fault(it));
                let list = Some(urls.list()).filter(|list| list.len() <= MOST_CANDIDATES);
                let list = list.ok_or_else(|| urls.fault(format_args!("Use at most {MOST_CANDIDATES}.")))?;
                let (good, mut bad): (Vec<_>, Vec<_>) = list.iter().map(read).partition(Result::is_ok);
                if let Some(Err(mistake)) = bad.pop() {
                    if good.is_empty() {
                        return Err(mistake);
                    }
                    urls.note("Those that cannot be used are passed over.");
                }
                (urls, good.into_iter().flatten().collect())
            }
            _ => {
                let node = self.require("datasource")?;
                let name = node.text()?;
                let found = known.named(&name).map_err(|cause| node.fault(cause))?;
                (node, vec![(name, found)])
            }
        };
        let (used, found): (Vec<_>, Vec<Datasource>) = found.into_iter().unzip();
        if found.iter().any(|datasource| datasource.endpoint.kind != kind) {
            return Err(node.fault("It is another kind of server than the plugin is for."));
        }
        names.extend(used.into_iter().take(1).filter(|name| !names.contains(name)).collect::<Vec<_>>());
        Ok(found)
    }

    fn finish(&self) -> Checked<()> {
        self.entry.as_ref().map_or(Ok(()), |entry| entry.finish(HARMLESS))
    }
}

/// One piece of SQL, without what may end it.
fn sql(node: &Node<'_>, kind: DatabaseKind, check: impl Fn(&Fragment<'_>) -> Option<&'static str>) -> Checked<String> {
    let text = node.text()?;
    let fragment = Fragment::new(&text, kind).map_err(|cause| node.fault(format_args!("In this SQL, {cause}.")))?;
    let several = fragment.has_several_statements().then_some("Write one statement, without a semicolon inside.");
    let empty = fragment.text().is_empty().then_some("Enter a value.");
    let locks = fragment.is_for_update().then_some("Remove FOR UPDATE, since the reader only reads.");
    several.or(empty).or(locks).or(check(&fragment)).map_or(Ok(fragment.text().into()), |fault| Err(node.fault(fault)))
}

/// One entry may be a list, as in `"a, b"`. A comma in quotes or parentheses parts nothing.
fn items(node: &Node<'_>, text: String, kind: DatabaseKind) -> Checked<Vec<String>> {
    match Fragment::new(&text, kind).map(|list| list.items()) {
        Ok(items) if items.len() > 1 && items.contains(&"") => Err(node.fault("Enter a value.")),
        Ok(items) if items.len() > 1 => Ok(items.into_iter().map(String::from).collect()),
        _ => Ok(vec![text]),
    }
}

fn tables(list: &Node<'_>, kind: DatabaseKind) -> Checked<Vec<String>> {
    let mut tables = Vec::new();
    for node in list.list() {
        for text in items(&node, sql(&node, kind, |_| None)?, kind)? {
            match NUMBERED.captures(&text).map(|found| found.extract()) {
                Some((_, [before, first, last, after])) => {
                    let ([low, high], width) = ([first, last].map(|it| it.parse::<u32>().unwrap_or(0)), first.len());
                    let numbers = (low.min(high)..=low.max(high)).take(MOST_TABLES + 1);
                    tables.extend(numbers.map(|number| format!("{before}{number:0width$}{after}")));
                }
                None => tables.push(text),
            }
            if tables.len() > MOST_TABLES {
                return Err(node.fault(format_args!("Use at most {MOST_TABLES}.")));
            }
        }
    }
    Ok(tables)
}

fn columns<'a>(step: &Fields<'a>) -> Checked<Vec<Node<'a>>> {
    let list = step.require("column")?;
    Some(list.list())
        .filter(|it| it.len() <= MOST_COLUMNS)
        .ok_or_else(|| list.fault(format_args!("Use at most {MOST_COLUMNS}.")))
}

pub(super) fn reader(step: &Step<'_>, known: &Datasources, names: &mut Vec<String>) -> Checked<Reader> {
    let (kind, fields) = (server_kind(&step.plugin, "reader")?, parameters(step, "reader")?);
    let Some(kind) = kind else {
        names.push(STREAM.into());
        return stream::reader(&fields, columns(&fields)?);
    };
    let (filter, mut connections) = (fields.get("where"), Vec::<ReaderConnection>::new());
    filter.iter().for_each(Node::note_stray_blanks);
    fields.find("column");
    for place in Place::all(&fields, "reader")? {
        let candidates = place.datasources(kind, known, names)?;
        let queries = match (place.get("querySql"), place.get("table")) {
            (Some(list), _) => {
                let is_query = |it: &Fragment<'_>| (!it.is_query()).then_some("Write a SELECT.");
                list.list().iter().map(|node| sql(node, kind, is_query).map(Query::Sql)).collect::<Checked<Vec<_>>>()?
            }
            (None, _) => {
                let node = place.require("table")?;
                let tables = tables(&node, kind)?;
                let has_no_home = |table: &&String| name_parts(table).is_some_and(|parts| parts.len() == 1);
                if kind == DatabaseKind::Mysql
                    && candidates.iter().any(|it| it.database.is_none())
                    && tables.iter().any(|it| has_no_home(&it))
                {
                    return Err(node.fault(NO_DATABASE));
                }
                // DataWorks takes a blank entry for the empty string.
                let entry = |node: &Node<'_>| match node.exact_text()?.trim() {
                    "" => Ok("''".to_owned()),
                    _ => sql(node, kind, |_| None),
                };
                let columns = columns(&fields)?.iter().map(entry).collect::<Checked<Vec<_>>>()?;
                let no_limit = |it: &Fragment<'_>| it.has_keyword("LIMIT").then_some("Write a condition, not a LIMIT.");
                let filter = filter.as_ref().map(|node| sql(node, kind, no_limit)).transpose()?;
                let so_far: usize = connections.iter().map(|it| it.queries.len()).sum();
                let query_bytes =
                    columns.iter().chain(&filter).map(|text| text.len() + size_of::<String>()).sum::<usize>();
                if (so_far + tables.len()) * query_bytes > 64 << 20 || so_far + tables.len() > MOST_TABLES {
                    return Err(node.fault("These are too many tables for one job."));
                }
                let query = |table| Query::Table { table, columns: columns.clone(), filter: filter.clone() };
                tables.into_iter().map(query).collect()
            }
        };
        place.finish()?;
        connections.push(ReaderConnection { candidates, queries });
    }
    let delay = fields.number("slaveDelayLimit", 0..=u32::MAX.into())?.unwrap_or(USUAL_REPLICA_DELAY_SECONDS);
    let reader = ServerReader {
        connections,
        split_key: fields.get("splitPk").map(|node| sql(&node, kind, |_| None)).transpose()?,
        most_replica_delay_seconds: (fields.flag("checkSlave")? != Some(false) && kind == DatabaseKind::Mysql)
            .then_some(delay),
        session: fields.texts("session")?,
    };
    fields.refuse(&["mandatoryEncoding"])?;
    fields.finish(HARMLESS).map(|()| Reader::Server(reader))
}

fn write_mode(node: &Node<'_>) -> Checked<WriteMode> {
    match Vec::from_iter(node.text()?.to_lowercase().split_whitespace()).join(" ").as_str() {
        "insert" | "insert into" => Ok(WriteMode::Insert),
        "replace" | "replace into" => Ok(WriteMode::Replace),
        "update" | "on duplicate key update" => Ok(WriteMode::Update),
        _ => Err(node.fault("Enter insert, replace or update.")),
    }
}

pub(super) fn writer(step: &Step<'_>, known: &Datasources, names: &mut Vec<String>) -> Checked<Writer> {
    let Some(kind) = server_kind(&step.plugin, "writer")? else {
        names.push(STREAM.into());
        return stream::writer(step.parameters.as_ref());
    };
    let fields = parameters(step, "writer")?;
    let only_one = |node: &Node<'_>| node.fault("A job writes to one table on one server.");
    let [place] = &Place::all(&fields, "writer")?[..] else { return Err(only_one(&fields.require("connection")?)) };
    let (mut datasources, node) = (place.datasources(kind, known, names)?, place.require("table")?);
    let (Some(datasource), true, [written]) = (datasources.pop(), datasources.is_empty(), &tables(&node, kind)?[..])
    else {
        return Err(only_one(&node));
    };
    let (database, table) = match name_parts(written).unwrap_or_else(|| vec![written.clone()]).as_slice() {
        [database, table] => (database.clone(), table.clone()),
        [table] => (datasource.database.clone().ok_or_else(|| node.fault(NO_DATABASE))?, table.clone()),
        _ => return Err(node.fault("Write table, or database.table.")),
    };
    let statements = |key| Ok(fields.texts(key)?.iter().map(|sql| sql.replace("@table", written)).collect());
    let writer = ServerWriter {
        columns: written_columns(&columns(&fields)?)?,
        mode: fields.get("writeMode").as_ref().map(write_mode).transpose()?.unwrap_or_default(),
        batch_rows: fields.number("batchSize", 1..=100_000)?.unwrap_or(USUAL_BATCH_ROWS),
        pre_sql: statements("preSql")?,
        post_sql: statements("postSql")?,
        session: fields.texts("session")?,
        datasource,
        database,
        table,
    };
    if fields.get("nullMode").is_some_and(|mode| mode.text().ok().as_deref() != Some("writeNull")) {
        fields.refuse(&["nullMode"])?;
    }
    fields.refuse(&["updateColumn"])?;
    place.finish()?;
    fields.finish(HARMLESS).map(|()| Writer::Server(Box::new(writer)))
}

fn written_columns(nodes: &[Node<'_>]) -> Checked<Option<Vec<String>>> {
    let mut names = Vec::<String>::new();
    for node in nodes {
        let text = node.text()?;
        if text == "*" && nodes.len() == 1 {
            return Ok(None);
        }
        for item in items(node, text, DatabaseKind::Mysql)? {
            let name =
                name_parts(&item).filter(|parts| parts.len() == 1).and_then(|mut parts| parts.pop()).unwrap_or(item);
            if names.iter().any(|earlier| earlier.eq_ignore_ascii_case(&name)) {
                return Err(node.fault(format_args!("{name} is listed twice.")));
            } else if names.len() == MOST_COLUMNS {
                return Err(node.fault(format_args!("Use at most {MOST_COLUMNS}.")));
            }
            names.push(name);
        }
    }
    Ok(Some(names))
}
