use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use penstock_core::{Bookmark, Claim, Destination, DestinationSession, Result, Selection, Source, SourceSession};
use penstock_model::{Consistency, DdlDecision, DdlItem, Phase, TaskDefinition};
use penstock_transform::shape::Rules;

use crate::Monitor;
use crate::renaming::Renaming;

const PIECE_MB: usize = 12;

/// Everything that one run of a task works with.
pub struct Task {
    pub(crate) definition: TaskDefinition,
    pub(crate) selection: Selection,
    pub(crate) rules: Arc<Rules>,
    pub(crate) source: Box<dyn Source>,
    pub(crate) destination: Box<dyn Destination>,
    pub(crate) folder: PathBuf,
    pub(crate) monitor: Monitor,
    /// The first that capture has from the server which it now reads.
    newest_server: Mutex<Option<Bookmark>>,
}

impl Task {
    /// `folder` is the task's own, for its change log.
    pub fn new(
        definition: TaskDefinition,
        source: Box<dyn Source>,
        destination: Box<dyn Destination>,
        folder: PathBuf,
        monitor: Monitor,
    ) -> Self {
        monitor.pace.begin(&definition.throttle, definition.class.limits().map(|it| it.stream_rows_per_second));
        let (selection, rules) = (Selection::new(&definition.objects), Arc::new(Rules::new(&definition)));
        monitor.name_by(rules.clone());
        Self { selection, rules, definition, source, destination, folder, monitor, newest_server: Mutex::default() }
    }

    pub(crate) fn note_server(&self, bookmark: &Bookmark) {
        let mut newest = self.newest_server.lock().unwrap_or_else(PoisonError::into_inner);
        if newest.as_ref().is_none_or(|it| it.position.generation() < bookmark.position.generation()) {
            *newest = Some(bookmark.clone());
        }
    }

    /// What the source is to be recognized by: `known`, unless capture has followed a failover since.
    pub(crate) fn expected_server(&self, known: Option<&Bookmark>) -> Option<Bookmark> {
        let newest = self.newest_server.lock().unwrap_or_else(PoisonError::into_inner);
        newest.iter().chain(known).max_by_key(|it| it.position.generation()).cloned()
    }

    pub(crate) fn decision(&self, item: &DdlItem) -> Option<&DdlDecision> {
        self.definition.ddl.iter().find(|decision| decision.is_about(item))
    }

    pub(crate) fn copy_workers(&self) -> usize {
        self.within_class(self.definition.tuning.copy_workers)
    }

    pub(crate) fn stream_writers(&self) -> usize {
        match self.definition.consistency {
            Consistency::Transaction => 1,
            Consistency::Row => self.within_class(self.definition.tuning.stream_writers),
        }
    }

    fn within_class(&self, wanted: usize) -> usize {
        self.definition.class.limits().map_or(wanted, |limits| limits.copy_workers.min(wanted))
    }

    /// Bounds what is read at once and what is folded, and so the memory. A larger transaction goes in several pieces.
    pub(crate) fn piece_bytes(&self) -> usize {
        self.definition.class.limits().map_or(PIECE_MB, |limits| limits.batch_mb) << 20
    }

    pub(crate) fn streams(&self) -> bool {
        self.definition.has(Phase::Incremental)
    }

    pub(crate) fn copies(&self) -> bool {
        self.definition.has(Phase::Full)
    }
}

/// One try at running the task, under one claim. Any fault ends it; the next starts from the checkpoint.
#[derive(Clone)]
pub(crate) struct Attempt {
    pub task: Arc<Task>,
    pub claim: Claim,
    /// Any bookmark of the task, by which its source is recognized.
    pub bookmark: Option<Bookmark>,
}

impl Attempt {
    pub async fn source(&self) -> Result<Box<dyn SourceSession>> {
        self.task.source.connect(self.task.expected_server(self.bookmark.as_ref()).as_ref()).await
    }

    pub async fn destination(&self) -> Result<Box<dyn DestinationSession>> {
        let inner = self.task.destination.connect(&self.claim).await?;
        Ok(Box::new(Renaming { inner, rules: self.task.rules.clone() }))
    }
}
