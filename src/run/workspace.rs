//! `.conform/NAME/`, for recordings that are not a baseline. It is hidden, so no search for captures enters it.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::system::process::watchdog::Watch;
use crate::text;

#[derive(Debug, thiserror::Error)]
#[error("can't write {}", text::path(.path))]
pub struct WriteError {
    path: PathBuf,
    source: io::Error,
}

pub fn unwritable(path: &Path) -> impl Fn(io::Error) -> WriteError {
    |source| WriteError { path: path.to_owned(), source }
}

/// Replaces the file whole, or not at all.
pub fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    fs::create_dir_all(path.with_file_name(""))?;
    let mut file = atomic_write_file::AtomicWriteFile::open(path)?;
    file.write_all(bytes)?;
    file.commit()
}

pub fn capture_in(folder: &Path, name: &str) -> PathBuf {
    folder.join(format!("{name}.jsonl"))
}

pub struct Workspace {
    folder: PathBuf,
    /// What earlier runs kept, and this one leaves alone.
    spared: Vec<PathBuf>,
    /// An interrupted run keeps no recording.
    watch: Watch,
    /// A second run with the same name waits for this one.
    _lock: File,
}

impl Workspace {
    /// Removes what an earlier run of the same name kept.
    pub fn new(project: &Path, name: &str) -> Result<Self, WriteError> {
        Self::sparing(project, name, |_| false)
    }

    /// The same, but the recordings whose names `spares` picks stay through the run.
    pub fn sparing(project: &Path, name: &str, spares: impl Fn(&str) -> bool) -> Result<Self, WriteError> {
        let mut workspace = Self::resumed(project, name)?;
        let mut clear = || {
            for entry in workspace.folder.read_dir()? {
                let path = entry?.path();
                if path.file_name().and_then(|file| file.to_str()?.strip_suffix(".jsonl")).is_some_and(&spares) {
                    workspace.spared.push(path);
                }
            }
            workspace.keep_only(&[])
        };
        clear().map_err(unwritable(&workspace.folder))?;
        Ok(workspace)
    }

    /// With all that an earlier run left in it.
    pub fn resumed(project: &Path, name: &str) -> Result<Self, WriteError> {
        let root = project.join(".conform");
        let open = || {
            fs::create_dir_all(root.join(".locks"))?;
            fs::write(root.join(".gitignore"), "*\n")?;
            let lock = File::create(root.join(".locks").join(name))?;
            if lock.try_lock().is_err() {
                let _ = writeln!(io::stderr(), "Waiting for another run that uses {}…", text::path(root.join(name)));
                lock.lock()?;
            }
            fs::create_dir_all(root.join(name))?;
            io::Result::Ok(Self { folder: root.join(name), spared: Vec::new(), watch: Watch::begin(), _lock: lock })
        };
        open().map_err(unwritable(&root))
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn path_for(&self, name: &str) -> PathBuf {
        let path = capture_in(&self.folder, name);
        if !self.spared.contains(&path) {
            self.watch.path(&path);
        }
        path
    }

    pub fn finish(self, kept: &[PathBuf]) -> Result<(), WriteError> {
        self.keep_only(kept).map_err(unwritable(&self.folder))
    }

    fn keep_only(&self, kept: &[PathBuf]) -> io::Result<()> {
        if !self.folder.exists() {
            return Ok(());
        }
        if kept.is_empty() && self.spared.is_empty() {
            return fs::remove_dir_all(&self.folder);
        }
        for entry in self.folder.read_dir()? {
            let path = entry?.path();
            if !path.is_dir() && !kept.contains(&path) && !self.spared.contains(&path) {
                fs::remove_file(path)?;
            }
        }
        Ok(())
    }
}
