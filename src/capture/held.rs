//! The bytes of a capture that has no file of its own: a pipe's, or a copy's.

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::{Arc, Mutex, PoisonError};

use tempfile::SpooledTempFile;

/// More than this goes to a file that has no name, so that memory stays flat and nothing is left behind.
const MEMORY_BYTES: usize = 1 << 20;

#[derive(Clone, Debug)]
pub struct Held(Arc<Mutex<SpooledTempFile>>);

impl Held {
    pub fn spool() -> SpooledTempFile {
        SpooledTempFile::new(MEMORY_BYTES)
    }

    pub fn in_memory(bytes: &[u8]) -> Self {
        let mut spool = SpooledTempFile::new(usize::MAX);
        // Writing to memory can't fail.
        let _ = spool.write_all(bytes);
        spool.into()
    }

    /// Each reader keeps its own place.
    pub fn reader(&self) -> impl Read + '_ {
        Reader { held: self, at: 0 }
    }
}

impl From<SpooledTempFile> for Held {
    fn from(spool: SpooledTempFile) -> Self {
        Self(Arc::new(Mutex::new(spool)))
    }
}

struct Reader<'a> {
    held: &'a Held,
    at: u64,
}

impl Read for Reader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut spool = self.held.0.lock().unwrap_or_else(PoisonError::into_inner);
        spool.seek(SeekFrom::Start(self.at))?;
        spool.read(buffer).inspect(|count| self.at += *count as u64)
    }
}
