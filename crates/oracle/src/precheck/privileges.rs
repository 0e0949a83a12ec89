//! What the account still needs, found by trying wherever a trial changes nothing.

use std::collections::HashSet;

use penstock_core::{ErrorKind, Result, TableName};
use penstock_model::{Check, Finding, OracleSettings, Phase, TaskDefinition};

use super::script::{Script, quote_table};
use crate::connection::{Connection, Failure, NO_SUCH_OBJECT, quote};
use crate::database::Container;

const DICTIONARY_VIEWS: &[&str] = &[
    "V$DATABASE",
    "V$PARAMETER",
    "DBA_USERS",
    "DBA_OBJECTS",
    "DBA_TABLES",
    "DBA_TAB_COLS",
    "DBA_CONSTRAINTS",
    "DBA_CONS_COLUMNS",
    "DBA_INDEXES",
    "DBA_IND_COLUMNS",
    "DBA_SEGMENTS",
    "DBA_EXTENTS",
    "DBA_TABLESPACES",
    "DBA_TRIGGERS",
    "DBA_LOG_GROUPS",
    "DBA_TAB_COLUMNS",
    "DBA_TAB_COMMENTS",
    "DBA_COL_COMMENTS",
    "DBA_IND_EXPRESSIONS",
    "DBA_OBJECT_TABLES",
    "DBA_EXTERNAL_TABLES",
    "DBA_MVIEW_LOGS",
    "DBA_SOURCE",
    "DBA_VIEWS",
    "DBA_POLICIES",
    "DBA_2PC_PENDING",
    "GV$TRANSACTION",
];
const LOG_VIEWS: &[&str] = &["V$DATABASE", "V$THREAD", "V$LOG", "V$LOGFILE", "V$ARCHIVED_LOG"];
/// A package that the account may not execute is an unknown name to PL/SQL and to SQL.
const UNKNOWN_NAME: &[u32] = &[6550, 904];
const CATALOG_ROLE: &str = "SELECT_CATALOG_ROLE";

pub(super) struct Audit {
    user: String,
    pdb: Option<Container>,
    /// Whether the account exists in every container.
    is_common: bool,
    held: HashSet<String>,
    missing: Vec<String>,
    script: Script,
    /// Without it, no other item can be checked.
    pub reads_dictionary: bool,
}

/// Whether a statement got past the check of privileges. What it fails of afterwards does not matter.
fn is_allowed<T>(trial: Result<T, Failure>) -> Result<bool> {
    match trial {
        Err(failure) if failure.is(&[NO_SUCH_OBJECT]) || failure.is(UNKNOWN_NAME) => Ok(false),
        Err(failure) if failure.error.kind() == ErrorKind::AccessDenied => Ok(false),
        Err(failure) if failure.code.is_none() || failure.error.kind() == ErrorKind::Connection => Err(failure.error),
        _ => Ok(true),
    }
}

async fn may_read(session: &mut Connection, object: &str) -> Result<bool> {
    is_allowed(session.rows(&format!("SELECT 1 FROM {object} WHERE 1 = 0"), &[]).await)
}

async fn system_privileges(session: &mut Connection) -> Result<HashSet<String>> {
    Ok(session.rows("SELECT PRIVILEGE FROM SESSION_PRIVS", &[]).await?.iter().map(|row| row.text(0).into()).collect())
}

impl Audit {
    pub async fn begin(source: &mut Connection) -> Result<Self> {
        let pdb = source.container().await?;
        let common = if pdb.is_some() { "COMMON" } else { "'NO'" };
        let account = source.row(&format!("SELECT USERNAME, {common} FROM USER_USERS"), &[]).await?;
        let mut audit = Self {
            user: account.text(0).into(),
            pdb,
            is_common: account.text(1) == "YES",
            held: system_privileges(source).await?,
            missing: Vec::new(),
            script: Script::default(),
            reads_dictionary: true,
        };
        audit.reads_dictionary = audit.require_views(source, DICTIONARY_VIEWS).await?;
        Ok(audit)
    }

    /// A common account gets it in every container, because it mines in the root.
    fn grant(&mut self, privilege: &str, purpose: &str) {
        let (list, scope) =
            if self.is_common { (&mut self.script.root, " CONTAINER = ALL") } else { (&mut self.script.local, "") };
        let statement = format!("GRANT {privilege} TO {}{scope}", quote(&self.user));
        if !list.contains(&statement) {
            list.push(statement);
            self.missing.push(format!("{privilege}, {purpose}"));
        }
    }

    async fn require_views(&mut self, session: &mut Connection, views: &[&str]) -> Result<bool> {
        let mut hidden = Vec::new();
        for view in views {
            if !may_read(session, view).await? {
                hidden.push(*view);
            }
        }
        if !hidden.is_empty() {
            self.grant(CATALOG_ROLE, &format!("to read {}", hidden.join(", ")));
        }
        Ok(hidden.is_empty())
    }

