//! The source: snapshots and slices here, the stream in [`crate::binlog`].

mod coordinates;
mod filter;
mod gtids;
pub(crate) mod objects;
mod session;
pub(crate) mod slices;
mod start;
pub(crate) mod text_row;
mod timestamps;

use std::convert::Infallible;

use async_trait::async_trait;
pub(crate) use coordinates::{Resume, parse_position};
pub(crate) use gtids::{Gtid, Gtids};
use penstock_core::{Bookmark, Catalog, ChangeSink, Result, Selection, Source, SourceSession};
use penstock_model::{BinlogPosition, Endpoint};
pub(crate) use session::Session;
use start::Start;

pub struct MysqlSource {
    endpoint: Endpoint,
    start: Option<Start>,
}

impl MysqlSource {
    pub fn new(endpoint: Endpoint) -> Self {
        Self { endpoint, start: None }
    }

    pub fn starting_at(self, start: Option<BinlogPosition>) -> Self {
        Self { start: start.map(Start::Position).or(self.start), ..self }
    }

    pub fn starting_at_time(self, time: Option<jiff::Timestamp>) -> Self {
        Self { start: time.map(Start::Time).or(self.start), ..self }
    }
}

#[async_trait]
impl Source for MysqlSource {
    async fn connect(&self, expected: Option<&Bookmark>) -> Result<Box<dyn SourceSession>> {
        let mut session = Session::open(&self.endpoint, expected).await?;
        session.start.clone_from(&self.start);
        Ok(Box::new(session))
    }

    fn locate(&self, bookmark: &Bookmark) -> String {
        format!("{}:{}", Resume::of(bookmark).unwrap_or_default().file(bookmark.position), bookmark.position.offset)
    }

    async fn capture(
        &self,
        selection: &Selection,
        from: Bookmark,
        catalog: Catalog,
        sink: &mut dyn ChangeSink,
    ) -> Result<Infallible> {
        crate::binlog::capture(&self.endpoint, selection, from, catalog, sink).await
    }
}
