//! The folder that holds the store, the key file and the tasks' change logs.

use std::fs::{DirBuilder, File, TryLockError};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use crate::OpenError;

/// Held by one server at a time. The system drops the lock when its process ends, however that happens.
pub(crate) struct DataDir {
    path: PathBuf,
    _lock: File,
}

impl DataDir {
    pub fn claim(path: &Path) -> Result<Self, OpenError> {
        DirBuilder::new().recursive(true).mode(0o700).create(path).map_err(OpenError::io(path))?;
        let lock_path = path.join("server.lock");
        let lock = File::create(&lock_path).map_err(OpenError::io(&lock_path))?;
        match lock.try_lock() {
            Ok(()) => Ok(Self { path: path.into(), _lock: lock }),
            Err(TryLockError::WouldBlock) => Err(OpenError::InUse(path.into())),
            Err(TryLockError::Error(cause)) => Err(OpenError::Io { path: lock_path, cause }),
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}
