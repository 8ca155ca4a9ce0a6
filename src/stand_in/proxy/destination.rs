//! The file that a session is recorded to, which never costs an earlier capture.

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::Error;
use crate::system::platform::files::{self, create_private};

pub struct Destination {
    /// On a full disk there may be no file, and every write fails.
    file: Result<File, io::ErrorKind>,
    path: PathBuf,
    role: Role,
}

enum Role {
    New,
    /// Written beside this earlier capture, which stays locked, until the session has proved good.
    Replaces(PathBuf, File),
    /// A device or a named pipe.
    Stream,
}

impl Destination {
    pub fn file(path: &Path) -> Result<Self, Error> {
        match fs::metadata(path) {
            Err(_) => Self::new(files::create_locked(path), path, Role::New),
            Ok(found) if found.is_file() => {
                let open = || Ok((fs::canonicalize(path)?, files::lock(path)?));
                let (earlier, lock) = open().map_err(|reason| unwritable(path.into(), reason))?;
                let partial = earlier.with_added_extension(format!("{}.partial", unique()));
                Self::new(create_private(&partial), &partial, Role::Replaces(earlier, lock))
            }
            Ok(_) => Self::new(File::options().write(true).open(path), path, Role::Stream),
        }
    }

    /// A new file, whose name sorts after those of the processes that started earlier.
    pub fn in_folder(folder: &Path) -> Result<Self, Error> {
        let now = jiff::Timestamp::now().strftime("%Y%m%dT%H%M%S%.3fZ");
        let path = folder.join(format!("{now}-{}.jsonl", unique()));
        Self::new(fs::create_dir_all(folder).and_then(|()| create_private(&path)), &path, Role::New)
    }

    fn new(file: io::Result<File>, path: &Path, role: Role) -> Result<Self, Error> {
        let path = path.to_owned();
        match file {
            Err(reason) if !matches!(reason.kind(), io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded) => {
                Err(unwritable(path, reason))
            }
            file => Ok(Self { file: file.map_err(|error| error.kind()), path, role }),
        }
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    /// Leaves no trace of a session that never began.
    pub(super) fn discard(self) {
        drop(self.file);
        if !matches!(self.role, Role::Stream) {
            let _ = fs::remove_file(self.path);
        }
    }

    /// Puts a good recording in the earlier capture's place. The error tells the user why both remain.
    pub(super) fn settle(self, good: bool) -> Result<(), String> {
        let Role::Replaces(earlier, lock) = self.role else { return Ok(()) };
        let kept = format!("{} is unchanged, and this recording is in {}", earlier.display(), self.path.display());
        if !good {
            return Err(format!("the CLI ended before a session began, so {kept}"));
        }
        let stored = self.file.map_err(io::Error::from).and_then(|file| file.sync_all());
        drop(lock);
        stored.and_then(|()| fs::rename(&self.path, &earlier)).map_err(|error| format!("{error}, so {kept}"))
    }
}

impl Write for Destination {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.as_mut().map_err(|kind| *kind)?.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn unwritable(path: PathBuf, reason: io::Error) -> Error {
    if reason.kind() == io::ErrorKind::ResourceBusy { Error::Busy(path) } else { Error::Output { path, reason } }
}

/// Seeded by the system, since containers that share a folder can have the same process ids.
fn unique() -> String {
    format!("{:08x}", RandomState::new().hash_one(()) >> 32)
}
