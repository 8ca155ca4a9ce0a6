//! Permissions of the files that conform creates.

use std::fs::{File, OpenOptions};
use std::io;
use std::path::Path;

/// Creates a file that did not exist, for its owner alone. On Windows it takes its folder's access list.
pub fn create_private(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create_new(true).open(path)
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
