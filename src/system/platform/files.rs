//! Permissions, locks and removal of the files that conform creates.

use std::fs::{self, File, OpenOptions};
use std::path::Path;
use std::time::Duration;
use std::{io, thread};

use atomic_write_file::AtomicWriteFile;

/// Creates a file that did not exist, for its owner alone. On Windows it takes its folder's access list.
pub fn create_private(path: &Path) -> io::Result<File> {
    private().open(path)
}

fn private() -> OpenOptions {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create_new(true);
    options
}

/// Like `create_private`, and holds the file as `lock` does.
pub fn create_locked(path: &Path) -> io::Result<File> {
    let is_taken = |error: &io::Error| error.kind() == io::ErrorKind::AlreadyExists && path.is_file();
    open_locked(&mut private(), path)
        .map_err(|error| if is_taken(&error) { io::ErrorKind::ResourceBusy.into() } else { error })
}

/// Until the result is dropped, a second `lock` fails with `ResourceBusy`. The file can still be read.
pub fn lock(path: &Path) -> io::Result<File> {
    open_locked(OpenOptions::new().read(true).write(cfg!(windows)), path)
}

#[cfg(unix)]
fn open_locked(options: &mut OpenOptions, path: &Path) -> io::Result<File> {
    let file = options.open(path)?;
    // A file system that has no locks is no reason to refuse a session.
    let is_busy = matches!(file.try_lock(), Err(std::fs::TryLockError::WouldBlock));
    if is_busy { Err(io::ErrorKind::ResourceBusy.into()) } else { Ok(file) }
}

/// A lock here would keep readers out too, so the file is opened as its only writer.
#[cfg(windows)]
fn open_locked(options: &mut OpenOptions, path: &Path) -> io::Result<File> {
    const SHARE_READ_AND_DELETE: u32 = 0x1 | 0x4;
    const SHARING_VIOLATION: Option<i32> = Some(32);
    let opened = std::os::windows::fs::OpenOptionsExt::share_mode(options, SHARE_READ_AND_DELETE).open(path);
    opened.map_err(
        |error| if error.raw_os_error() == SHARING_VIOLATION { io::ErrorKind::ResourceBusy.into() } else { error },
    )
}

/// Whether this user owns the file, and the link if it is one. Windows is not asked.
pub fn is_own(path: &Path) -> bool {
    #[cfg(unix)]
    let is_own = |file: fs::Metadata| std::os::unix::fs::MetadataExt::uid(&file) == rustix::process::geteuid().as_raw();
    #[cfg(windows)]
    let is_own = |_| true;
    path.metadata().is_ok_and(is_own) && path.symlink_metadata().is_ok_and(is_own)
}

/// Will replace `path` whole, with a file that nobody may read who can't read `model`. It creates the folder.
pub fn replacement(path: &Path, model: &Path) -> io::Result<AtomicWriteFile> {
    fs::create_dir_all(path.with_file_name(""))?;
    let file = AtomicWriteFile::open(path)?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        if model.metadata().is_ok_and(|model| model.permissions().mode() & 0o004 == 0) {
            file.as_file().set_permissions(fs::Permissions::from_mode(0o600))?;
        }
    }
    #[cfg(windows)]
    let _ = model;
    Ok(file)
}

/// Makes `link` lead to a folder.
pub fn link_folder(folder: &Path, link: &Path) -> io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::symlink(folder, link);
    #[cfg(windows)]
    return std::os::windows::fs::symlink_dir(folder, link);
}

/// Removes a file or a folder if it can. Windows refuses until the processes in it, just killed, have gone.
pub fn remove(path: &Path) {
    for _ in 0..100 {
        let _ = fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
        if cfg!(unix) || !path.exists() {
            break;
        }
        thread::sleep(Duration::from_millis(50));
    }
}

/// A temporary file in `folder` that nobody may read who can't read every one of `models`. A model that is no file,
/// such as a pipe, counts as private. On Windows it takes its folder's access list.
pub fn draft_like<'a>(folder: &Path, models: impl Iterator<Item = &'a Path>) -> io::Result<tempfile::NamedTempFile> {
    let mut builder = tempfile::Builder::new();
    let files = models.map(|model| model.metadata().ok().filter(|metadata| model != "-" && metadata.is_file()));
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        let shared = files.fold(0o066, |mode, file| mode & file.map_or(0, |file| file.permissions().mode()));
        // The new file's group may be another, so it gets no more than everyone has.
        builder.permissions(std::fs::Permissions::from_mode(0o600 | (shared & ((shared & 0o006) * 0o011))));
    }
    #[cfg(windows)]
    drop(files);
    builder.prefix(".conform-").tempfile_in(folder)
}
