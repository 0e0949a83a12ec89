//! A plain session, for the self-test's own statements.

use penstock_core::Result;
use penstock_model::Endpoint;

use crate::connection::Connection;
use crate::errors::Side;

pub struct ScratchSession(Connection);

impl ScratchSession {
    pub async fn at_source(endpoint: &Endpoint) -> Result<Self> {
        Connection::open(endpoint, Side::Source).await.map(Self)
    }

    pub async fn at_destination(endpoint: &Endpoint) -> Result<Self> {
        Connection::open(endpoint, Side::Destination).await.map(Self)
    }

    pub fn product(&self) -> String {
        self.0.server.product()
    }

    /// Returns the first column.
    pub async fn run(&mut self, sql: &str) -> Result<Vec<String>> {
        Ok(self.0.rows(sql).await?.iter().map(|row| row.text(0)).collect())
    }
}
