//! `.conform/NAME/`, for recordings that are not a baseline. It is hidden, so no search for captures enters it.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use super::{GateError, capture_in, unwritable};

pub struct Workspace {
    folder: PathBuf,
    /// A second run with the same name waits for this one.
    _lock: File,
}

impl Workspace {
    /// Removes what an earlier run of the same name kept.
    pub fn new(project: &Path, name: &str) -> Result<Self, GateError> {
        let root = project.join(".conform");
        let open = || {
            fs::create_dir_all(root.join(".locks"))?;
            fs::write(root.join(".gitignore"), "*\n")?;
            let lock = File::create(root.join(".locks").join(name))?;
            lock.lock()?;
            let workspace = Self { folder: root.join(name), _lock: lock };
            fs::create_dir_all(&workspace.folder)?;
            workspace.keep_only(&[])?;
            io::Result::Ok(workspace)
        };
        open().map_err(unwritable(&root))
    }

    pub fn path_for(&self, name: &str) -> PathBuf {
        capture_in(&self.folder, name)
    }

    pub fn finish(self, kept: &[PathBuf]) -> Result<(), GateError> {
        self.keep_only(kept).map_err(unwritable(&self.folder))
    }

    fn keep_only(&self, kept: &[PathBuf]) -> io::Result<()> {
        if kept.is_empty() {
            return fs::remove_dir_all(&self.folder);
        }
        for entry in self.folder.read_dir()? {
            let path = entry?.path();
            if !kept.contains(&path) {
                fs::remove_file(path)?;
            }
        }
        Ok(())
    }
}
