//! Finds the captures that files, folders and globs name.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use globset::GlobBuilder;
use walkdir::{DirEntry, WalkDir};

use super::reader::Capture;
use crate::text;

/// What a file in a folder must end in to be taken for a capture.
const EXTENSIONS: [&str; 4] = ["jsonl", "ndjson", "json", "stdout"];

#[derive(Debug, thiserror::Error)]
pub enum FindError {
    #[error("{file}: no such file or folder, and no file matches it; check the path", file = text::path(.0))]
    NoMatch(PathBuf),
    #[error("{file}: the folder holds no capture (.jsonl, .ndjson, .json or .stdout); name the files instead", file = text::path(.0))]
    EmptyFolder(PathBuf),
    #[error(transparent)]
    Glob(#[from] globset::Error),
    #[error(transparent)]
    Walk(#[from] walkdir::Error),
}

/// Each capture once, in the order of `paths`, and by name within a folder or glob.
pub fn find(paths: &[PathBuf]) -> (Vec<Capture>, Vec<FindError>) {
    find_where(paths, is_capture)
}

/// The same, with the files of a folder that `is_wanted` picks.
pub fn find_where(paths: &[PathBuf], is_wanted: fn(&Path) -> bool) -> (Vec<Capture>, Vec<FindError>) {
    let (mut captures, mut errors, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
    for path in paths {
        let mut files = Vec::new();
        errors.extend(expand(path, is_wanted, &mut files).err());
        for capture in files.iter().map(|file| Capture::at(file)) {
            if seen.insert(std::path::absolute(capture.path()).unwrap_or_default()) {
                captures.push(capture);
            }
        }
    }
    (captures, errors)
}

/// The files that one path or glob names. In a folder, they are those that `is_wanted` picks.
pub fn files_in(path: &Path, is_wanted: fn(&Path) -> bool) -> Result<Vec<PathBuf>, FindError> {
    let mut files = Vec::new();
    expand(path, is_wanted, &mut files).map(|()| files)
}

pub fn is_capture(file: &Path) -> bool {
    file.extension().is_some_and(|found| EXTENSIONS.iter().any(|known| found.eq_ignore_ascii_case(known)))
        && !is_beside_session_files(file)
}

fn expand(path: &Path, is_wanted: fn(&Path) -> bool, files: &mut Vec<PathBuf>) -> Result<(), FindError> {
    if path.is_dir() {
        folder(path, is_wanted, files)?;
        return if files.is_empty() { Err(FindError::EmptyFolder(path.into())) } else { Ok(()) };
    }
    if path == "-" || path.exists() {
        files.push(path.into());
        return Ok(());
    }
    let is_literal = |part: &std::path::Component| !part.as_os_str().to_string_lossy().contains(['*', '?', '[', '{']);
    let base: PathBuf = path.components().take_while(is_literal).collect();
    let parts: Vec<_> =
        path.components().skip_while(is_literal).map(|part| part.as_os_str().to_string_lossy()).collect();
    let root = if base.as_os_str().is_empty() { Path::new(".") } else { &base };
    if !parts.is_empty() && root.is_dir() {
        let glob = GlobBuilder::new(&parts.join("/")).literal_separator(true).build()?.compile_matcher();
        let depth = if parts.iter().any(|part| part == "**") { usize::MAX } else { parts.len() };
        for entry in walk(root, depth) {
            let entry = entry?;
            match entry.path().strip_prefix(root).ok().filter(|relative| glob.is_match(relative)) {
                Some(relative) if entry.path().is_dir() => folder(&base.join(relative), is_wanted, files)?,
                Some(relative) => files.push(base.join(relative)),
                None => {}
            }
        }
    }
    if files.is_empty() { Err(FindError::NoMatch(path.into())) } else { Ok(()) }
}

fn folder(path: &Path, is_wanted: fn(&Path) -> bool, files: &mut Vec<PathBuf>) -> Result<(), FindError> {
    for entry in walk(path, usize::MAX) {
        let file = entry?.into_path();
        if is_wanted(&file) && !file.is_dir() {
            files.push(file);
        }
    }
    Ok(())
}

fn walk(root: &Path, depth: usize) -> impl Iterator<Item = Result<DirEntry, walkdir::Error>> {
    let is_wanted = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        !name.starts_with('.') && name != "node_modules"
    };
    WalkDir::new(root).min_depth(1).max_depth(depth).sort_by_file_name().into_iter().filter_entry(is_wanted)
}

/// What the CLI keeps in a project's folder of session files, apart from them.
fn is_beside_session_files(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    name.ends_with(".meta.json")
        || name == "sessions-index.json"
        || file.parent().is_some_and(|folder| folder.ends_with("tool-results"))
}
