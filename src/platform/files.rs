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
