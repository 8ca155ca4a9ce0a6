//! The shim on disk: a copy of conform named `claude`, with its settings beside it.

use std::env::{self, consts::EXE_EXTENSION};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::link::Address;
use crate::stand_in::player::Options;
use crate::system::process::Cleanup;
use crate::text;

const NAME: &str = "claude";

/// Every copy of conform holds these words, which is how a shim is told from a real CLI. They must never change.
const MARK: &str = "this copy of conform stands in for the Claude Code CLI";

/// All paths are absolute.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Settings {
    Record {
        folder: PathBuf,
        cli: PathBuf,
    },
    Play {
        captures: Vec<PathBuf>,
        options: Options,
    },
    /// `conform test` listens there, and runs the CLI.
    Test {
        address: Address,
    },
}

#[derive(Debug, thiserror::Error)]
pub enum ShimError {
    #[error("{file} exists and is not a shim, so it is left alone; choose another folder", file = text::path(.0))]
    Occupied(PathBuf),
    #[error("cannot write {file}: {reason}; choose a folder that you can write to", file = text::path(.path))]
    Write { path: PathBuf, reason: io::Error },
    #[error("{}, but cannot read its settings in {file}: {reason}; run `conform shim` again", MARK, file = text::path(.path))]
    Settings { path: PathBuf, reason: io::Error },
}

#[derive(Clone)]
pub struct Shim {
    executable: PathBuf,
}

impl Shim {
    /// The shim that a folder has or is to have.
    pub fn in_folder(folder: &Path) -> io::Result<Self> {
        Ok(Self { executable: std::path::absolute(folder)?.join(NAME).with_extension(EXE_EXTENSION) })
    }

    /// The shim that this process is, if it is one. It may have been started through a link.
    pub fn running() -> Option<Self> {
        let executable = env::current_exe().and_then(fs::canonicalize).ok()?;
        executable.file_stem()?.eq_ignore_ascii_case(NAME).then_some(Self { executable })
    }

    pub fn path(&self) -> &Path {
        &self.executable
    }

    fn settings_path(&self) -> PathBuf {
        self.executable.with_extension("conform")
    }

    fn notes_path(&self) -> PathBuf {
        self.executable.with_extension("played")
    }

    /// Each file is replaced whole, so a shim that is running or starting is not disturbed.
    pub fn install(&self, settings: &Settings) -> Result<(), ShimError> {
        let is_shim = |bytes: Vec<u8>| memchr::memmem::find(&bytes, MARK.as_bytes()).is_some();
        if let Ok(found) = fs::symlink_metadata(&self.executable)
            && !(found.is_file() && fs::read(&self.executable).is_ok_and(is_shim))
        {
            return Err(ShimError::Occupied(self.executable.clone()));
        }
        self.write(settings).map_err(|reason| ShimError::Write { path: self.executable.clone(), reason })
    }

    fn write(&self, settings: &Settings) -> io::Result<()> {
        self.write_settings(settings)?;
        self.copy_conform()?;
        fs::remove_file(self.notes_path()).or_else(|error| match error.kind() {
            io::ErrorKind::NotFound => Ok(()),
            _ => Err(error),
        })
    }

    fn folder(&self) -> io::Result<&Path> {
        let folder = self.executable.parent().unwrap_or(&self.executable);
        fs::create_dir_all(folder).map(|()| folder)
    }

    fn write_settings(&self, settings: &Settings) -> io::Result<()> {
        self.folder()?;
        let mut file = AtomicWriteFile::open(self.settings_path())?;
        file.write_all(&serde_json::to_vec_pretty(settings)?)?;
        file.commit()
    }

    pub fn copy_conform(&self) -> io::Result<()> {
        let cleanup = Cleanup::begin()?;
        let copy = tempfile::NamedTempFile::new_in(self.folder()?)?.into_temp_path();
        cleanup.cover(&copy);
        fs::copy(env::current_exe()?, &copy)?;
        Ok(copy.persist(&self.executable)?)
    }

    /// Another shim on the same disk, with no copying. A copy can't be run while another thread's child holds it open.
    pub fn link(&self, folder: &Path, settings: &Settings) -> io::Result<Self> {
        let link = Self::in_folder(folder)?;
        link.write_settings(settings)?;
        // macOS sometimes kills a program that is run by a new hard link. There a copy is a clone, and is never open.
        match cfg!(target_os = "macos") {
            true => fs::copy(&self.executable, &link.executable).map(|_| link),
            false => fs::hard_link(&self.executable, &link.executable).map(|()| link),
        }
    }

    pub fn settings(&self) -> Result<Settings, ShimError> {
        let path = self.settings_path();
        let settings = fs::read(&path).and_then(|bytes| Ok(serde_json::from_slice(&bytes)?));
        settings.map_err(|reason| ShimError::Settings { path, reason })
    }

    /// The notes of one type that earlier starts made, oldest first.
    pub fn notes<T: DeserializeOwned>(&self) -> Vec<T> {
        let noted = fs::read_to_string(self.notes_path()).unwrap_or_default();
        noted.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
    }

    pub fn note(&self, note: &impl Serialize) -> Result<(), ShimError> {
        let path = self.notes_path();
        let append = |line: String| File::options().create(true).append(true).open(&path)?.write_all(line.as_bytes());
        let noted = serde_json::to_string(note).map_err(io::Error::from).and_then(|line| append(line + "\n"));
        noted.map_err(|reason| ShimError::Write { path, reason })
    }
}
