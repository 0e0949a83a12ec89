//! Views, routines and triggers at the destination, and DDL that the user has edited.

use penstock_core::{Result, SessionSettings, SourceObject, Statement, TableName};
use penstock_model::ObjectKind;
use penstock_sql::{quote, quote_table, string_literal};

use super::session::Session;
use crate::connection::Connection;
use crate::errors::Side;

const LOCK_WAIT_SECONDS: u32 = 2;
const IS_A_TABLE: &[u16] = &[1347];
const UNKNOWN_COLLATION: &[u16] = &[1273];
/// It bears only on GRANT, and MySQL 8 refuses it.
const OBSOLETE_MODE: &str = "NO_AUTO_CREATE_USER";

impl Session {
    pub async fn has_any_of(&mut self, object: &SourceObject) -> Result<bool> {
        let place = match object.kind {
            ObjectKind::View => "tables WHERE table_schema = ? AND table_name".into(),
            ObjectKind::Trigger => "triggers WHERE trigger_schema = ? AND trigger_name".into(),
            kind => {
                format!("routines WHERE routine_type = '{}' AND routine_schema = ? AND routine_name", kind.keyword())
            }
        };
        let names: Vec<_> = object.creates.iter().map(|name| string_literal(name)).collect();
        let place = place.replace('?', &string_literal(&object.name.database));
        let query = format!("SELECT 1 FROM information_schema.{place} IN ({})", names.join(", "));
        Ok(!names.is_empty() && !self.connection.rows(&query).await?.is_empty())
    }

    /// The text may change any setting, lock tables or leave a transaction open, so it gets a connection of its own.
    async fn aside(&mut self, database: &str, settings: &SessionSettings) -> Result<Self> {
        self.bindings.clear();
        let connection = Connection::open(&self.endpoint, Side::Destination).await?;
        let mut aside = self.sibling(connection).await?;
        aside.lock("").await?;
        aside.connection.run(&format!("USE {}", quote(database))).await?;
        let modes: Vec<_> = settings.sql_mode.split(',').filter(|&mode| mode != OBSOLETE_MODE).collect();
        aside.take_on(&SessionSettings { sql_mode: modes.join(","), ..settings.clone() }).await?;
        Ok(aside)
    }

    /// Drops what the object makes, and then runs `create` if it is given.
    pub async fn remake(&mut self, object: &SourceObject, create: Option<&str>) -> Result<()> {
        let (database, sql_mode) = (&object.name.database, object.sql_mode.clone());
        let mut aside = self.aside(database, &SessionSettings { sql_mode, ..SessionSettings::default() }).await?;
        let connection = &mut aside.connection;
        // Rows wait meanwhile, so a reader of the object must not hold this up for long.
        connection.set_if_known(&format!("lock_wait_timeout = {LOCK_WAIT_SECONDS}")).await?;
        for name in object.creates.iter().chain([&object.name.table]) {
            let drop =
                format!("DROP {} IF EXISTS {}", object.kind.keyword(), quote_table(&TableName::new(database, name)));
            connection
                .rows_unless(&drop, IS_A_TABLE)
                .await
                .map_err(|it| it.context(format_args!("Dropping {}", object.id())))?;
        }
        let Some(create) = create else { return Ok(()) };
        if let Some(collation) = &object.collation {
            let setting = format!("SET collation_connection = {}", string_literal(collation));
            connection.rows_unless(&setting, UNKNOWN_COLLATION).await?;
        }
        connection.run_all(create).await
    }

    pub async fn run_users_text(&mut self, database: &str, Statement { sql, settings }: &Statement) -> Result<()> {
        self.aside(database, settings).await?.connection.run_all(sql).await
    }
}
