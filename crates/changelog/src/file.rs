use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

/// The file has its old content or its new, even after a power cut. Returns it, open at its end.
pub fn replace_file(path: &Path, bytes: &[u8]) -> io::Result<File> {
    let folder = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    draft.write_all(bytes)?;
    draft.as_file().sync_all()?;
    let file = draft.persist(path)?;
    File::open(folder)?.sync_all()?;
    Ok(file)
}
