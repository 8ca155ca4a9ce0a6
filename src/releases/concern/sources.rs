//! The names in a client's source, in any language. `total_cost_usd`, `totalCostUsd` and `TotalCostUsd` are one name.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::sdk::{self, Sdk};
use crate::capture::{self, FindError};
use crate::protocol::history::History;
use crate::protocol::path::FieldPath;
use crate::releases::drift::Mention;
use crate::text;

/// No source file is this large, not even a bundle.
const FILE_BYTES: u64 = 64 << 20;

/// How many lines are remembered for one name in one file.
const LINES_KEPT: usize = 20;

/// Files in a folder that name much of the protocol and are no client's code: captures, scenarios, settings, prose.
const NOT_CODE: [&str; 13] =
    ["jsonl", "ndjson", "json", "stdout", "snap", "tsv", "log", "yaml", "yml", "toml", "lock", "md", "txt"];

/// The line without a comment that it begins with.
fn code_in(line: &[u8]) -> &[u8] {
    match line.trim_ascii_start() {
        [b'/', b'/', ..] | [b'#', b' ', ..] | [b'-', b'-', b' ', ..] => &[],
        [b'/', b'*', ..] | [b'*', b' ', ..] => memchr::memmem::find(line, b"*/").map_or(&[], |end| &line[end + 2..]),
        _ => line,
    }
}

#[derive(Debug, thiserror::Error)]
pub enum SourcesError {
    #[error("no source file matches `{}`; give a glob such as 'src/**/*.ts', or a folder", text::one_line(.0))]
    NoMatch(String),
    #[error(
        "the sources ({}) name no kind or field of the protocol, and no SDK; list the code that reads the CLI's messages",
        text::one_line(.0)
    )]
    NoProtocol(String),
    #[error(transparent)]
    Find(FindError),
    #[error("can't read the source file {}", crate::text::path(.path))]
    Read { path: PathBuf, source: io::Error },
}

/// A file, by its place in the list, and a line.
pub(super) type Spot = (u32, u32);

#[derive(Debug, Default)]
pub struct Sources {
    files: Vec<PathBuf>,
    names: FxHashMap<Vec<u8>, Vec<Spot>>,
}

impl Sources {
    /// Reads the files, folders and globs, which start from `folder`.
    pub fn read(folder: &Path, patterns: &[String]) -> Result<Self, SourcesError> {
        let mut sources = Self::default();
        for pattern in patterns {
            let found = capture::files_in(&folder.join(pattern.replace('\\', "/")), is_code);
            sources.files.extend(found.map_err(|error| match error {
                FindError::NoMatch(_) | FindError::EmptyFolder(_) => SourcesError::NoMatch(pattern.clone()),
                other => SourcesError::Find(other),
            })?);
        }
        sources.files.sort();
        sources.files.dedup();
        for (at, path) in sources.files.clone().into_iter().enumerate() {
            let code = contents(&path).map_err(|source| SourcesError::Read { path, source })?;
            sources.add(at as u32, &code);
        }
        match sources.sdks().is_empty() && !sources.names_protocol() {
            true => Err(SourcesError::NoProtocol(patterns.join(", "))),
            false => Ok(sources),
        }
    }

    /// A plain key such as `name` is in any program, so only a whole kind or a key of several words counts.
    fn names_protocol(&self) -> bool {
        let is_named = |path: &FieldPath| match path.words().last().filter(|_| !path.segments.is_empty()) {
            Some(key) => !key.bytes().all(|byte| byte.is_ascii_lowercase()) && self.has(key),
            None => path.kind.split('/').all(|word| self.has(word)),
        };
        History::built_in().paths().any(|path| !path.is_from_client() && is_named(path))
    }

    /// Each official SDK that it uses, and a line that imports it.
    pub(super) fn sdks(&self) -> Vec<(Sdk, Spot)> {
        let imports = sdk::PACKAGES.iter().flat_map(|package| self.spots(package));
        let mut sdks: Vec<_> =
            imports.filter_map(|spot| Some((Sdk::imported_in(&self.files[spot.0 as usize])?, spot))).collect();
        sdks.sort_by_key(|(sdk, _)| sdk.language);
        sdks.dedup_by_key(|(sdk, _)| sdk.language);
        sdks
    }

    fn add(&mut self, file: u32, code: &[u8]) {
        let mut name = Vec::new();
        for (line, text) in (1..).zip(code.split(|byte| *byte == b'\n')) {
            let text = code_in(text);
            // A dash joins the words of a value such as `user-rejected`, or else stands between two names.
            for run in text.split(|byte| !byte.is_ascii_alphanumeric() && !b"_-".contains(byte)) {
                let parts = run.contains(&b'-').then(|| run.split(|byte| *byte == b'-')).into_iter().flatten();
                for word in parts.chain([run]).filter(|word| (2..100).contains(&word.len())) {
                    name.clear();
                    name.extend(plain(word));
                    self.note(&name, (file, line));
                }
            }
        }
    }

    fn note(&mut self, name: &[u8], spot: Spot) {
        let Some(spots) = self.names.get_mut(name) else {
            self.names.insert(name.into(), vec![spot]);
            return;
        };
        let has_enough = spots.len().checked_sub(LINES_KEPT).is_some_and(|at| spots[at].0 == spot.0);
        if !has_enough && spots.last() != Some(&spot) {
            spots.push(spot);
        }
    }

    /// Where the source has the word, by itself or in the name of a type or getter: `SDKTaskStartedMessage`.
    pub(super) fn spots(&self, word: &str) -> Vec<Spot> {
        forms(word).filter_map(|name| self.names.get(&name)).flatten().copied().collect()
    }

    pub(super) fn has(&self, word: &str) -> bool {
        forms(word).any(|name| self.names.contains_key(&name))
    }

    pub(super) fn mention(&self, (file, line): Spot) -> Mention {
        let path = &self.files[file as usize];
        Mention { file: path.strip_prefix(".").unwrap_or(path).display().to_string(), line: line.into() }
    }
}

fn forms(word: &str) -> impl Iterator<Item = Vec<u8>> {
    let forms = [("", ""), ("get", ""), ("", "message"), ("sdk", "message"), ("", "event"), ("", "block")];
    forms.into_iter().map(move |(start, end)| start.bytes().chain(plain(word.as_bytes())).chain(end.bytes()).collect())
}

/// A name without its case and punctuation.
pub fn plain(word: &[u8]) -> impl Iterator<Item = u8> {
    word.iter().filter(|byte| byte.is_ascii_alphanumeric()).map(u8::to_ascii_lowercase)
}

fn is_code(path: &Path) -> bool {
    path.extension().is_some_and(|ending| !NOT_CODE.iter().any(|other| ending.eq_ignore_ascii_case(other)))
}

/// Nothing for a compiled file or an image, which like Git it knows by a zero byte near the start.
fn contents(path: &Path) -> io::Result<Vec<u8>> {
    let (mut file, mut code) = (text::decoded(File::open(path)?), Vec::new());
    file.by_ref().take(8000).read_to_end(&mut code)?;
    if code.contains(&0) {
        return Ok(Vec::new());
    }
    if file.take(FILE_BYTES).read_to_end(&mut code)? as u64 == FILE_BYTES {
        return Err(io::Error::other(format!("it is over {} MiB; list the code without it", FILE_BYTES >> 20)));
    }
    Ok(code)
}
