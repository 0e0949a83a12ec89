//! The source: snapshots and slices here, the stream in [`crate::binlog`].

mod coordinates;
mod filter;
pub(crate) mod objects;
mod session;
mod slices;
pub(crate) mod text_row;

use std::convert::Infallible;

use async_trait::async_trait;
pub(crate) use coordinates::{Resume, parse_position};
use penstock_core::{Bookmark, Catalog, ChangeSink, Result, Selection, Source, SourceSession};
use penstock_model::Endpoint;
pub(crate) use session::Session;

pub struct MysqlSource {
    endpoint: Endpoint,
}

impl MysqlSource {
    pub fn new(endpoint: Endpoint) -> Self {
        Self { endpoint }
    }
}

#[async_trait]
impl Source for MysqlSource {
    async fn connect(&self, expected: Option<&Bookmark>) -> Result<Box<dyn SourceSession>> {
        Ok(Box::new(Session::open(&self.endpoint, expected).await?))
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