    /// The stream needs them too: it reads LOBs again as of their commit.
    async fn require_tables(&mut self, source: &mut Connection, tables: &[TableName]) -> Result<()> {
        let mut scn = None;
        if self.reads_dictionary {
            let package = "SELECT DBMS_FLASHBACK.GET_SYSTEM_CHANGE_NUMBER FROM DUAL";
            if source.has_column("V$DATABASE", "CURRENT_SCN").await? || is_allowed(source.row(package, &[]).await)? {
                scn = Some(source.current_scn().await?);
            } else {
                self.grant("EXECUTE ON SYS.DBMS_FLASHBACK", "to read the current SCN");
            }
        }
        for table in tables {
            let name = quote_table(&table.database, &table.table);
            let flashes_back = match scn {
                Some(scn) => may_read(source, &format!("{name} AS OF SCN {scn}")).await?,
                None => false,
            };
            let privileges = if flashes_back {
                continue;
            } else if !may_read(source, &name).await? {
                if self.held.contains("FLASHBACK ANY TABLE") { "SELECT" } else { "SELECT, FLASHBACK" }
            } else if scn.is_some() {
                "FLASHBACK"
            } else {
                continue;
            };
            self.missing.push(format!("{privileges} on {table}"));
            self.script.local.push(format!("GRANT {privileges} ON {name} TO {}", quote(&self.user)));
        }
        Ok(())
    }

    /// On a session of its own, which may end up in the root.
    async fn require_mining(&mut self, task: &TaskDefinition) -> Result<()> {
        let mut miner = Connection::open(&task.source).await?;
        if self.pdb.is_some() && !miner.enter_root().await? && !miner.server.is_at_least(19, 10) {
            if !self.is_common {
                self.propose_common_account();
                return Ok(());
            }
            self.grant("CREATE SESSION, SET CONTAINER", "to mine in CDB$ROOT");
        }
        self.require_views(&mut miner, LOG_VIEWS).await?;
        if !is_allowed(miner.execute("BEGIN DBMS_LOGMNR.END_LOGMNR; END;", &[]).await)? {
            self.grant("EXECUTE_CATALOG_ROLE", "to run DBMS_LOGMNR");
        }
        let needed = match miner.server.version.0 {
            ..10 => None,
            10 | 11 => Some("SELECT ANY TRANSACTION"),
            _ => Some("LOGMINING"),
        };
        let held = system_privileges(&mut miner).await?;
        match needed.filter(|&privilege| !held.contains(privilege)) {
            Some(privilege) => self.grant(privilege, "to read mined redo"),
            // Without that privilege the view is refused, whoever may see it.
            None => _ = self.require_views(&mut miner, &["V$LOGMNR_CONTENTS"]).await?,
        }
        Ok(())
    }

    fn propose_common_account(&mut self) {
        let user = quote(&format!("C##{}", self.user));
        self.missing.push(format!(
            "a common account: before 19.10 only the root can mine. Choose a password for {user}, and use it in \
             this task"
        ));
        self.script.root.extend([
            format!("CREATE USER {user} IDENTIFIED BY \"&password\" CONTAINER = ALL"),
            format!(
                "GRANT CREATE SESSION, SET CONTAINER, {CATALOG_ROLE}, EXECUTE_CATALOG_ROLE, LOGMINING TO {user} \
                 CONTAINER = ALL"
            ),
        ]);
    }

    async fn require_heartbeat(&mut self, source: &mut Connection) -> Result<()> {
        let (table, user) = (OracleSettings::HEARTBEAT_TABLE, quote(&self.user));
        let exists = !source.rows("SELECT 1 FROM USER_TABLES WHERE TABLE_NAME = :1", &[table]).await?.is_empty();
        if !exists && !self.held.contains("CREATE TABLE") && !self.held.contains("CREATE ANY TABLE") {
            self.missing.push(format!("CREATE TABLE, for {table}"));
            self.script.local.push(format!("GRANT CREATE TABLE TO {user}"));
        }
        if exists || self.held.contains("UNLIMITED TABLESPACE") {
            return Ok(());
        }
        let tablespace = source.row("SELECT DEFAULT_TABLESPACE FROM USER_USERS", &[]).await?.text(0).to_owned();
        let quota = "SELECT 1 FROM USER_TS_QUOTAS WHERE TABLESPACE_NAME = :1 AND (MAX_BYTES = -1 OR MAX_BYTES > BYTES)";
        if source.rows(quota, &[&tablespace]).await?.is_empty() {
            self.missing.push(format!("a quota on {tablespace}, for {table}"));
            self.script.local.push(format!("ALTER USER {user} QUOTA 10M ON {}", quote(&tablespace)));
        }
        Ok(())
    }

    pub async fn finish(
        mut self,
        source: &mut Connection,
        task: &TaskDefinition,
        tables: &[TableName],
    ) -> Result<Finding> {
        let (check, streams) = (Check::SourcePrivileges, task.has(Phase::Incremental));
        if streams {
            self.require_mining(task).await?;
        }
        if streams || task.has(Phase::Full) {
            self.require_tables(source, tables).await?;
        }
        if streams && task.oracle.heartbeat {
            self.require_heartbeat(source).await?;
        }
        if !self.missing.is_empty() {
            let more = if self.reads_dictionary { "" } else { " Then precheck again, to find what the tables need." };
            let remedy = format!("Run this at the source as an administrator.{more}");
            let finding = Finding::failed(check, format!("{} lacks privileges.", self.user), remedy);
            return Ok(finding.with_details(self.missing).with_sql(self.script.render(self.pdb.as_ref())));
        }
        let reads_any = ["SELECT ANY TABLE", "FLASHBACK ANY TABLE"].iter().all(|&it| self.held.contains(it));
        let gains_tables = task.objects.iter().any(|object| object.is_whole() && object.database != self.user);
        let later = if streams && gains_tables && !reads_any {
            " A table that a schema gains later needs SELECT and FLASHBACK too."
        } else {
            ""
        };
        Ok(Finding::passed(check, format!("{} has every privilege that the task needs.{later}", self.user)))
    }
}
