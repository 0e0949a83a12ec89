//! A plain session, for the self-test's own statements.

use penstock_core::Result;
use penstock_model::Endpoint;

use crate::connection::Connection;

pub struct ScratchSession(Connection);

impl ScratchSession {
    pub async fn open(endpoint: &Endpoint) -> Result<Self> {
        Connection::open(endpoint).await.map(Self)
    }

    pub fn product(&self) -> String {
        format!("{}, through {}", self.0.server.product, self.0.server.driver)
    }

    /// Returns a query's first column.
    pub async fn run(&mut self, sql: &str) -> Result<Vec<String>> {
        if sql.starts_with("SELECT") {
            return Ok(self.0.rows(sql, &[]).await?.iter().map(|row| row.text(0).into()).collect());
        }
        self.0.execute(sql, &[]).await?;
        Ok(Vec::new())
    }
}
