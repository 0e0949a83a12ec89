//! The source: tables and slices here, the stream in [`crate::capture`].

mod clock;
mod filter;
mod objects;
mod reading;
mod resume;
mod session;
mod slices;
mod timestamps;

use std::convert::Infallible;
use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use penstock_core::{
    Bookmark, Catalog, ChangeSink, Destination, Observer, Result, Selection, Source, SourceSession, TableName,
};
use penstock_model::TaskDefinition;
pub(crate) use reading::{Reading, key_condition};
pub(crate) use resume::{Resume, through_scn};
pub(crate) use session::{Session, twins};
use tokio::sync::OnceCell;

use crate::mapper::Mapper;

pub struct OracleSource(pub(crate) Arc<Context>);

/// What a run's sessions share.
pub(crate) struct Context {
    pub task: TaskDefinition,
    /// For what does not fit in memory.
    pub folder: PathBuf,
    pub observer: Box<dyn Observer>,
    destination: Box<dyn Destination>,
    mapper: OnceCell<Mapper>,
}

impl Context {
    /// Asks the destination, the first time. Capture needs it only for a table that has changed.
    pub async fn mapper(&self) -> Result<&Mapper> {
        let make = async || match self.task.subscription {
            Some(_) => Ok(Mapper::new(&self.task, Mapper::subscribers_traits())),
            None => Ok(Mapper::new(&self.task, self.destination.traits().await?)),
        };
        self.mapper.get_or_try_init(make).await
    }

    pub fn destination_name(&self, owner: &str, table: &str) -> TableName {
        let case = self.task.oracle.name_case;
        TableName::new(case.apply(owner), case.apply(table))
    }
}

impl OracleSource {
    /// The destination is only asked what its tables can be like.
    pub fn new(
        task: TaskDefinition,
        destination: Box<dyn Destination>,
        folder: PathBuf,
        observer: Box<dyn Observer>,
    ) -> Self {
        Self(Arc::new(Context { task, folder, observer, destination, mapper: OnceCell::new() }))
    }
}

#[async_trait]
impl Source for OracleSource {
    async fn connect(&self, expected: Option<&Bookmark>) -> Result<Box<dyn SourceSession>> {
        Ok(Box::new(Session::open(&self.0, expected).await?))
    }

    fn locate(&self, bookmark: &Bookmark) -> String {
        format!("SCN {}", bookmark.position.offset)
    }

    async fn capture(
        &self,
        selection: &Selection,
        from: Bookmark,
        catalog: Catalog,
        sink: &mut dyn ChangeSink,
    ) -> Result<Infallible> {
        crate::capture::run(&self.0, selection, from, catalog, sink).await
    }
}
