//! Short names for captures in the list.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::text;

/// Each path's file name, with as many of its folders as it takes to tell it from the others.
pub fn short(paths: &[&Path]) -> Vec<String> {
    let mut counts: HashMap<PathBuf, usize> = HashMap::new();
    for ending in paths.iter().flat_map(|path| endings(path)) {
        *counts.entry(ending).or_default() += 1;
    }
    let name = |path: &&Path| {
        let ending = endings(path).find(|ending| counts[ending] == 1);
        shown(ending.as_deref().unwrap_or(path))
    };
    paths.iter().map(name).collect()
}

pub fn shown(path: &Path) -> String {
    if path == "-" { "standard input".into() } else { text::path(path) }
}

/// `c`, `b/c` and `a/b/c`.
fn endings(path: &Path) -> impl Iterator<Item = PathBuf> {
    (0..path.iter().count()).rev().map(|skipped| path.iter().skip(skipped).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_has_only_the_folders_that_tell_it_apart() {
        let paths = ["x/a/s.jsonl", "x/b/s.jsonl", "y/b/s.jsonl", "s.jsonl", "x/a/t.jsonl", "-"].map(Path::new);
        let names: Vec<_> = short(&paths).iter().map(|name| name.replace('\\', "/")).collect();
        assert_eq!(names, ["a/s.jsonl", "x/b/s.jsonl", "y/b/s.jsonl", "s.jsonl", "t.jsonl", "standard input"]);
    }
}
