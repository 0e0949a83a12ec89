//! An open transaction's entries: the newest in memory, older ones in blocks of a file that has no name.
//!
//! A frame is a length, a mark, an entry and the length again, so that it can be walked both ways.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::ops::{ControlFlow, Range};
use std::path::Path;

use super::Entry;
use crate::error::{Cause, RedoError, Result};

const BLOCK_BYTES: usize = 1 << 20;
const LENGTH_BYTES: usize = size_of::<usize>();

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mark {
    Live,
    /// A rollback undid an unknown part of its statement.
    Doubtful,
    Cancelled,
}

#[derive(Default)]
pub(crate) struct Spool {
    file: Option<File>,
    blocks: Vec<Range<u64>>,
    newest: Vec<u8>,
}

fn failed(error: impl std::fmt::Display) -> RedoError {
    Cause::SpillFailed.because(format!("an open transaction cannot be kept on disk: {error}"))
}

/// The size of the frame that has these bytes at either end.
fn frame_bytes(length: Option<&[u8; LENGTH_BYTES]>) -> Option<usize> {
    length.map(|length| usize::from_le_bytes(*length).saturating_add(2 * LENGTH_BYTES))
}

/// A frame's mark and its encoded entry.
fn open(frame: Option<&mut [u8]>) -> Result<(&mut u8, &mut [u8])> {
    let body = frame.and_then(|frame| frame.split_last_chunk_mut::<LENGTH_BYTES>()?.0.get_mut(LENGTH_BYTES..));
    body.and_then(<[u8]>::split_first_mut).ok_or_else(|| failed("its file is damaged"))
}

fn last_frame(frames: &mut [u8]) -> Result<(usize, &mut u8, &mut [u8])> {
    let start = frame_bytes(frames.last_chunk()).and_then(|bytes| frames.len().checked_sub(bytes));
    let (mark, entry) = open(start.map(|start| &mut frames[start..]))?;
    Ok((start.unwrap_or(0), mark, entry))
}

fn surviving(mark: u8, entry: &[u8]) -> Result<Option<(Entry<'_>, Mark)>> {
    let mark = [Mark::Live, Mark::Doubtful].into_iter().find(|known| *known as u8 == mark);
    mark.map(|mark| Ok((postcard::from_bytes(entry).map_err(failed)?, mark))).transpose()
}

impl Spool {
    pub fn memory(&self) -> usize {
        self.newest.capacity()
    }

    pub fn push(&mut self, entry: &Entry<'_>, folder: &Path) -> Result<()> {
        // Not after the push: an undo row often comes next, and should find its entry in memory.
        if self.newest.len() >= BLOCK_BYTES {
            self.spill(folder)?;
        }
        let start = self.newest.len();
        self.newest.reserve(entry.text.bytes.len() + size_of::<Entry<'_>>());
        self.newest.extend([0; LENGTH_BYTES]);
        self.newest.push(Mark::Live as u8);
        postcard::to_io(entry, &mut self.newest).map_err(failed)?;
        let length = (self.newest.len() - start - LENGTH_BYTES).to_le_bytes();
        self.newest[start..start + LENGTH_BYTES].copy_from_slice(&length);
        self.newest.extend(length);
        Ok(())
    }

    /// Frees the memory.
    pub fn spill(&mut self, folder: &Path) -> Result<()> {
        let block = std::mem::take(&mut self.newest);
        if !block.is_empty() {
            if self.file.is_none() {
                self.file = Some(tempfile::tempfile_in(folder).map_err(failed)?);
            }
            let start = self.blocks.last().map_or(0, |last| last.end);
            self.file_at(start)?.write_all(&block).map_err(failed)?;
            self.blocks.push(start..start + block.len() as u64);
        }
        Ok(())
    }

    fn file_at(&self, offset: u64) -> Result<&File> {
        let mut file = self.file.as_ref().ok_or_else(|| failed("it has no file"))?;
        file.seek(SeekFrom::Start(offset)).map_err(failed)?;
        Ok(file)
    }

    fn read(&self, block: &Range<u64>) -> Result<Vec<u8>> {
        let mut frames = vec![0; (block.end - block.start) as usize];
        self.file_at(block.start)?.read_exact(&mut frames).map_err(failed)?;
        Ok(frames)
    }

    /// Visits the surviving entries, newest first, and keeps the marks that `visit` sets.
    pub fn walk_back(&mut self, mut visit: impl FnMut(&Entry<'_>, &mut Mark) -> ControlFlow<()>) -> Result<()> {
        self.uncover_newest()?;
        let (mut flow, _) = walk_frames_back(&mut self.newest, &mut visit)?;
        let mut blocks = self.blocks.iter().rev();
        while let Some(block) = blocks.next().filter(|_| flow.is_continue()) {
            let (mut frames, changed);
            frames = self.read(block)?;
            (flow, changed) = walk_frames_back(&mut frames, &mut visit)?;
            if changed {
                self.file_at(block.start)?.write_all(&frames).map_err(failed)?;
            }
        }
        Ok(())
    }

    /// Drops cancelled entries from the end, so that a long rollback takes linear time.
    fn uncover_newest(&mut self) -> Result<()> {
        loop {
            if self.newest.is_empty() {
                let Some(block) = self.blocks.pop() else { return Ok(()) };
                self.newest = self.read(&block)?;
            }
            match last_frame(&mut self.newest)? {
                (start, mark, _) if *mark == Mark::Cancelled as u8 => self.newest.truncate(start),
                _ => return Ok(()),
            }
        }
    }

    /// Visits the surviving entries, oldest first.
    pub fn drain<E: From<RedoError>>(
        mut self,
        mut visit: impl FnMut(&Entry<'_>, Mark) -> Result<(), E>,
    ) -> Result<(), E> {
        let newest = std::mem::take(&mut self.newest);
        for frames in self.blocks.iter().map(|block| self.read(block)).chain([Ok(newest)]) {
            let (mut frames, mut start) = (frames?, 0);
            while start < frames.len() {
                let bytes = frame_bytes(frames[start..].first_chunk()).unwrap_or(0);
                let (mark, entry) = open(frames[start..].get_mut(..bytes))?;
                surviving(*mark, entry)?.map_or(Ok(()), |(entry, mark)| visit(&entry, mark))?;
                start += bytes;
            }
        }
        Ok(())
    }
}

/// Also tells whether a mark changed.
fn walk_frames_back(
    frames: &mut [u8],
    visit: &mut impl FnMut(&Entry<'_>, &mut Mark) -> ControlFlow<()>,
) -> Result<(ControlFlow<()>, bool)> {
    let (mut end, mut flow, mut changed) = (frames.len(), ControlFlow::Continue(()), false);
    while end > 0 && flow.is_continue() {
        let (start, stored_mark, entry) = last_frame(&mut frames[..end])?;
        if let Some((entry, mut mark)) = surviving(*stored_mark, entry)? {
            flow = visit(&entry, &mut mark);
            changed |= std::mem::replace(stored_mark, mark as u8) != mark as u8;
        }
        end = start;
    }
    Ok((flow, changed))
}
