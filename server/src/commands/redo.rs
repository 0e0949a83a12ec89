use std::io::{self, Write};
use std::path::Path;

use penstock_control::redo;

use crate::failure::Failure;

pub fn redo(file: &Path, with_origin: bool) -> Result<(), Failure> {
    let decoded = redo::decode(file, with_origin).map_err(|cause| Failure::RedoFile { path: file.into(), cause })?;
    io::stdout().write_all(&decoded.json)?;
    for open in decoded.still_open {
        eprintln!("note: transaction {}, from SCN {}, does not end in this file and is left out", open.xid, open.scn);
    }
    Ok(())
}
